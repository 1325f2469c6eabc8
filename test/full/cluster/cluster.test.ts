import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { SplitReader } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { findSpark, startCluster } from '../../support/cluster';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { type HadoopToolchain, HadoopOracle, requireHadoop } from '../../support/hadoop';
import { getValues, runJob, runCli } from '../../support/jobs';
import { findDescendants, listProcesses } from '../../support/processes';
import {
  CLI,
  createTempDirectory,
  findProgram,
  INPUTS,
  waitUntil,
  ROOT,
  skipUnlessAvailable,
} from '../../support/tools';
import {
  encodeHadoopToken,
  getRequestUsers,
  runCommand,
  startMockWebHdfs,
  stopServers,
} from '../../support/webhdfs';
import { Workbench } from '../../support/workbench';

/**
 * Makes the client connect to each DataNode by its advertised host name, which in the test cluster is a
 * distinct loopback address.
 */
const DATANODE_HOSTNAME_CONF = { 'dfs.client.use.datanode.hostname': 'true' };
const LARGE_FILE_LINE_COUNT = 2_000_000;

describe('HDFS cluster input', function () {
  this.timeout(600_000);
  let hadoop: HadoopToolchain;
  let oracle: HadoopOracle;
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  const createClusterJob = (rootUri: string, file: string, format = 'TextInputFormat', conf = {}): Job => ({
    paths: [rootUri + file],
    format,
    conf: { ...DATANODE_HOSTNAME_CONF, ...conf },
  });

  before(async function () {
    hadoop = await requireHadoop(this);
    skipUnlessAvailable(this, process.platform === 'linux' && findProgram('mvn'), 'Linux and Maven');
    cluster = await startCluster(hadoop);
    oracle = new HadoopOracle(hadoop);
    for (const [name, blockSize] of Object.entries({
      'medium.txt': 4096,
      'lf.bz2': 8192,
      'many-syncs.seq': 51_200,
    }))
      await cluster.sendCommand('put', path.join(INPUTS, name), `/data/${name}`, blockSize, 2);
    for (let index = 0; index < 11; index++)
      await cluster.sendCommand(
        'put',
        path.join(INPUTS, 'lf.txt'),
        `/tree/${index % 3 === 0 ? `dt=${index}/` : ''}part 資料+${index}%`,
        512,
        1 + (index % 2),
      );
    const largeFile = path.join(
      createTempDirectory({
        big: Array.from({ length: LARGE_FILE_LINE_COUNT }, (_, index) => `line ${index}\n`).join(''),
      }),
      'big',
    );
    for (const replication of [1, 3])
      await cluster.sendCommand('put', largeFile, `/big-${replication}`, 2 ** 20, replication);
  });
  after(async () => {
    oracle?.close();
    stopServers();
    await cluster?.stop();
  });

  /**
   * Asserts that the preview over WebHDFS and Hadoop over HDFS return the same splits and records, and
   * returns the preview's result. Hosts are sorted first, because the NameNode shuffles a block's hosts for
   * each caller.
   */
  async function assertMatchesHadoop(file: string, format?: string, conf?: object) {
    const [actual, expected] = [
      await runJob(createClusterJob(cluster.webhdfs, file, format, conf)),
      await oracle.runJob(createClusterJob(cluster.hdfs, file, format, conf)),
    ];
    assert.deepEqual([actual.failure, expected.error], [undefined, undefined]);
    assert.deepEqual(
      actual.splits.map(({ parts, hosts, inMemoryHosts = [] }, splitIndex) => ({
        parts: parts.map((part) => [part.path.slice(cluster.webhdfs.length), part.start, part.length]),
        hosts: hosts.toSorted(),
        inMemoryHosts,
        records: actual.records
          .filter((record) => record.split === splitIndex)
          .map(({ line }) => crc32(line)),
      })),
      expected.splits.map((split) => ({ ...split, hosts: split.hosts.toSorted() })),
    );
    return actual;
  }

  const jobs: [string, string, object?][] = [
    ['/data/medium.txt', 'TextInputFormat'],
    ['/data/medium.txt', 'org.apache.hadoop.mapred.TextInputFormat', { [keys.NUM_MAPS]: '20' }],
    ['/data/lf.bz2', 'TextInputFormat'],
    ['/data/many-syncs.seq', 'SequenceFileInputFormat'],
    ['/data/*.{txt,bz2}', 'CombineTextInputFormat', { [keys.SPLIT_MAXSIZE]: '10000' }],
    [
      '/tree',
      'CombineTextInputFormat',
      {
        [keys.INPUT_DIR_RECURSIVE]: 'true',
        [keys.SPLIT_MAXSIZE]: '900',
        [keys.SPLIT_MINSIZE_PERRACK]: '300',
      },
    ],
    ['/tree', 'KeyValueTextInputFormat', { [keys.INPUT_DIR_RECURSIVE]: 'true' }],
  ];
  for (const [file, format, conf] of jobs) {
    it(`matches Hadoop's splits, hosts and records for ${file} as ${format}`, async () => {
      const { splits } = await assertMatchesHadoop(file, format, conf);
      assert.ok(splits.length > 1 && splits.some(({ hosts }) => hosts[0]?.startsWith('127.0.0.')));
    });
  }

  describe('paginated directory listing', () => {
    /**
     * Each substring is used in five file names, so that one of those names ends a listing page of four
     * entries.
     */
    const SPECIAL_SUBSTRINGS = [
      '%3A',
      '%20',
      '%',
      '%25',
      '%2B',
      '%2F',
      '+',
      ' ',
      ';a=b',
      '&a=b',
      '#',
      '=',
      '?',
      '{a}',
      '[',
      '\\',
      '"',
      '資料',
      '😀',
    ];
    const fileNamesByDirectory: Record<string, string[]> = {
      'ts=2024-01-01 09%3A00': Array.from({ length: 10 }, (_, index) => `ts=2024-01-01 09%3A0${index}`),
      spaces: Array.from({ length: 10 }, (_, index) => `a%20${index}`),
      'special +%41;&#=資料': SPECIAL_SUBSTRINGS.flatMap((substring) =>
        [1, 2, 3, 4, 5].map((index) => `a${substring}${index}`),
      ),
      // The two names in each pair are canonically equivalent in Unicode, but distinct in HDFS.
      composed: ['\u00e9', 'e\u0301', '\u8c48', '\uf900', 'z'],
    };
    for (const [directory, names] of Object.entries(fileNamesByDirectory)) {
      it(`lists each file in ${directory} once, with the correct hosts and records`, async () => {
        const localDirectory = createTempDirectory(
          Object.fromEntries(names.map((name, index) => [index, `${name}\n`])),
        );
        for (const [index, name] of names.entries())
          await cluster.sendCommand(
            'put',
            path.join(localDirectory, String(index)),
            `/names/${directory}/${name}`,
            512,
            1,
          );
        const { status, lines, stderr } = await runCommand([
          'records',
          `${cluster.webhdfs}/names/${directory}`,
        ]);
        assert.deepEqual(
          [status, lines.toSorted()],
          [0, names.map((name) => `0\t${name}`).toSorted()],
          stderr,
        );
        const { splits } = await assertMatchesHadoop(`/names/${directory}`);
        assert.ok(splits.every(({ hosts }) => hosts.length === 1));
      });
    }
  });

  it('reads the new content after a file is replaced by one of the same length', async () => {
    for (const text of ['old', 'new']) {
      await cluster.sendCommand('put', path.join(createTempDirectory({ text }), 'text'), '/replaced', 512, 1);
      assert.deepEqual(getValues(await runJob(createClusterJob(cluster.webhdfs, '/replaced'))), [text]);
    }
  });

  it('reports the hosts that cache a block in memory', async () => {
    await cluster.sendCommand('cache', '/data/medium.txt');
    await waitUntil('HDFS to cache every block', async () =>
      (await runJob(createClusterJob(cluster.webhdfs, '/data/medium.txt'))).splits.every(
        ({ inMemoryHosts }) => inMemoryHosts,
      ),
    );
    await assertMatchesHadoop('/data/medium.txt');
  });

  it('reads hdfs:// through the JVM, with the configuration in HADOOP_CONF_DIR', () => {
    const coreSiteXml = `<configuration><property><name>fs.defaultFS</name><value>${cluster.hdfs}</value></property><property><name>dfs.client.use.datanode.hostname</name><value>true</value></property></configuration>`;
    const env = { HADOOP_CONF_DIR: createTempDirectory({ 'core-site.xml': coreSiteXml }) };
    const { stdout } = runCli(
      ['records', 'hdfs:///data/medium.txt', '--classpath', hadoop.jars.join(path.delimiter)],
      { env },
    );
    assert.equal(stdout, runCli(['records', path.join(INPUTS, 'medium.txt')]).stdout);
  });

  it('reports distinct errors for a missing file, a denied file and a stopped server', async () => {
    await cluster.sendCommand('put', path.join(INPUTS, 'lf.txt'), '/private', 512, 2);
    await cluster.sendCommand('deny', '/private');
    const runCountCommand = (uri: string, env = {}) =>
      runCli(['count', uri], { env: { HADOOP_USER_NAME: 'unauthorized', ...env } });
    assert.match(runCountCommand(`${cluster.webhdfs}/absent`).stderr, /does not exist/);
    assert.match(
      runCountCommand(`${cluster.webhdfs}/private`).stderr,
      /Access is denied: Permission denied: user=unauthorized/,
    );
    const stoppedCluster = await startCluster(hadoop);
    await stoppedCluster.stop();
    assert.match(
      runCountCommand(`${stoppedCluster.webhdfs}/private`).stderr,
      /failed: the connection was refused/,
    );
    assert.match(runCountCommand(`${cluster.webhdfs}/private`, { HADOOP_USER_NAME: '' }).stdout, /\t14\n$/);
  });

  it('browses and previews WebHDFS in the panel, and downloads the entire file only on request', async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    const workbench = await Workbench.start({ workspace: createTempDirectory({ readme: '' }) });
    try {
      await workbench.runCommand('InputFormat: Preview Remote Path…');
      await workbench.submitQuickInput(`${cluster.webhdfs}/tree`);
      for (const entry of [' ..', ' big-3']) await workbench.selectQuickPickItem(entry);
      const panel = await workbench.getPanel();
      await panel.waitForText('set by the block size');
      await panel.waitForText('line 0');
      // The split list is fetched separately from the records, and may be rendered after them.
      const hosts = await waitUntil('the first split', async () => (await panel.readSplits()).at(0)?.at(-1));
      assert.match(hosts, /^127\.0\.0\.\d, 127\.0\.0\.\d, 127\.0\.0\.\d$/);
      await panel.getButton('Download and count').click();
      await panel.waitForText('2,000,000 records');
    } finally {
      await workbench.close();
    }
  });

  describe('audit on Spark', () => {
    before(function () {
      skipUnlessAvailable(this, findSpark(), 'Spark, in SPARK_HOME');
    });

    async function auditOnSpark(
      defect: string,
      input = `${cluster.hdfs}/data/medium.txt`,
      extraEnvironment = {},
      format = 'test/support/readers/DefectiveInputFormat.java',
    ) {
      const sparkConfDirectory = createTempDirectory({
        'spark-defaults.conf': `spark.ui.enabled false\nspark.driver.host 127.0.0.1\nspark.local.dir ${createTempDirectory()}\n`,
      });
      const scalaVersion = fs
        .readdirSync(path.join(findSpark()!, 'jars'))
        .join()
        .match(/scala-library-(\d+\.\d+)/)![1];
      const env = {
        ...process.env,
        SPARK_HOME: findSpark(),
        SPARK_CONF_DIR: sparkConfDirectory,
        SPARK_LOCAL_IP: '127.0.0.1',
        SPARK_SCALA_VERSION: scalaVersion,
        ...extraEnvironment,
      };
      const confArgs = Object.entries({ ...DATANODE_HOSTNAME_CONF, defect }).flatMap(([key, value]) => [
        '-D',
        `${key}=${value}`,
      ]);
      const args = [
        'audit',
        input,
        '--format',
        path.join(ROOT, format),
        ...confArgs,
        '--json',
        '--spark',
        'local-cluster[2,1,1024]',
      ];
      const executorPids = new Set<number>();
      const processPollTimer = setInterval(
        () =>
          findDescendants(process.pid).forEach(
            ({ pid, command }) => command.includes('CoarseGrainedExecutorBackend') && executorPids.add(pid),
          ),
        500,
      );
      const [stdout, stderr] = await new Promise<string[]>((resolve) =>
        execFile(process.execPath, [CLI, ...args], { env, cwd: sparkConfDirectory }, (_, ...outputs) =>
          resolve(outputs),
        ),
      );
      clearInterval(processPollTimer);
      assert.ok(stdout, stderr);
      assert.equal(executorPids.size, 2);
      await waitUntil(
        'the executors to end',
        () => !listProcesses().some(({ pid }) => executorPids.has(pid)),
        10_000,
      );
      return { ...JSON.parse(stdout), stderr };
    }

    it('detects an injected defect', async () => {
      const { verdict, counterexample } = await auditOnSpark('header');
      assert.deepEqual(
        [verdict, counterexample.lost, counterexample.guilty.kind],
        ['inconsistent', 7, 'lost'],
      );
    });

    it('reports a correct reader as consistent', async () => {
      const { verdict, coverage } = await auditOnSpark('none');
      assert.deepEqual(
        [verdict, coverage.records, coverage.plans >= 3],
        [
          'consistent',
          (await runJob(createClusterJob(cluster.webhdfs, '/data/medium.txt'))).records.length,
          true,
        ],
      );
    });

    it('runs the reader in the write sandbox on the executors', async () => {
      const localFile = path.join(createTempDirectory({ input: 'a\nb\n' }), 'input');
      await cluster.sendCommand('put', localFile, '/deletable', 512, 1);
      const input = `file://${localFile},${cluster.hdfs}/deletable`;
      const transactionId = await cluster.sendCommand('transactionId');
      const { verdict, stderr } = await auditOnSpark(
        'none',
        input,
        {},
        'test/jvm/sandbox/DeletingFormat.java',
      );
      assert.deepEqual(
        [verdict, fs.existsSync(localFile), await cluster.sendCommand('transactionId')],
        ['consistent', true, transactionId],
      );
      assert.deepEqual(stderr.match(/^(?:redirected|denied): .*/gm)?.sort(), [
        `redirected: delete ${localFile}`,
        `redirected: delete ${cluster.hdfs}/deletable`,
      ]);
    });

    it("sends a delegation token from the executors only to the token's server", async () => {
      const [firstServer, secondServer] = [await startMockWebHdfs(), await startMockWebHdfs()];
      const extraEnvironment = {
        HADOOP_USER_NAME: 'analyst',
        INPUTFORMAT_WEBHDFS_TOKEN: `${firstServer.root}=${encodeHadoopToken('first')}`,
      };
      const { verdict } = await auditOnSpark(
        'none',
        `${firstServer.root}/dir/b,${secondServer.root}/dir/c`,
        extraEnvironment,
      );
      assert.deepEqual(
        [verdict, getRequestUsers(firstServer.requests), getRequestUsers(secondServer.requests)],
        ['consistent', ['first'], ['user analyst']],
      );
    });
  });

  describe('when a DataNode stops during a read', () => {
    const readers: SplitReader[] = [];
    let stoppedHost: string;
    before(async () => {
      for (const file of ['/big-3', '/big-1']) {
        const runtime = new BuiltinRuntime();
        const plannedJob = await runtime.planJob(
          createClusterJob(cluster.webhdfs, file, 'TextInputFormat', {
            [keys.SPLIT_MINSIZE]: String(2 ** 30),
          }),
        );
        readers.push(await SplitReader.open(plannedJob, 0));
        await readers.at(-1)!.skipToRecord(1000);
      }
      // HDFS assigns replicas at random, so stop the DataNode that has the only replica of the last block of
      // /big-1.
      const runtime = new BuiltinRuntime();
      const plannedJob = await runtime.planJob(createClusterJob(cluster.webhdfs, '/big-1'));
      const { splitCount } = plannedJob.plan;
      [stoppedHost] = (await plannedJob.getSplits(splitCount - 1, 1))[0].hosts;
      await cluster.sendCommand('stop', stoppedHost);
    });

    it('reads the correct records from the other replicas', async () => {
      await readers[0].skipToRecord(LARGE_FILE_LINE_COUNT - 1);
      assert.deepEqual(
        [(await readers[0].readViews(2, 99)).map(({ value }) => value.bytes), readers[0].failure],
        [[`line ${LARGE_FILE_LINE_COUNT - 1}`], undefined],
      );
    });

    it('excludes the DataNode in requests to the NameNode, which stops redirecting reads to it', async () => {
      const redirectHosts: string[] = [];
      const forwardToNameNode = async (url: URL, response: http.ServerResponse) => {
        const nameNodeResponse = await fetch(
          `${cluster.webhdfs.replace('webhdfs', 'http')}${url.pathname}${url.search}`,
          { redirect: 'manual' },
        );
        const location = nameNodeResponse.headers.get('location');
        if (location) redirectHosts.push(new URL(location).hostname);
        response
          .writeHead(nameNodeResponse.status, location ? { location } : {})
          .end(await nameNodeResponse.text());
      };
      const { status } = await runCommand([
        'count',
        `${(await startMockWebHdfs(forwardToNameNode)).root}/big-3`,
      ]);
      assert.equal(status, 0);
      // A prefetch may already be in progress when the first read fails, so up to two reads reach the stopped
      // DataNode.
      assert.ok(
        redirectHosts.length > 20 && redirectHosts.filter((host) => host === stoppedHost).length <= 2,
        redirectHosts.join(),
      );
    });

    it('fails on a block with no other replica, instead of returning truncated results', async () => {
      await readers[1].skipToRecord(LARGE_FILE_LINE_COUNT);
      assert.ok(
        readers[1].failure?.message.startsWith(`Cannot read from the DataNode ${stoppedHost}:`),
        readers[1].failure?.message,
      );
    });
  });
});
