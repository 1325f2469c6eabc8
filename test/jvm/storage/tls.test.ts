import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { createIsolatedAwsEnvironment } from '../../support/s3';
import { CLI, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';
import { generateContent, handleRequest, sendRemoteException } from '../../support/webhdfs';

const GATEWAY_PREFIX = '/gateway/default';
const FIRST_RECORD_LINE = `0\t${generateContent(0, 64)}`;

describe('Remote storage over TLS', () => {
  const servers: net.Server[] = [];
  const directory = createTempDirectory();
  const [keyPath, certificatePath] = ['key.pem', 'certificate.pem'].map((name) => path.join(directory, name));
  const trustedCertificateEnv = { SSL_CERT_FILE: certificatePath };
  let handleServerRequest: http.RequestListener;
  let [port, otherPort, proxyPort] = [0, 0, 0];
  let tunnelTargets: string[];

  const startServer = async (server: net.Server) => {
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as net.AddressInfo).port;
  };
  const getRequestUrl = ({ headers, url }: http.IncomingMessage) => new URL(`https://${headers.host}${url}`);
  const runCliAsync = (args: string[], env: NodeJS.ProcessEnv) =>
    new Promise<string>((resolve) => {
      const baseEnv = {
        https_proxy: '',
        HTTPS_PROXY: '',
        no_proxy: '',
        NO_PROXY: '',
        HADOOP_USER_NAME: 'reader',
      };
      execFile(
        process.execPath,
        [CLI, ...args],
        { cwd: directory, env: { ...process.env, ...baseEnv, ...env } },
        (_, stdout, stderr) => resolve(stdout + stderr),
      );
    });
  const readFirstRecord = (address: string, env: NodeJS.ProcessEnv = {}) =>
    runCliAsync(['records', `swebhdfs://${address}`, '--limit', '1'], env);

  before(async function () {
    skipUnlessAvailable(this, findProgram('openssl'), 'OpenSSL');
    const subjectAltNames = 'subjectAltName=IP:127.0.0.1,DNS:namenode.test';
    const opensslArgs = [
      'req',
      '-x509',
      '-newkey',
      'rsa:2048',
      '-nodes',
      '-subj',
      '/CN=test',
      '-addext',
      subjectAltNames,
    ];
    execFileSync('openssl', [...opensslArgs, '-keyout', keyPath, '-out', certificatePath], {
      stdio: 'ignore',
    });
    const tlsOptions = { key: fs.readFileSync(keyPath), cert: fs.readFileSync(certificatePath) };
    const startHttpsServer = () =>
      startServer(https.createServer(tlsOptions, (...listenerArgs) => handleServerRequest(...listenerArgs)));
    [port, otherPort] = [await startHttpsServer(), await startHttpsServer()];
    proxyPort = await startServer(
      http.createServer().on('connect', ({ url, headers }, socket) => {
        socket.on('error', () => undefined);
        if (headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`)
          return void socket.end('HTTP/1.1 407 No\r\n\r\n');
        tunnelTargets.push(url!);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        socket.pipe(net.connect(port, '127.0.0.1').on('error', () => undefined)).pipe(socket);
      }),
    );
  });
  beforeEach(() => {
    tunnelTargets = [];
    handleServerRequest = (request, response) => handleRequest(getRequestUrl(request), response);
  });
  after(() => servers.forEach((server) => server.close()));

  it('trusts the system certificates, and reports an untrusted or mismatched certificate as the cause', async () => {
    assert.equal(await readFirstRecord(`127.0.0.1:${port}/dir/b`, trustedCertificateEnv), FIRST_RECORD_LINE);
    assert.equal(
      await readFirstRecord(`127.0.0.1:${port}/dir/b`, { NODE_EXTRA_CA_CERTS: certificatePath }),
      FIRST_RECORD_LINE,
    );
    assert.match(
      await readFirstRecord(`127.0.0.1:${port}/dir/b`),
      /certificate is not trusted[^]*NODE_EXTRA_CA_CERTS/,
    );
    assert.match(
      await readFirstRecord(`localhost:${port}/dir/b`, trustedCertificateEnv),
      /certificate does not match the host name/,
    );
  });

  it('routes reads and downloads through the proxy, except for hosts in NO_PROXY', async () => {
    const proxyEnv = { ...trustedCertificateEnv, HTTPS_PROXY: `me:p%40ss@127.0.0.1:${proxyPort}` };
    assert.equal(await readFirstRecord('namenode.test/dir/b', proxyEnv), FIRST_RECORD_LINE);
    assert.deepEqual([...new Set(tunnelTargets)], ['namenode.test:9871']);
    tunnelTargets = [];
    assert.equal(
      await readFirstRecord(`127.0.0.1:${port}/dir/b`, { ...proxyEnv, NO_PROXY: '127.0.0.1' }),
      FIRST_RECORD_LINE,
    );
    assert.deepEqual(tunnelTargets, []);
    handleServerRequest = (_, response) => response.end('no jar');
    const envWithoutHadoop = {
      MAVEN_MIRROR_URL: 'https://namenode.test',
      INPUTFORMAT_CACHE: createTempDirectory(),
      HADOOP_HOME: '',
      SPARK_HOME: '',
    };
    assert.match(
      await runCliAsync(['count', keyPath, '--jvm', '--fetch-hadoop'], { ...proxyEnv, ...envWithoutHadoop }),
      /wrong SHA-256/,
    );
    assert.equal(tunnelTargets[0], 'namenode.test:443');
  });

  it('reports a proxy that rejects the request, without the proxy password', async () => {
    const output = await readFirstRecord('namenode.test/dir/b', {
      HTTPS_PROXY: `http://me:secret@127.0.0.1:${proxyPort}`,
    });
    assert.match(output, /the proxy 127\.0\.0\.1:\d+ did not forward the request \(HTTP 407\)/);
    assert.doesNotMatch(output, /secret/);
  });

  it('sends the path prefix and password to a gateway, and the password to no other server', async () => {
    const otherServerAuthHeaders: unknown[] = [];
    handleServerRequest = (request, response) => {
      const url = getRequestUrl(request);
      if (url.port === String(otherPort)) otherServerAuthHeaders.push(request.headers.authorization);
      else if (request.headers.authorization !== `Basic ${btoa('ann:a b=c')}`)
        return response.writeHead(401).end();
      else if (!url.pathname.startsWith(`${GATEWAY_PREFIX}/webhdfs/v1/`))
        return response.writeHead(404).end();
      Object.assign(url, { pathname: url.pathname.replace(GATEWAY_PREFIX, ''), port: otherPort });
      return handleRequest(url, response);
    };
    const address = `127.0.0.1:${port}${GATEWAY_PREFIX}/webhdfs/v1/dir/[b]`;
    const createTokenEnv = (token: string) => ({
      ...trustedCertificateEnv,
      INPUTFORMAT_WEBHDFS_TOKEN: token,
    });
    assert.equal(await readFirstRecord(address, createTokenEnv('ann:a%20b%3Dc')), FIRST_RECORD_LINE);
    assert.deepEqual([...new Set(otherServerAuthHeaders)], [undefined]);
    assert.match(await readFirstRecord(address, createTokenEnv('ann:wrong')), /rejected the credentials/);
    assert.match(
      await runCliAsync(['count', `webhdfs://${address}`], createTokenEnv('ann:a')),
      /authentication requires TLS/,
    );
  });

  for (const bundleSource of ['AWS_CA_BUNDLE', "a profile's ca_bundle"]) {
    it(`trusts the certificates in ${bundleSource} for STS and S3`, async () => {
      const accessKeys: (string | undefined)[] = [];
      handleServerRequest = ({ method, headers }, response) => {
        accessKeys.push(/Credential=(\w+)/.exec(headers.authorization ?? '')?.[1]);
        const credentialsXml =
          '<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>';
        if (method === 'POST')
          response.end(
            `<AssumeRoleResponse><AssumeRoleResult><Credentials>${credentialsXml}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
          );
        else response.writeHead(200, { etag: '"1"', 'content-length': 4 }).end('one\n');
      };
      const usesEnvVariable = bundleSource === 'AWS_CA_BUNDLE';
      const configDirectory = createTempDirectory({
        config: `[default]\nregion = us-east-1\nrole_arn = arn:aws:iam::123456789012:role/reader\nsource_profile = base\n${usesEnvVariable ? '' : `ca_bundle = ${certificatePath}`}
[profile base]\naws_access_key_id = BASE\naws_secret_access_key = made-up\n`,
      });
      const output = await runCliAsync(['records', 's3://lake/a'], {
        ...createIsolatedAwsEnvironment(),
        AWS_CONFIG_FILE: path.join(configDirectory, 'config'),
        AWS_ENDPOINT_URL: `https://127.0.0.1:${port}`,
        AWS_CA_BUNDLE: usesEnvVariable ? certificatePath : undefined,
      });
      assert.deepEqual([output, [...new Set(accessKeys)]], ['0\tone\n', ['BASE', 'ROLE']]);
    });
  }

  it('omits a default user name that the server rejects, and reports a rejected explicit user name', async () => {
    handleServerRequest = (request, response) => {
      const url = getRequestUrl(request);
      const errorMessage =
        'Invalid value for webhdfs parameter "user.name": Invalid value: "Zhang San" does not belong to the domain';
      return url.searchParams.has('user.name')
        ? sendRemoteException(response, 400, 'IllegalArgumentException', errorMessage)
        : handleRequest(url, response);
    };
    assert.equal(
      await readFirstRecord(`127.0.0.1:${port}/dir/b`, { ...trustedCertificateEnv, HADOOP_USER_NAME: '' }),
      FIRST_RECORD_LINE,
    );
    assert.match(
      await readFirstRecord(`127.0.0.1:${port}/dir/b`, {
        ...trustedCertificateEnv,
        HADOOP_USER_NAME: 'Zhang San',
      }),
      /rejected the user name "Zhang San"[^]*HADOOP_USER_NAME/,
    );
  });
});
