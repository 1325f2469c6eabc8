import assert from 'node:assert/strict';
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { TRANSLATION_FILE_VARIABLE } from '../../../src/platform/language';
import { PAGE_BYTES, RemoteFile } from '../../../src/storage/remote/page-cache';
import { RemoteReader } from '../../../src/storage/remote/remote-source';
import { ROOT } from '../../support/tools';
import {
  encodeHadoopToken,
  getRequestUsers,
  isReadRequest,
  sendRemoteException,
  startMockWebHdfs,
  stopServers,
} from '../../support/webhdfs';

describe('The remote file system', () => {
  const children: ChildProcess[] = [];
  function startReader(env = {}) {
    const child = fork(path.join(__dirname, 'run-jobs.ts'), {
      execArgv: ['--import=tsx'],
      env: { ...process.env, ...env },
    });
    children.push(child);
    return async (address: string, conf = {}, webhdfs = {}) => {
      child.send({ job: { paths: [address], format: 'TextInputFormat', conf }, webhdfs });
      return (await once(child, 'message'))[0];
    };
  }
  afterEach(stopServers);
  after(() => children.forEach((child) => child.kill()));

  /** Starts a server whose directory /dir contains one file, which the test can modify. */
  async function serveFile(text: string, metadata: object = { modificationTime: 1000, fileId: 1 }) {
    const file = { text, ...metadata };
    const server = await startMockWebHdfs((url, response) => {
      const { text, ...statusFields } = file;
      const status = { pathSuffix: 'b', type: 'FILE', length: text.length, blockSize: 512, ...statusFields };
      const op = url.searchParams.get('op');
      if (isReadRequest(url)) return response.end(text);
      if (op === 'LISTSTATUS_BATCH')
        return response.end(JSON.stringify({ FileStatuses: { FileStatus: [status] } }));
      return (
        op === 'GETFILESTATUS' &&
        url.pathname.endsWith('/b') &&
        response.end(JSON.stringify({ FileStatus: status }))
      );
    });
    return { ...server, file, getReadRequests: () => server.requests.filter(isReadRequest) };
  }

  describe('across successive plans', () => {
    let readInput: ReturnType<typeof startReader>;
    before(() => {
      readInput = startReader();
    });

    it('downloads nothing again when an option changes', async () => {
      const { root, getReadRequests } = await serveFile('a,b\n');
      assert.deepEqual((await readInput(`${root}/dir/b`)).values, ['a,b']);
      const { values } = await readInput(`${root}/dir`, { 'textinputformat.record.delimiter': ',' });
      assert.deepEqual([values.length, values[0], getReadRequests().length], [2, 'a', 1]);
    });

    const changes = {
      length: { text: 'longer\n' },
      'modification time': { text: 'new\n', modificationTime: 1001 },
      id: { text: 'new\n', fileId: 2 },
    };
    for (const [attribute, change] of Object.entries(changes)) {
      for (const input of ['/dir/b', '/dir']) {
        it(`reads ${input} again when only the file's ${attribute} indicates a change`, async () => {
          const { root, file } = await serveFile('old\n');
          assert.deepEqual((await readInput(root + input)).values, ['old']);
          Object.assign(file, change);
          assert.deepEqual((await readInput(root + input)).values, [change.text.trim()]);
        });
      }
    }

    it('caches pages for only one plan if the server reports no modification time', async () => {
      const { root, file, getReadRequests } = await serveFile('old\n', { modificationTime: 0, fileId: 1 });
      await readInput(`${root}/dir/b`);
      file.text = 'new\n';
      assert.deepEqual([(await readInput(`${root}/dir/b`)).values, getReadRequests().length], [['new'], 2]);
    });

    it('does not reuse a page that was fetched with other credentials', async () => {
      const { root, getReadRequests } = await serveFile('secret\n');
      const credentialSets = [
        { user: 'ann' },
        { user: 'bob' },
        { user: 'ann', tokens: { [root]: encodeHadoopToken('first') } },
        { user: 'ann', tokens: { [root]: encodeHadoopToken('second') } },
      ];
      for (const credentials of [...credentialSets, ...credentialSets])
        await readInput(`${root}/dir/b`, {}, credentials);
      assert.deepEqual(
        getReadRequests().flatMap((request) => getRequestUsers([request])),
        ['user ann', 'user bob', 'first', 'second'],
      );
    });

    it('distinguishes two clusters that have the same nameservice ID', async () => {
      for (const name of ['east', 'west']) {
        const { host } = await serveFile(`${name}\n`);
        const conf = { 'dfs.ha.namenodes.service': 'a', 'dfs.namenode.http-address.service.a': host };
        assert.deepEqual((await readInput('webhdfs://service/dir/b', conf)).values, [name]);
      }
    });
  });

  it("reports a store's failure with its details, in the user's language, and without the token", async () => {
    const translations = path.join(ROOT, 'l10n/bundle.l10n.zh-cn.json');
    const chineseBundle = JSON.parse(fs.readFileSync(translations, 'utf8'));
    const { root } = await startMockWebHdfs(
      (url, response) =>
        isReadRequest(url) &&
        sendRemoteException(
          response,
          403,
          'AccessControlException',
          `no ${url.searchParams.get('delegation')}`,
        ),
    );
    const readInput = startReader({ [TRANSLATION_FILE_VARIABLE]: translations });
    const { failure } = await readInput(
      `${root}/small`,
      {},
      { tokens: { [root]: encodeHadoopToken('first') } },
    );
    assert.deepEqual(
      [failure.message, failure.remedy, failure.action, failure.path, failure.offset],
      [
        chineseBundle['Access is denied: {0}'].replace('{0}', 'no …'),
        chineseBundle['Request read permission, or authenticate as another user or with a delegation token.'],
        'setToken',
        `${root}/small`,
        0,
      ],
    );
  });

  it('requests only uncached pages, and increases the request size during a sequential read', () => {
    const requestedRanges: [number, number][] = [];
    const file = new RemoteFile('c', 200 * PAGE_BYTES, 2 ** 30, ({ offset, length }) => {
      requestedRanges.push([offset, length]);
      return { wait: () => new Uint8Array(length), discard: () => undefined };
    });
    const buffer = new Uint8Array(PAGE_BYTES);
    const readPages = (pages: number[]) => {
      const source = new RemoteReader(4).open(file);
      for (const page of pages) source.read(page * PAGE_BYTES, buffer, 0, PAGE_BYTES - 8192);
      source.close();
    };
    readPages([5, 30]);
    assert.deepEqual(
      requestedRanges,
      [5, 30].map((page) => [page * PAGE_BYTES, PAGE_BYTES]),
    );
    readPages([...Array(200).keys()]);
    const lengths = requestedRanges.map(([, length]) => length);
    assert.equal(
      lengths.reduce((sum, length) => sum + length),
      file.length,
    );
    assert.equal(Math.max(...lengths), 16 * PAGE_BYTES);
  });

  it('bundles the WebHDFS client only in fetch-thread.js, which a local job does not load', () => {
    const bundles = fs.readdirSync(path.join(ROOT, 'dist')).filter((name) => name.endsWith('.js'));
    assert.deepEqual(
      bundles.filter((name) => fs.readFileSync(path.join(ROOT, 'dist', name)).includes('LISTSTATUS_BATCH')),
      ['fetch-thread.js'],
    );
  });
});
