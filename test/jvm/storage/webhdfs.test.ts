import assert from 'node:assert/strict';
import http from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkerSupervisor } from '../../../src/worker/supervisor';
import { requireHadoop } from '../../support/hadoop';
import { RUNTIME_OPTIONS } from '../../support/jobs';
import { ROOT } from '../../support/tools';
import {
  ESCAPED_NAMES,
  type WebHdfsFaultHandler,
  generateContent,
  handleRequest,
  isReadRequest,
  LINE_BYTES,
  runCommand,
  sendRemoteException,
  startMockWebHdfs,
  stopServers,
} from '../../support/webhdfs';

const toPropertyFlags = (...properties: string[]) => properties.flatMap((property) => ['-D', property]);
const TIMEOUT_FLAGS = toPropertyFlags('dfs.webhdfs.socket.read-timeout=1s');
const getOperation = (url: URL) => url.searchParams.get('op');

describe('The WebHDFS client', () => {
  afterEach(stopServers);

  it('reads ten records from the middle of a 1 GB file with ranged requests that total under 8 MB', async () => {
    const { root, requests } = await startMockWebHdfs();
    const { lines } = await runCommand(['records', `${root}/big`, '--split', '2', '--limit', '10']);
    assert.deepEqual(
      [lines.length, lines[0]],
      [10, `${2 ** 29 + LINE_BYTES}\t${generateContent(2 ** 29 + LINE_BYTES, LINE_BYTES - 1)}`],
    );
    const readQueries = requests.filter(isReadRequest).map(({ searchParams }) => searchParams);
    assert.ok(
      readQueries.every(
        (query) => query.has('offset') && query.has('length') && query.get('user.name') === 'analyst',
      ),
    );
    assert.ok(readQueries.reduce((sum, query) => sum + Number(query.get('length')), 0) < 8e6);
  });

  it('lists in pages, falls back to an unpaged listing, and does not require block locations', async () => {
    for (const fault of [
      undefined,
      ((url, response) =>
        url.search.includes('BATCH') &&
        sendRemoteException(response, 400, 'IllegalArgumentException')) as WebHdfsFaultHandler,
    ]) {
      const { root } = await startMockWebHdfs(fault);
      assert.deepEqual((await runCommand(['count', `${root}/dir`])).lines, [
        `0\t${root}/dir/a b#1\t0\t128\t\t2`,
        `1\t${root}/dir/b\t0\t64\t\t1`,
        `2\t${root}/dir/c\t0\t64\t\t1`,
      ]);
    }
  });

  it('lists directories concurrently', async () => {
    const pendingResponses: (() => void)[] = [];
    // The server delays its responses until all four subdirectories have been requested.
    const { root } = await startMockWebHdfs(
      (url, response) =>
        /tree\/\d/.test(url.pathname) &&
        (pendingResponses.push(() => handleRequest(url, response)) < 4 ||
          pendingResponses.map((sendResponse) => sendResponse())),
    );
    const properties = ['input.dir.recursive=true', 'list-status.num-threads=4'].flatMap((property) => [
      '-D',
      `mapreduce.input.fileinputformat.${property}`,
    ]);
    assert.equal(
      (
        await runCommand([
          'splits',
          `${root}/tree`,
          ...properties,
          '-D',
          'dfs.webhdfs.socket.read-timeout=5s',
        ])
      ).status,
      0,
    );
    assert.equal(pendingResponses.length, 4);
  });

  it('retries after transient failures', async () => {
    const faults: WebHdfsFaultHandler[] = [
      (_, response) => sendRemoteException(response, 403, 'RetriableException'),
      (_, response) => response.writeHead(503).end(),
      (_, response) => response.end('short'),
      (_, response) => response.destroy(),
    ];
    const { root } = await startMockWebHdfs(
      (url, response) => isReadRequest(url) && faults.pop()?.(url, response),
    );
    assert.equal((await runCommand(['records', `${root}/small`])).lines.length, 2 ** 20 / LINE_BYTES);
  });

  it('fails instead of returning a truncated result if responses are incomplete', async () => {
    const { root } = await startMockWebHdfs(
      (url, response) =>
        isReadRequest(url) && Number(url.searchParams.get('offset')) > 0 && response.end('short'),
    );
    const { status, lines, stderr } = await runCommand(['records', `${root}/small`]);
    assert.deepEqual([status, lines.length], [2, 4096]);
    assert.match(stderr, /received 5 of \d+ bytes[^]*small, split 0, record 4096, offset 262144/);
  });

  it('fails over from a standby NameNode, or reports that the NameNode is in standby', async () => {
    const [standby, active] = [
      await startMockWebHdfs((_, response) => sendRemoteException(response, 403, 'StandbyException')),
      await startMockWebHdfs(),
    ];
    assert.match((await runCommand(['count', `${standby.root}/dir`])).stderr, /is a standby NameNode/);
    const properties = [
      'dfs.ha.namenodes.service=a,b',
      `dfs.namenode.http-address.service.a=${standby.host}`,
      `dfs.namenode.http-address.service.b=${active.host}`,
    ];
    assert.equal(
      (
        await runCommand([
          'count',
          'webhdfs://service/dir',
          ...properties.flatMap((property) => ['-D', property]),
        ])
      ).lines.length,
      3,
    );
  });

  it('reports a timeout, and detects a server that is not WebHDFS', async () => {
    assert.match(
      (
        await runCommand([
          'count',
          `${(await startMockWebHdfs(() => true)).root}/dir`,
          '-D',
          'dfs.webhdfs.socket.read-timeout=200ms',
        ])
      ).stderr,
      /failed: timed out/,
    );
    assert.match(
      (
        await runCommand([
          'count',
          `${(await startMockWebHdfs((_, response) => response.end('<html>'))).root}/dir`,
        ])
      ).stderr,
      /not a valid WebHDFS response/,
    );
  });

  describe('with a paginated listing', () => {
    const sendListingPage = (response: http.ServerResponse, names: string[], remainingEntries: number) => {
      const FileStatus = names.map((pathSuffix) => ({ pathSuffix, type: 'FILE', length: 0, blockSize: 512 }));
      return response.end(
        JSON.stringify({
          DirectoryListing: { partialListing: { FileStatuses: { FileStatus } }, remainingEntries },
        }),
      );
    };
    const parseFileNames = (lines: string[]) => lines.map((line) => line.split('\t')[1].replace(/.*\//, ''));

    it('returns every file name that resembles a percent-encoded string', async () => {
      const { root } = await startMockWebHdfs();
      assert.deepEqual(
        parseFileNames((await runCommand(['splits', `${root}/escaped`])).lines),
        ESCAPED_NAMES,
      );
    });

    it('returns the complete listing from HttpFS, which supports only startAfter', async () => {
      const { root } = await startMockWebHdfs((url, response) => {
        if (getOperation(url) !== 'LISTSTATUS_BATCH') return false;
        const remainingNames = ESCAPED_NAMES.filter(
          (name) => name > (url.searchParams.get('startAfter') ?? ''),
        );
        return sendListingPage(response, remainingNames.slice(0, 2), remainingNames.slice(2).length);
      });
      assert.deepEqual(
        parseFileNames((await runCommand(['splits', `${root}/escaped`])).lines),
        ESCAPED_NAMES,
      );
    });

    const pagesByFault = {
      'repeats a page': [['a', 'b']],
      'cycles between pages': [['a'], ['b'], ['c'], ['b']],
      'returns an empty page with entries remaining': [['a', 'b'], []],
      'returns an empty first page with entries remaining': [[]],
    };
    for (const [fault, pages] of Object.entries(pagesByFault)) {
      it(`fails if the server ${fault}`, async () => {
        let requestCount = 0;
        const { root } = await startMockWebHdfs(
          (url, response) =>
            getOperation(url) === 'LISTSTATUS_BATCH' &&
            sendListingPage(
              response,
              pages[Math.min(requestCount++, pages.length - 1)],
              requestCount < 20 ? 5 : 0,
            ),
        );
        const { status, lines, stderr } = await runCommand(['splits', `${root}/dir`]);
        assert.deepEqual([status, lines], [2, []]);
        assert.match(stderr, /did not advance after \d entries[^]*\/dir/);
      });
    }
  });

  describe('with a slow or unresponsive server', () => {
    it('does not time out while the server continues to send data', async () => {
      const sendSlowly = async (response: http.ServerResponse) => {
        for (let offset = 0; offset < 128; offset += 8) {
          response.write(generateContent(offset, 8));
          await sleep(150);
        }
        response.end();
      };
      const { root } = await startMockWebHdfs((url, response) => isReadRequest(url) && sendSlowly(response));
      const { status, lines } = await runCommand(['records', `${root}/dir/a b#1`, ...TIMEOUT_FLAGS]);
      assert.deepEqual([status, lines.length], [0, 2]);
    });

    it("does not count server latency toward a TypeScript reader's timeout", async () => {
      const readerFlags = [
        '--format',
        path.join(ROOT, 'test/support/readers/FaultInjectingInputFormat.ts'),
        '--timeout',
        '0.3',
      ];
      const slowServer = await startMockWebHdfs(
        (url, response) => isReadRequest(url) && setTimeout(handleRequest, 800, url, response),
      );
      const { status, lines } = await runCommand(['records', `${slowServer.root}/dir/a b#1`, ...readerFlags]);
      assert.deepEqual([status, lines.length], [0, 2]);
      const { stderr } = await runCommand([
        'count',
        `${(await startMockWebHdfs(isReadRequest)).root}/dir/b`,
        ...readerFlags,
        ...TIMEOUT_FLAGS,
      ]);
      assert.match(stderr, /failed: timed out/);
    });

    it("reports the server as the cause if Hadoop's client times out", async function () {
      const jvmFlags = ['--jvm', '--classpath', (await requireHadoop(this)).classpath, '--timeout', '2'];
      const { stderr } = await runCommand([
        'count',
        `${(await startMockWebHdfs(isReadRequest)).root}/dir/b`,
        ...jvmFlags,
      ]);
      assert.match(stderr, /timed out after 2 s without data from the server/);
    });

    const hangPredicates: Record<string, (url: URL) => boolean> = {
      'from the start': () => true,
      'on reads': isReadRequest,
    };
    for (const [description, shouldHang] of Object.entries(hangPredicates)) {
      it(`waits for only one timeout per command if the server hangs ${description}`, async () => {
        const { root, requests } = await startMockWebHdfs(shouldHang);
        const { status, stderr } = await runCommand(['count', `${root}/dir`, ...TIMEOUT_FLAGS]);
        assert.deepEqual([status, requests.filter(shouldHang).length], [2, 1]);
        assert.match(stderr, /failed: timed out/);
      });
    }

    it('waits for only one timeout if the server stalls during a response', async () => {
      const { root, requests } = await startMockWebHdfs(
        (url, response) => isReadRequest(url) && (response.write('half') || true),
      );
      assert.match(
        (await runCommand(['records', `${root}/small`, '--format', 'TextInputFormat', ...TIMEOUT_FLAGS]))
          .stderr,
        /timed out[^]*small, split 0/,
      );
      assert.equal(requests.filter(isReadRequest).length, 1);
    });

    it('fails over to the other NameNodes of the name service', async () => {
      const nameNodes = [
        await startMockWebHdfs(() => true),
        await startMockWebHdfs(() => true),
        await startMockWebHdfs(),
      ];
      const addresses = nameNodes.map(
        ({ host }, index) => `dfs.namenode.http-address.service.${index}=${host}`,
      );
      const { lines } = await runCommand([
        'count',
        'webhdfs://service/dir',
        ...TIMEOUT_FLAGS,
        ...toPropertyFlags('dfs.ha.namenodes.service=0,1,2', ...addresses),
      ]);
      assert.deepEqual([lines.length, nameNodes[0].requests.length, nameNodes[1].requests.length], [3, 1, 1]);
    });

    it('sends new requests on a refresh, without waiting for the previous listings', async () => {
      let isHanging = true;
      const { root, requests } = await startMockWebHdfs((url) => isHanging && /tree\/\d/.test(url.pathname));
      const conf = {
        'dfs.webhdfs.socket.read-timeout': '1s',
        'mapreduce.input.fileinputformat.input.dir.recursive': 'true',
        'mapreduce.input.fileinputformat.list-status.num-threads': '2',
      };
      const job = { paths: [`${root}/tree`], format: 'TextInputFormat', conf };
      const worker = new WorkerSupervisor(() => undefined);
      try {
        assert.ok(
          'failure' in
            (await worker.call('open', {
              job,
              runtimeOptions: RUNTIME_OPTIONS,
              generation: 1,
              reload: false,
            })),
        );
        assert.equal(requests.filter(({ pathname }) => /tree\/\d/.test(pathname)).length, 2);
        isHanging = false;
        assert.ok(
          'summary' in
            (await worker.call('open', {
              job,
              runtimeOptions: RUNTIME_OPTIONS,
              generation: 2,
              reload: true,
            })),
        );
      } finally {
        worker.dispose();
      }
    });
  });

  describe('with block replicas', () => {
    /**
     * Starts a mock NameNode that redirects to the first replica that is not excluded. Like a real NameNode,
     * it identifies a DataNode by IP address and data transfer port.
     */
    function startNameNode(dataNodes: { host: string }[]) {
      const locations = dataNodes.map(({ host }, index) => ({
        hostName: '127.0.0.1',
        infoPort: Number(host.split(':')[1]),
        ipAddr: '127.0.0.1',
        xferPort: index + 1,
        networkLocation: '/rack',
      }));
      return startMockWebHdfs((url, response) => {
        if (getOperation(url) === 'GET_BLOCK_LOCATIONS')
          return response.end(
            JSON.stringify({
              LocatedBlocks: { locatedBlocks: [{ startOffset: 0, block: { numBytes: 2 ** 20 }, locations }] },
            }),
          );
        if (getOperation(url) !== 'OPEN') return false;
        const excludedAddresses = url.searchParams.get('excludedatanodes')?.split(',') ?? [];
        const selectedLocation = locations.find(
          ({ ipAddr, xferPort }) => !excludedAddresses.includes(`${ipAddr}:${xferPort}`),
        );
        if (!selectedLocation)
          return sendRemoteException(response, 403, 'IOException', 'No active nodes contain this block');
        return response
          .writeHead(307, {
            location: `http://127.0.0.1:${selectedLocation.infoPort}/datanode/small${url.search}`,
          })
          .end();
      });
    }

    it('tries an unresponsive and a failing DataNode once each, and reads the file from the third', async () => {
      const dataNodes = [
        await startMockWebHdfs(() => true),
        await startMockWebHdfs((_, response) => response.destroy()),
        await startMockWebHdfs(),
      ];
      const { status, lines } = await runCommand([
        'records',
        `${(await startNameNode(dataNodes)).root}/small`,
        ...TIMEOUT_FLAGS,
      ]);
      assert.deepEqual([status, lines.length], [0, 2 ** 20 / LINE_BYTES]);
      assert.deepEqual([dataNodes[0].requests.length, dataNodes[1].requests.length], [1, 1]);
    });

    it('retries the only DataNode after a failure', async () => {
      let remainingFaults = 2;
      const dataNode = await startMockWebHdfs((_, response) => remainingFaults-- > 0 && response.destroy());
      assert.equal(
        (await runCommand(['records', `${(await startNameNode([dataNode])).root}/small`])).lines.length,
        2 ** 20 / LINE_BYTES,
      );
    });

    it('reports the only DataNode after a single timeout if it hangs', async () => {
      const dataNode = await startMockWebHdfs(() => true);
      const { stderr } = await runCommand([
        'records',
        `${(await startNameNode([dataNode])).root}/small`,
        ...TIMEOUT_FLAGS,
      ]);
      assert.ok(stderr.includes(`Cannot read from the DataNode ${dataNode.host}: timed out`), stderr);
      assert.equal(dataNode.requests.length, 1);
    });

    it('never reads across a block boundary, since another DataNode may store the next block', async () => {
      const blockSize = 2 ** 19;
      const fileStatusJson = JSON.stringify({
        FileStatus: { pathSuffix: '', type: 'FILE', length: 2 ** 22, blockSize },
      });
      const { root, requests } = await startMockWebHdfs(
        (url, response) => getOperation(url) === 'GETFILESTATUS' && response.end(fileStatusJson),
      );
      const { lines } = await runCommand([
        'records',
        `${root}/big`,
        ...toPropertyFlags('mapreduce.input.fileinputformat.split.minsize=9999999'),
      ]);
      assert.equal(lines.length, 2 ** 22 / LINE_BYTES);
      for (const { searchParams } of requests.filter(isReadRequest))
        assert.ok(
          (Number(searchParams.get('offset')) % blockSize) + Number(searchParams.get('length')) <= blockSize,
        );
    });
  });
});
