import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import path from 'node:path';
import type { InputError } from '../../../src/common/errors';
import { createDetachedConfiguration } from '../../../src/engine/conf/configuration';
import { createS3Endpoint } from '../../../src/storage/providers/s3/endpoint';
import { getBucketUrl, resolveBucketLocation } from '../../../src/storage/providers/s3/bucket-location';
import { toConfFlags, sendError, startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { TEST_CREDENTIALS, createIsolatedAwsEnvironment } from '../../support/s3';
import { createTempDirectory } from '../../support/tools';

const SINGLE_OBJECT = { a: 'one\n' };
const READ_ARGS = ['records', 's3://lake/a'];
const NO_KEYS_ENV = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const S3A_PACKAGE = 'org.apache.hadoop.fs.s3a';
const getFutureExpiration = () => new Date(Date.now() + 3_600_000);

function createConfigEnvironment(config: string, files = {}) {
  const home = createTempDirectory({ config, ...files });
  return { ...NO_KEYS_ENV, HOME: home, AWS_CONFIG_FILE: path.join(home, 'config') };
}
const formatProfileWithKeys = (name: string) =>
  `[profile ${name}]\naws_access_key_id = OF${name}\naws_secret_access_key = made-up\nregion = eu-north-1\n`;

describe('S3 credential resolution', () => {
  afterEach(stopS3Mocks);

  async function getSigners(
    conf: Record<string, string>,
    env = {},
    handler?: Parameters<typeof startMockS3>[1],
  ) {
    const { runCli, requests } = await startMockS3(SINGLE_OBJECT, handler);
    const { values, stderr } = await runCli([...READ_ARGS, ...toConfFlags(conf)], env);
    assert.deepEqual([values, stderr], [['one'], '']);
    const objectRequests = requests.filter(({ key }) => key === 'a');
    return [
      ...new Set(
        objectRequests.map(({ accessKey, region }) => (accessKey ? `${accessKey} ${region}` : 'anonymous')),
      ),
    ];
  }

  it('prefers per-bucket properties to global properties, and those to environment variables', async () => {
    const createKeyConf = (prefix: string, id: string) => ({
      [`${prefix}.access.key`]: id,
      [`${prefix}.secret.key`]: 'made-up',
    });
    assert.deepEqual(await getSigners({ 'fs.s3a.access.key': ' ' }), [
      `${TEST_CREDENTIALS.accessKeyId} us-east-1`,
    ]);
    assert.deepEqual(
      await getSigners(createKeyConf('spark.hadoop.fs.s3a', 'ALL'), { AWS_DEFAULT_REGION: 'ap-east-1' }),
      ['ALL ap-east-1'],
    );
    const perBucketConf = {
      ...createKeyConf('fs.s3a', 'ALL'),
      ...createKeyConf('fs.s3a.bucket.lake', 'LAKE'),
      ...createKeyConf('fs.s3a.bucket.pond', 'POND'),
    };
    assert.deepEqual(await getSigners(perBucketConf), ['LAKE us-east-1']);
  });

  it('prefers environment variable keys to a profile, unless the job selects the profile', async () => {
    const env = {
      ...createConfigEnvironment(formatProfileWithKeys('A') + formatProfileWithKeys('B')),
      AWS_PROFILE: 'A',
    };
    assert.deepEqual(await getSigners({}, env), ['OFA eu-north-1']);
    const envWithKeys = { ...env, AWS_ACCESS_KEY_ID: 'ENV', AWS_SECRET_ACCESS_KEY: 'made-up' };
    assert.deepEqual(await getSigners({}, envWithKeys), ['ENV eu-north-1']);
    assert.deepEqual(await getSigners({ 'inputformat.s3.profile': 'B' }, envWithKeys), ['OFB eu-north-1']);
  });

  it('follows the order of the credential providers', async () => {
    const createProviderConf = (...providers: string[]) => ({
      'fs.s3a.access.key': 'CONF',
      'fs.s3a.secret.key': 'made-up',
      'fs.s3a.aws.credentials.provider': providers.join(),
    });
    const [simpleProvider, environmentProvider] = [
      `${S3A_PACKAGE}.SimpleAWSCredentialsProvider`,
      'com.amazonaws.auth.EnvironmentVariableCredentialsProvider',
    ];
    assert.deepEqual(await getSigners(createProviderConf(environmentProvider, simpleProvider)), [
      `${TEST_CREDENTIALS.accessKeyId} us-east-1`,
    ]);
    assert.deepEqual(await getSigners(createProviderConf(environmentProvider, simpleProvider), NO_KEYS_ENV), [
      'CONF us-east-1',
    ]);
    assert.deepEqual(await getSigners(createProviderConf(simpleProvider, environmentProvider)), [
      'CONF us-east-1',
    ]);
  });

  it('prefers the credentials file to the config file, and does not mix their values', async () => {
    const env = createConfigEnvironment(`${formatProfileWithKeys('A')}aws_session_token = of-config\n`, {
      credentials: '[A]\naws_access_key_id = CREDENTIALS\naws_secret_access_key = made-up\n',
    });
    const variables = {
      ...env,
      AWS_PROFILE: 'A',
      AWS_SHARED_CREDENTIALS_FILE: path.join(env.HOME, 'credentials'),
    };
    const tokens = new Set<unknown>();
    const actualSigners = await getSigners(
      {},
      variables,
      ({ headers }) => void tokens.add(headers['x-amz-security-token']),
    );
    assert.deepEqual([actualSigners, [...tokens]], [['CREDENTIALS eu-north-1'], [undefined]]);
  });

  it('accepts AWS_DEFAULT_PROFILE, and uppercase keys in a profile', async () => {
    const env = createConfigEnvironment(
      '[profile old]\r\nAWS_ACCESS_KEY_ID=OLD\r\nAWS_SECRET_ACCESS_KEY=made-up\r\n',
    );
    assert.deepEqual(await getSigners({}, { ...env, AWS_DEFAULT_PROFILE: 'old' }), ['OLD us-east-1']);
  });

  it('uses anonymous access if it is configured, or if no credentials are found', async () => {
    assert.deepEqual(await getSigners({ 'inputformat.s3.anonymous': 'TRUE' }), ['anonymous']);
    assert.deepEqual(
      await getSigners({
        'fs.s3a.aws.credentials.provider': `${S3A_PACKAGE}.AnonymousAWSCredentialsProvider`,
      }),
      ['anonymous'],
    );
    assert.deepEqual(await getSigners({}, NO_KEYS_ENV), ['anonymous']);
  });

  it('fails without a request for an unknown profile, a missing secret key or an unset variable', async () => {
    const { runCli, requests } = await startMockS3(SINGLE_OBJECT);
    assert.match(
      (await runCli(READ_ARGS, { ...NO_KEYS_ENV, AWS_PROFILE: 'prdo' })).stderr,
      /profile "prdo" does not exist/,
    );
    assert.match(
      (await runCli([...READ_ARGS, '-D', 'fs.s3a.access.key=A'])).stderr,
      /fs\.s3a\.secret\.key is missing/,
    );
    const unsetVariableFlags = toConfFlags({
      'fs.s3a.access.key': 'A',
      'fs.s3a.secret.key': '${env.NOT_SET_HERE}',
    });
    assert.match((await runCli([...READ_ARGS, ...unsetVariableFlags])).stderr, /variable that is undefined/);
    assert.deepEqual(requests, []);
  });

  describe('with SSO', () => {
    const config =
      '[profile work]\nsso_session = corp\nsso_account_id = 1\nsso_role_name = Reader\n' +
      '[sso-session corp]\nsso_region = eu-west-1\nsso_start_url = http://127.0.0.1/start\n';
    const createSsoEnvironment = (expiresAt: Date) => ({
      ...createConfigEnvironment(config, {
        [`.aws/sso/cache/${createHash('sha1').update('corp').digest('hex')}.json`]: JSON.stringify({
          accessToken: 'made-up',
          expiresAt,
        }),
      }),
      AWS_PROFILE: 'work',
    });

    it('exchanges the SSO token for keys, and again after an ExpiredToken response', async () => {
      let issuedCount = 0;
      const actualSigners = await getSigners(
        {},
        createSsoEnvironment(getFutureExpiration()),
        ({ url, accessKey, method }, response) => {
          if (accessKey === 'SSO1' && method === 'GET') return sendError(response, 400, 'ExpiredToken');
          if (url.pathname !== '/federation/credentials') return false;
          const roleCredentials = {
            accessKeyId: `SSO${++issuedCount}`,
            secretAccessKey: 's',
            sessionToken: 't',
            expiration: getFutureExpiration().getTime(),
          };
          return response.end(JSON.stringify({ roleCredentials }));
        },
      );
      assert.deepEqual(actualSigners, ['SSO1 us-east-1', 'SSO2 us-east-1']);
    });

    it('suggests aws sso login if the SSO login has expired', async () => {
      const { runCli } = await startMockS3(SINGLE_OBJECT);
      assert.match(
        (await runCli(READ_ARGS, createSsoEnvironment(new Date(0)))).stderr,
        /credentials have expired[^]*aws sso login --profile work/,
      );
    });
  });

  it('assumes the role that the configuration specifies', async () => {
    const conf = {
      'fs.s3a.aws.credentials.provider': `${S3A_PACKAGE}.auth.AssumedRoleCredentialProvider`,
      'fs.s3a.assumed.role.arn': 'arn:aws:iam::123456789012:role/reader',
    };
    const reply = `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>${getFutureExpiration().toISOString()}</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`;
    assert.deepEqual(
      await getSigners(conf, {}, ({ method }, response) => method === 'POST' && response.end(reply)),
      ['ROLE us-east-1'],
    );
  });

  it("runs a profile's credential_process, and never prints its output", async () => {
    const createCredentialProcessEnv = (output: string) => {
      const program = path.join(
        createTempDirectory({ 'keys.js': `console.log(${JSON.stringify(output)})` }),
        'keys.js',
      );
      return createConfigEnvironment(`[default]\ncredential_process = "${process.execPath}" "${program}"\n`);
    };
    const keys = JSON.stringify({ Version: 1, AccessKeyId: 'PROGRAM', SecretAccessKey: 'canary' });
    assert.deepEqual(await getSigners({}, createCredentialProcessEnv(keys)), ['PROGRAM us-east-1']);
    const { runCli } = await startMockS3(SINGLE_OBJECT, (_, response) =>
      sendError(response, 403, 'AccessDenied'),
    );
    const { stderr } = await runCli(READ_ARGS, { ...createCredentialProcessEnv(`canary${keys}`) });
    assert.match(stderr, /credential_process/);
    assert.doesNotMatch(stderr, /canary/);
  });

  describe('in an untrusted workspace', () => {
    const restrictedProperties = {
      'fs.s3a.endpoint': 'http://127.0.0.1:9',
      'fs.s3a.bucket.lake.endpoint': '127.0.0.1:9',
      'inputformat.s3.profile': 'prod',
      'fs.s3a.requester.pays.enabled': 'true',
    };
    const createEndpoint = (conf: Record<string, string>, userSettings: Record<string, string>) =>
      createS3Endpoint('s3://lake/', createDetachedConfiguration(conf), { trustedConf: userSettings });
    for (const [key, value] of Object.entries(restrictedProperties)) {
      it(`accepts ${key} only from the user settings`, () => {
        for (const name of [key, `spark.hadoop.${key}`])
          assert.throws(
            () => createEndpoint({ [name]: value }, {}),
            ({ details }: InputError) => details.action === 'trust' && details.key === key,
          );
        assert.equal(createEndpoint({ [key]: value }, { [key]: value }).bucket, 'lake');
      });
    }

    it('rejects a variable, a region or a bucket name that would change the host', () => {
      const userConf = { 'fs.s3a.endpoint': '${host}', host: 'mine' };
      assert.throws(() => createEndpoint({ ...userConf, host: 'theirs' }, userConf), /untrusted workspace/);
      assert.throws(
        () => createEndpoint({ 'fs.s3a.endpoint.region': 'example.com/' }, {}),
        /is invalid or unsupported/,
      );
      for (const bucket of ['example.com#', 'a@example.com', 'example.com:1', 'example.com\\'])
        assert.throws(
          () => createS3Endpoint(`s3://${bucket}/`, createDetachedConfiguration({}), {}),
          /does not contain a valid bucket name/,
        );
    });
  });
});

// These tests only compute URLs, and send no request.
describe('getBucketUrl', () => {
  let originalEnv: NodeJS.ProcessEnv;
  beforeEach(() => {
    originalEnv = { ...process.env };
  });
  function setEnv(env: NodeJS.ProcessEnv) {
    for (const [name, value] of Object.entries(env)) {
      if (value === undefined) Reflect.deleteProperty(process.env, name);
      else process.env[name] = value;
    }
  }
  afterEach(() =>
    setEnv({
      ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
      ...originalEnv,
    }),
  );

  const createDefaultProfileEnv = (lines: string) => createConfigEnvironment(`[default]\n${lines}\n`);
  const cases: [
    bucket: string,
    conf: Record<string, string>,
    createEnv: () => NodeJS.ProcessEnv,
    address: string,
  ][] = [
    ['lake', {}, () => ({}), 'https://lake.s3.us-east-1.amazonaws.com/'],
    ['my.lake', {}, () => ({ AWS_REGION: 'eu-west-1' }), 'https://s3.eu-west-1.amazonaws.com/my.lake/'],
    [
      'lake',
      { 'fs.s3a.endpoint': 's3.cn-north-1.amazonaws.com.cn' },
      () => ({}),
      'https://lake.s3.cn-north-1.amazonaws.com.cn/',
    ],
    [
      'lake',
      { 'fs.s3a.endpoint': 's3-eu-west-1.amazonaws.com' },
      () => ({}),
      'https://lake.s3.eu-west-1.amazonaws.com/',
    ],
    ['lake', { 'fs.s3a.endpoint': 'store.test' }, () => ({}), 'https://lake.store.test/'],
    [
      'lake',
      { 'fs.s3a.endpoint': '10.0.0.1:9000', 'fs.s3a.connection.ssl.enabled': 'false' },
      () => ({}),
      'http://10.0.0.1:9000/lake/',
    ],
    [
      'lake',
      { 'fs.s3a.endpoint': ' HTTP://store.test/s3/ ', 'fs.s3a.path.style.access': 'True' },
      () => ({}),
      'http://store.test/s3/lake/',
    ],
    [
      'lake',
      {},
      () => ({ AWS_ENDPOINT_URL: 'http://all.test', AWS_ENDPOINT_URL_S3: 'http://s3.test' }),
      'http://s3.test/lake/',
    ],
    [
      'lake',
      {},
      () => createDefaultProfileEnv('endpoint_url = https://store.test\ns3 =\n  addressing_style = virtual'),
      'https://lake.store.test/',
    ],
    [
      'lake',
      {},
      () =>
        createDefaultProfileEnv(
          'services = mine\n[services mine]\ns3 =\n  endpoint_url = http://s3.test:9000',
        ),
      'http://s3.test:9000/lake/',
    ],
  ];
  for (const [bucket, conf, createEnv, expectedUrl] of cases) {
    it(`returns ${expectedUrl}`, async () => {
      setEnv({ ...createIsolatedAwsEnvironment(), ...createEnv() });
      const site = await resolveBucketLocation(
        createS3Endpoint(`s3://${bucket}/`, createDetachedConfiguration(conf), {}),
      );
      assert.equal(await getBucketUrl(site, site.region, bucket), expectedUrl);
    });
  }
});
