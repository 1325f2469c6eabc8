import assert from 'node:assert/strict';
import path from 'node:path';
import { runTool } from '../../../src/runtimes/jvm/tools';
import { type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { getValues, runJob } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';
import {
  encodeHadoopToken,
  getRequestUsers,
  isReadRequest,
  runCommand,
  sendRemoteException,
  startMockWebHdfs,
  stopServers,
} from '../../support/webhdfs';

const TOKEN_VARIABLE = 'INPUTFORMAT_WEBHDFS_TOKEN';
const [FIRST_TOKEN, SECOND_TOKEN] = [encodeHadoopToken('first'), encodeHadoopToken('second')];
/**
 * The substring of `FIRST_TOKEN` that contains its password, and that is unchanged when Hadoop re-encodes the
 * token.
 */
const TOKEN_SECRET = FIRST_TOKEN.slice(32, 56);

describe('WebHDFS credentials', () => {
  afterEach(() => {
    stopServers();
    delete process.env[TOKEN_VARIABLE];
  });

  it('send an unscoped token to the only server instead of the user name, and omit it from messages', async () => {
    const { root, requests } = await startMockWebHdfs((url, response) =>
      sendRemoteException(response, 403, 'InvalidToken', `rejected ${url.search}`),
    );
    const { stderr } = await runCommand(['count', `${root}/dir`, `${root.toUpperCase()}/small`], {
      [TOKEN_VARIABLE]: FIRST_TOKEN,
    });
    assert.deepEqual(
      [requests[0].searchParams.get('delegation'), requests[0].searchParams.has('user.name')],
      [FIRST_TOKEN, false],
    );
    assert.match(stderr, /rejected the credentials/);
    assert.ok(!stderr.includes(TOKEN_SECRET));
  });

  it('reject an unscoped token for two servers, show the per-server syntax, and send no request', async () => {
    const [serverA, serverB] = [await startMockWebHdfs(), await startMockWebHdfs()];
    const { status, stderr } = await runCommand(['count', `${serverA.root}/dir`, `${serverB.root}/dir`], {
      [TOKEN_VARIABLE]: FIRST_TOKEN,
    });
    assert.deepEqual(
      [status, serverA.requests, serverB.requests, stderr.includes(TOKEN_SECRET)],
      [2, [], [], false],
    );
    assert.ok(stderr.includes(`${TOKEN_VARIABLE}=${serverA.root}=TOKEN,${serverB.root}=TOKEN`), stderr);
  });

  it('reject a malformed token list without sending or printing it', async () => {
    const { root, requests } = await startMockWebHdfs();
    for (const value of [
      `other:9870=${FIRST_TOKEN}`,
      `hdfs://other=${FIRST_TOKEN}`,
      `${root}=${SECOND_TOKEN},${FIRST_TOKEN}`,
      `${root}=`,
    ]) {
      const { status, stderr } = await runCommand(['count', `${root}/dir`], { [TOKEN_VARIABLE]: value });
      assert.deepEqual([status, requests, stderr.includes(TOKEN_SECRET)], [2, [], false]);
      assert.match(stderr, /neither a single token nor a list /);
    }
  });

  it('send each server its token from the list, and never send a swebhdfs token without TLS', async () => {
    const [serverA, serverB, serverC] = [
      await startMockWebHdfs(),
      await startMockWebHdfs(),
      await startMockWebHdfs(),
    ];
    const tokenList = `${serverA.root}=${FIRST_TOKEN}, ${serverB.root.toUpperCase()}/=${SECOND_TOKEN},s${serverC.root}=${FIRST_TOKEN}`;
    const { status } = await runCommand(
      ['count', ...[serverA, serverB, serverC].map(({ root }) => `${root}/dir`)],
      {
        [TOKEN_VARIABLE]: tokenList,
      },
    );
    assert.deepEqual(
      [status, ...[serverA, serverB, serverC].map(({ requests }) => getRequestUsers(requests))],
      [0, ['first'], ['second'], ['user analyst']],
    );
  });

  const createNameServiceFlags = (standbyHost: string, activeHost: string) =>
    [
      'dfs.nameservices=Service',
      'dfs.ha.namenodes.Service=a,b',
      `dfs.namenode.http-address.Service.a=${standbyHost}`,
      `dfs.namenode.http-address.Service.b=${activeHost}`,
      'dfs.client.failover.proxy.provider.Service=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider',
    ].flatMap((property) => ['-D', property]);

  async function countOnNameService(...flags: string[]) {
    const standby = await startMockWebHdfs((_, response) => {
      const RemoteException = {
        exception: 'StandbyException',
        javaClassName: 'org.apache.hadoop.ipc.StandbyException',
        message: 'standby',
      };
      return response.writeHead(403).end(JSON.stringify({ RemoteException }));
    });
    const active = await startMockWebHdfs();
    const args = [
      'count',
      'webhdfs://Service/dir/b',
      ...createNameServiceFlags(standby.host, active.host),
      ...flags,
    ];
    const { status, stderr } = await runCommand(args, {
      [TOKEN_VARIABLE]: `webhdfs://service:9870=${FIRST_TOKEN}`,
    });
    assert.deepEqual(
      [status, getRequestUsers([...standby.requests, ...active.requests])],
      [0, ['first']],
      stderr,
    );
  }

  it("send a name service's token to its NameNodes, ignoring case and the default port", () =>
    countOnNameService());

  it('are not redirected by properties that declare a host and port as a name service', async () => {
    const [targetServer, otherServer] = [await startMockWebHdfs(), await startMockWebHdfs()];
    const properties = [
      `dfs.ha.namenodes.${targetServer.host}=a`,
      `dfs.namenode.http-address.${targetServer.host}.a=${otherServer.host}`,
    ];
    const { status } = await runCommand(
      ['count', `${targetServer.root}/dir`, ...properties.flatMap((property) => ['-D', property])],
      {
        [TOKEN_VARIABLE]: FIRST_TOKEN,
      },
    );
    assert.deepEqual(
      [status, getRequestUsers(targetServer.requests), otherServer.requests],
      [0, ['first'], []],
    );
  });

  it("provide a TypeScript reader with the token only for the job's server, and not in its environment", async () => {
    const [jobServer, otherServer] = [await startMockWebHdfs(), await startMockWebHdfs()];
    const readerSource = `import { Path, TextInputFormat } from 'inputformat-preview';
      export default class extends TextInputFormat {
        getSplits(job) {
          const sidePath = new Path('${otherServer.root}/small');
          sidePath.getFileSystem(job.getConfiguration()).getFileStatus(sidePath);
          console.log('variable:', '${TOKEN_VARIABLE}' in process.env);
          return super.getSplits(job);
        }
      }`;
    const format = path.join(createTempDirectory({ 'Reader.ts': readerSource }), 'Reader.ts');
    const { status, stderr } = await runCommand(['count', `${jobServer.root}/dir`, '--format', format], {
      [TOKEN_VARIABLE]: FIRST_TOKEN,
    });
    assert.deepEqual(
      [status, getRequestUsers(jobServer.requests), getRequestUsers(otherServer.requests)],
      [0, ['first'], ['user analyst']],
    );
    assert.match(stderr, /variable: false/);
  });

  it('are not inherited by a build tool through the environment', async () => {
    process.env[TOKEN_VARIABLE] = FIRST_TOKEN;
    assert.equal(
      (await runTool(process.execPath, ['-p', `'${TOKEN_VARIABLE}' in process.env`])).stdout.trim(),
      'false',
    );
  });

  describe('in the editor', () => {
    async function createMockEditor(initialSecrets: Record<string, string>) {
      const { loadStoredTokens, storeToken } =
        await import('../../../src/storage/providers/webhdfs/stored-tokens');
      const secretsByName = new Map(Object.entries(initialSecrets));
      const secrets = {
        get: async (name: string) => secretsByName.get(name),
        store: async (name: string, value: string) => void secretsByName.set(name, value),
        delete: async (name: string) => void secretsByName.delete(name),
      };
      return {
        loadTokens: (...paths: string[]) => loadStoredTokens(secrets, paths),
        setToken: storeToken.bind(null, secrets),
      };
    }

    it('resolve to the stored secret of each server, with or without its default port', async () => {
      const editor = await createMockEditor({
        'token webhdfs://a': '1',
        'token webhdfs://b:50070': '2',
        'token swebhdfs://c': '3',
      });
      assert.deepEqual(
        await editor.loadTokens(
          '/local',
          'webhdfs://A/x',
          'webhdfs://b:50070/y',
          'webhdfs://b/y',
          'webhdfs://c:9871/z',
        ),
        {
          'webhdfs://a:9870': '1',
          'webhdfs://b:50070': '2',
        },
      );
      assert.deepEqual(await editor.loadTokens('swebhdfs://c:9871/z'), { 'swebhdfs://c:9871': '3' });
    });

    it('are set and removed for the address both with and without the default port', async () => {
      const editor = await createMockEditor({ 'token webhdfs://a': 'old', 'token webhdfs://b': 'old' });
      await editor.setToken('webhdfs://a/x', 'new');
      await editor.setToken('webhdfs://b:9870', '');
      assert.deepEqual(await editor.loadTokens('webhdfs://a/', 'webhdfs://b/'), {
        'webhdfs://a:9870': 'new',
      });
    });

    it('come from the environment only if it specifies the server and no secret is stored', async () => {
      const editor = await createMockEditor({ 'token webhdfs://b:9870': 'stored' });
      process.env[TOKEN_VARIABLE] = 'bare';
      assert.deepEqual(await editor.loadTokens('webhdfs://a/x'), {});
      process.env[TOKEN_VARIABLE] = 'webhdfs://a=1,webhdfs://b=2,webhdfs://d=4';
      assert.deepEqual(await editor.loadTokens('webhdfs://a/x', 'webhdfs://b/x', 'webhdfs://c/x'), {
        'webhdfs://a:9870': '1',
        'webhdfs://b:9870': 'stored',
      });
    });
  });

  describe('in the JVM', () => {
    let hadoop: HadoopToolchain;
    let jvmFlags: string[];
    before(async function () {
      hadoop = await requireHadoop(this);
      jvmFlags = ['--jvm', '--classpath', hadoop.jars.join(path.delimiter)];
    });

    it("are sent by Hadoop's client as each server's token, or as the user name if there is no token", async () => {
      const [serverA, serverB, serverC] = [
        await startMockWebHdfs(),
        await startMockWebHdfs(),
        await startMockWebHdfs(),
      ];
      const tokenList = `${serverA.root}=${FIRST_TOKEN},${serverB.root}=${SECOND_TOKEN},s${serverC.root}=${FIRST_TOKEN}`;
      const { status, stderr } = await runCommand(
        ['count', ...[serverA, serverB, serverC].map(({ root }) => `${root}/dir/b`), ...jvmFlags],
        { [TOKEN_VARIABLE]: tokenList },
      );
      assert.deepEqual(
        [status, ...[serverA, serverB, serverC].map(({ requests }) => getRequestUsers(requests))],
        [0, ['first'], ['second'], ['user analyst']],
        stderr,
      );
    });

    it("send a name service's token to its NameNodes", () => countOnNameService(...jvmFlags));

    it('use the user name that the editor configures', async () => {
      const { root, requests } = await startMockWebHdfs();
      const job = { paths: [`${root}/dir/b`], format: 'TextInputFormat', conf: {}, jvm: true };
      const result = await runJob(job, { classpath: hadoop.jars, webhdfs: { user: 'chosen' } });
      assert.deepEqual([getValues(result).length, getRequestUsers(requests)], [1, ['user chosen']]);
    });

    it('are absent from the configuration, the environment and the command line', async () => {
      const { root, requests } = await startMockWebHdfs();
      const readerSource = `import org.apache.hadoop.mapreduce.*;
        public class SecretSearchFormat extends org.apache.hadoop.mapreduce.lib.input.TextInputFormat {
          public java.util.List<InputSplit> getSplits(JobContext job) throws java.io.IOException {
            StringBuilder visibleText = new StringBuilder().append(System.getenv()).append(System.getProperties());
            visibleText.append(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
            job.getConfiguration().forEach(visibleText::append);
            System.out.println("contains secret: " + visibleText.toString().contains("${TOKEN_SECRET}"));
            return super.getSplits(job);
          }
        }`;
      const format = path.join(
        createTempDirectory({ 'SecretSearchFormat.java': readerSource }),
        'SecretSearchFormat.java',
      );
      const { stderr } = await runCommand(['count', `${root}/dir/b`, '--format', format, ...jvmFlags], {
        [TOKEN_VARIABLE]: FIRST_TOKEN,
      });
      assert.match(stderr, /contains secret: false/);
      assert.deepEqual(getRequestUsers(requests), ['first']);
    });

    it("are redacted from Hadoop's messages and log", async () => {
      const { root } = await startMockWebHdfs(
        (url, response) =>
          isReadRequest(url) && sendRemoteException(response, 403, 'IOException', `rejected ${url.search}`),
      );
      const JAVA_TOOL_OPTIONS = '-Dorg.slf4j.simpleLogger.log.org.apache.hadoop.hdfs.web=trace';
      const { stderr } = await runCommand(['records', `${root}/dir/b`, ...jvmFlags], {
        [TOKEN_VARIABLE]: FIRST_TOKEN,
        JAVA_TOOL_OPTIONS,
      });
      assert.match(stderr, /url=\S*delegation=…/);
      assert.match(stderr, /rejected \S*delegation=…/);
      assert.ok(!stderr.includes(TOKEN_SECRET));
    });

    it('cause an error that identifies the server if Hadoop cannot decode the token', async () => {
      const { root, requests } = await startMockWebHdfs();
      const { status, stderr } = await runCommand(['count', `${root}/dir/b`, ...jvmFlags], {
        [TOKEN_VARIABLE]: FIRST_TOKEN.slice(0, 40),
      });
      assert.deepEqual([status, requests], [2, []]);
      assert.ok(stderr.includes(`Hadoop cannot decode the delegation token for ${root}/.`), stderr);
    });
  });
});
