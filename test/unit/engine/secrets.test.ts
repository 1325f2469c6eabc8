import assert from 'node:assert/strict';
import { parseLoggedTasks } from '../../../src/common/parsing/task-log-line';
import { JobXmlParser } from '../../../src/engine/conf/job-xml';
import { getSecretKeys } from '../../../src/engine/conf/secrets';
import { generateCopyText } from '../../../src/features/codegen/copy-as';
import { readRecords } from '../../../src/library';
import { resolveInputPatterns } from '../../../src/platform/paths';
import { Redactor } from '../../../src/storage/redaction';
import { ACCESS_KEY, assertNoSecrets, SECRET, SECRET_CONF } from '../../support/canaries';

const splitOnWhitespace = (text: string) => text.trim().split(/\s+/);
const createSecretConf = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, SECRET]));

describe('Secret configuration properties', () => {
  it('identifies secrets by key name', () => {
    const keys = splitOnWhitespace(`
      fs.s3a.access.key fs.s3a.secret.key fs.s3a.session.token fs.s3a.session.key fs.s3a.encryption.key
      fs.s3a.server-side-encryption.key fs.s3a.proxy.password fs.s3a.bucket.my.lake.secret.key
      spark.hadoop.fs.s3a.bucket.lake.access.key fs.s3.awsAccessKeyId fs.s3n.awsSecretAccessKey fs.s3a.secretkey
      fs.azure.account.key.acct.dfs.core.windows.net fs.azure.sas.box.acct.blob.core.windows.net
      fs.azure.sas.fixed.token fs.azure.account.oauth2.client.secret.acct.dfs.core.windows.net
      fs.azure.account.oauth2.refresh.token.acct.dfs.core.windows.net fs.adl.oauth2.credential
      fs.gs.auth.service.account.private.key fs.gs.auth.client.secret fs.gs.encryption.key fs.oss.accessKeySecret
      javax.jdo.option.ConnectionPassword ssl.server.keystore.keypassword ssl.keystore.pass hadoop.zk.auth
      spark.authenticate.secret spark.executorEnv.AWS_SECRET_ACCESS_KEY spark.read.password
      spark.sql.catalog.lake.token`);
    assert.deepEqual(getSecretKeys(createSecretConf(keys)), keys);
  });

  it('ignores keys and values that only resemble secrets', () => {
    const keys = splitOnWhitespace(`
      mapreduce.input.keyvaluelinerecordreader.key.value.separator fs.s3a.aws.credentials.provider
      avro.schema.input.key stream.map.input.ignoreKey fs.s3a.delegation.token.binding
      fs.s3a.encryption.algorithm fs.s3a.bucket.top-secret.endpoint hadoop.security.credential.provider.path
      hadoop.security.group.mapping.ldap.bind.password.file fs.azure.sas.token.provider.type
      fs.azure.account.keyprovider.acct fs.azure.account.oauth2.client.endpoint dfs.encryption.key.provider.uri
      mapreduce.map.output.key.class inputformat.s3.profile`);
    assert.deepEqual(getSecretKeys(createSecretConf(keys)), []);
    const nonSecretConf = {
      'start.token': '<record>',
      'use.password': 'true',
      'fs.s3a.secret.key': '',
      'fs.s3a.access.key': '${env.AWS_ACCESS_KEY_ID}',
      'textinputformat.record.delimiter': 'password=x',
      list: 's3a://a,s3a://b/me@x',
    };
    assert.deepEqual(getSecretKeys(nonSecretConf), []);
  });

  it('identifies properties that a secret references, and values with an embedded secret', () => {
    const secretConf = {
      head: '${inner}a',
      inner: 'b',
      tail: 'c',
      'db.password': '${env.UNSET:-d}',
      url: 'jdbc:mysql://db/x?user=me&password=e',
      proxy: 'http://me:f@proxy',
      'fs.defaultFS': 's3n://KEY:g/h@lake',
      'spark.driver.extraJavaOptions': '-Xmx1g -Daws.secretAccessKey=i',
      'fs.s3a.secret.key': '${head}${unset}${tail}',
    };
    assert.deepEqual(
      getSecretKeys({ ...secretConf, other: '${tail}x' }).sort(),
      Object.keys(secretConf).sort(),
    );
  });

  it('scans long repetitive keys and values without excessive backtracking', () => {
    for (const fragment of ['a=', 'password=', 'token="', '://a:', 's3://a:', '${env.-', 'fs.azure.'])
      assert.ok(getSecretKeys({ [fragment.repeat(1e5)]: 'x', key: fragment.repeat(1e5) }).length <= 2);
  });

  it('redacts secrets in messages but not in records, and redacts a short secret only as a separate token', () => {
    const redactor = new Redactor({ ...SECRET_CONF, 'db.password': 'hive' });
    // Unknown fields are redacted by default. Record bytes and paths are not redacted.
    assert.deepEqual(redactor.redactData({ anyField: ['as hive'], value: { bytes: 'hive' }, path: 'hive' }), {
      anyField: ['as …'],
      value: { bytes: 'hive' },
      path: 'hive',
    });
    assert.equal(
      redactor.redactText(`${SECRET} ${encodeURIComponent(SECRET)} "hive" org.apache.hive.X /hive/a`),
      '… … "…" org.apache.hive.X /hive/a',
    );
    const reply = { rows: [{ bytes: SECRET, output: SECRET }], conf: { message: SECRET } };
    assert.deepEqual(redactor.redactData(reply), { ...reply, rows: [{ bytes: SECRET, output: '…' }] });
  });

  it('does not redact fields that the panel uses in computations or sends back', () => {
    const redactor = new Redactor({ 'db.password': 'buyphone' });
    const data = {
      unknownClasses: ['buyphone.BuyPhoneBean'],
      position: { line: 0, prefix: 'the password is buyphone and ' },
      failure: { fix: { 'mapreduce.input.fileinputformat.inputdir': '/data/buyphone' } },
      changedProperties: { 'buyphone.size': 'buyphone' },
    };
    assert.deepEqual(redactor.redactData(data), data);
    assert.deepEqual(redactor.redactData({ fix: { label: 'Use buyphone' } }), { fix: { label: 'Use …' } });
  });

  it('redacts secrets in errors thrown by the library', () => {
    const conf = { ...SECRET_CONF, 'io.file.buffer.size': '${fs.s3a.secret.key}' };
    assert.throws(
      () => readRecords('TextInputFormat', { files: { a: 'a\n' }, conf }),
      (error: Error) => (assertNoSecrets(error.stack!), error.message.includes('io.file.buffer.size is "…"')),
    );
  });

  it('omits property values from XML parse errors', () => {
    for (const value of ['a<canary:x/>', 'a<b canary="1" canary="2"/>', 'a&canary;', 'a<canary'])
      assert.throws(
        () =>
          new JobXmlParser(() => undefined).addResource({
            path: 'a',
            text: `<configuration><value>${value}>`,
          }),
        ({ message }: Error) => message.includes('line 1') && !message.includes('canary'),
      );
  });
});

