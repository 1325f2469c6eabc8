import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  ACCESS_KEY,
  assertNoSecrets,
  formatConfXml,
  SECRET,
  SECRET_CONF,
  TOKEN,
} from '../../support/canaries';
import { toConfFlags, startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { createTempDirectory } from '../../support/tools';

const createReaderSource = (body: string) => `
import { TextInputFormat } from 'inputformat-preview';
export default class extends TextInputFormat {
  createRecordReader(split, context) {
    const conf = context.getConfiguration();
    const formatConf = () => [...conf.keys()].map((key) => key + '=' + conf.get(key)).join(' ');
    const reader = super.createRecordReader(split, context);
    ${body}
    return reader;
  }
}`;

describe('CLI secret redaction', function () {
  this.timeout(60_000);
  const directory = createTempDirectory({
    'a.txt': 'one\ntwo\nthree\n',
    'core-site.xml': formatConfXml(SECRET_CONF),
    'from-env.xml': formatConfXml({
      'fs.s3a.access.key': '${env.MY_ID}',
      'fs.s3a.secret.key': '${env.MY_KEY}',
      'fs.s3a.session.token': '${env.AWS_SESSION_TOKEN}',
    }),
    'job.xml': formatConfXml({ 'mapred.input.dir': `s3a://${ACCESS_KEY}:${SECRET}@lake/a` }),
    'LeakingFormat.ts': createReaderSource(`
      console.log(formatConf(), process.env.AWS_SESSION_TOKEN);
      conf.get(conf.get('fs.s3a.secret.key'));
      throw new Error('Configuration: ' + formatConf() + encodeURIComponent(conf.get('fs.s3a.secret.key')));`),
    'DefectiveFormat.ts': createReaderSource('if (split.getStart() > 0) reader.nextKeyValue = () => false;'),
  });
  const resolvePath = (name: string) => path.join(directory, name);
  const siteConfArgs = ['--conf', resolvePath('core-site.xml')];
  let s3: Awaited<ReturnType<typeof startMockS3>>;
  const runAndAssertRedacted = async (args: string[], env = {}) => {
    const { stdout, stderr, status } = await s3.runCli(args, env);
    assertNoSecrets(stdout + stderr);
    return { text: stdout + stderr, status };
  };

  before(async () => {
    s3 = await startMockS3({ a: 'one\n' });
  });
  after(stopS3Mocks);

  it('resolves secrets from environment variables referenced in an XML file, and redacts them in errors', async () => {
    const env = { MY_ID: ACCESS_KEY, MY_KEY: SECRET, AWS_SESSION_TOKEN: TOKEN };
    const args = ['records', 's3://lake/a', '--conf', resolvePath('from-env.xml'), '--verbose'];
    assert.match((await runAndAssertRedacted(args, env)).text, /\tone/);
    const { accessKey, headers } = s3.requests.at(-1)!;
    assert.deepEqual([accessKey, headers['x-amz-security-token']], [ACCESS_KEY, TOKEN]);
    for (const variable of ['env.MY_KEY', 'env.AWS_SESSION_TOKEN'])
      assert.match(
        (await runAndAssertRedacted([...args, '-D', `fs.s3a.block.size=\${${variable}}`], env)).text,
        /size is "…"/,
      );
  });

  it('redacts secrets in a split failure in --json output', async () => {
    const property = 'mapreduce.input.linerecordreader.line.maxlength=${mine}';
    const { text } = await runAndAssertRedacted([
      'count',
      resolvePath('a.txt'),
      ...siteConfArgs,
      '-D',
      property,
      '--json',
    ]);
    assert.match(text, /maxlength is \\?"…/);
  });

  for (const command of ['count', 'audit'])
    it(`redacts secrets in a reader's console output, exceptions and requested keys in ${command}`, async () => {
      const args = [
        command,
        resolvePath('a.txt'),
        '--format',
        resolvePath('LeakingFormat.ts'),
        ...siteConfArgs,
        '--verbose',
        '--json',
      ];
      const { text } = await runAndAssertRedacted(args, { AWS_SESSION_TOKEN: TOKEN });
      assert.match(text, /Configuration: .*fs\.s3a\.secret\.key=…/);
    });

  it('does not echo a secret that is passed in an invalid argument', async () => {
    const baseArgs = ['count', resolvePath('a.txt')];
    for (const [args, expected] of [
      [[...baseArgs, '-D', `fs.s3a.secret.key:${SECRET}`], /no "=" follows fs\.s3a\.secret\.key/],
      [[...baseArgs, '-D', `fs.s3a.session.token ${TOKEN}`], /no "=" follows/],
      [[...baseArgs, '--option', SECRET], /--option takes name=value\./],
      [[...baseArgs, '--conf', `fs.s3a.secret.key=${SECRET}`], /configuration file does not exist/],
      [[...baseArgs, `fs.s3a.secret.key=${SECRET}`], /fs\.s3a\.secret\.key=…/],
      [['count', `s3://${ACCESS_KEY}:${SECRET}@lake/a`], /must not contain credentials/],
      [['count', '--conf', resolvePath('job.xml')], /must not contain credentials/],
    ] as const) {
      const { text, status } = await runAndAssertRedacted([...args, '--verbose']);
      assert.deepEqual([status, expected.test(text)], [2, true], text);
    }
  });

  it('omits secrets from a saved test, and lists the omitted keys', async () => {
    const testDirectory = createTempDirectory();
    const args = [
      'audit',
      resolvePath('a.txt'),
      '--format',
      resolvePath('DefectiveFormat.ts'),
      '--save-test',
      testDirectory,
    ];
    const { text } = await runAndAssertRedacted([
      ...args,
      ...toConfFlags({ ...SECRET_CONF, custom: 'kept' }),
    ]);
    assert.match(
      text,
      /The test was run and reproduces the failure\.\n {2}Omitted secrets: fs\.s3a\.access\.key/,
    );
    const source = fs.readFileSync(path.join(testDirectory, fs.readdirSync(testDirectory)[0]), 'utf8');
    assertNoSecrets(source);
    assert.match(source, /^\/\/ Omitted secrets.*"custom": "kept"/s);
  });
});