describe('Credentials in an S3 URI', () => {
  const uri = `s3a://${ACCESS_KEY}:${SECRET},x@lake/a`;

  it('rejects the URI without including the credentials in the error', () => {
    const conf = { 'mapred.input.dir': `/a,${uri}` };
    for (const resolvePatterns of [
      () => resolveInputPatterns([uri]),
      () => resolveInputPatterns([], { conf }),
    ])
      assert.throws(resolvePatterns, (error: Error) => {
        assertNoSecrets(JSON.stringify(error) + error.stack);
        return error.message === 'An S3 URL must not contain credentials.';
      });
    assert.deepEqual(resolveInputPatterns(['s3://lake/12:00/me@x']), ['s3://lake/12:00/me@x']);
  });

  it('removes the credentials from the path in a task log line', () => {
    const [task] = parseLoggedTasks(`Processing split: s3n://${ACCESS_KEY}:${SECRET}@lake/a:0+10`);
    assert.deepEqual(task.parts, [{ path: 's3n://lake/a', start: 0, length: 10 }]);
  });
});

describe('Copy As for an S3 job', () => {
  const FORMS = ['flags', 'xml', 'java', 'spark', 'scala', 'submit', 'cli'] as const;
  const generateText = (form, conf, format = 'TextInputFormat') =>
    generateCopyText(form, {
      job: { paths: ['s3://lake/a'], format, conf },
      api: 'mapreduce',
      javaClass: 'a.Format',
      shell: 'posix',
    });

  for (const format of ['TextInputFormat', 'spark.read.csv'])
    it(`omits the secrets of a ${format} job, and retains the endpoint`, () => {
      const conf = { ...SECRET_CONF, 'spark.read.password': SECRET, 'fs.s3a.endpoint': 'http://127.0.0.1:1' };
      for (const form of FORMS) {
        const text = generateText(form, conf, format);
        assertNoSecrets(text);
        assert.match(text, /fs\.s3a\.endpoint.*127\.0\.0\.1:1/s, form);
        const isCommandLine = ['flags', 'submit', 'cli'].includes(form);
        assert.equal(/^\S+ Omitted secrets: fs\.s3a\.access\.key, /.test(text), !isCommandLine, form);
        if (form === 'spark' || form === 'scala') assert.match(text, /"s3a:\/\/lake\/a"/);
      }
    });

  it('retains a credential property that contains only variable references', () => {
    assert.equal(
      generateText('flags', { 'fs.s3a.secret.key': '${env.A}' }),
      "-D 'fs.s3a.secret.key=${env.A}'",
    );
  });

  it('sanitizes a key that would terminate the generated comment', () => {
    const [comment] = generateText('xml', { 'a-->\n\\u000a.password': 'x' }).split('\n');
    assert.equal(comment, '<!-- Omitted secrets: a-????u000a.password -->');
  });

  it('emits inputformat.s3.* keys only for the CLI, and the equivalent S3A credentials provider otherwise', () => {
    for (const [key, value, providerPattern] of [
      ['inputformat.s3.anonymous', 'true', /s3a\.AnonymousAWSCredentialsProvider/],
      ['inputformat.s3.profile', 'dev', /auth\.ProfileAWSCredentialsProvider.*profile\.name.*dev/s],
    ] as const)
      for (const form of FORMS) {
        const text = generateText(form, { [key]: value });
        assert.deepEqual(
          [text.includes(key), providerPattern.test(text)],
          [form === 'cli', form !== 'cli'],
          form,
        );
      }
  });
});
