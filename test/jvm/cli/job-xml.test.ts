import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseFlags, toCommand } from '../../../src/cli/options';
import { InputError } from '../../../src/common/errors';
import { readConfFiles } from '../../../src/storage/local/conf-files';
import { getClassName, type HadoopToolchain, QUIET_JVM_FLAGS, requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const [MAPREDUCE_FORMAT_KEY, MAPRED_FORMAT_KEY, NEW_API_KEY] = [
  'mapreduce.job.inputformat.class',
  'mapred.input.format.class',
  'mapred.mapper.new-api',
];
const MAPREDUCE_KEY_VALUE_FORMAT = 'org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat';
const MAPRED_NLINE_FORMAT = 'org.apache.hadoop.mapred.lib.NLineInputFormat';

function formatConfXml(conf: Record<string, string>) {
  const properties = Object.entries(conf).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  return `<configuration>${properties.join('')}</configuration>`;
}

async function resolveFormat(...args: string[]) {
  const { flags, positionals } = parseFlags(['records', 'input', ...args]);
  try {
    return getClassName((await toCommand(flags, positionals)).job.format);
  } catch (error) {
    if (error instanceof InputError) return 'error';
    throw error;
  }
}

describe('The input format class in a job configuration', () => {
  it('resolves to the new API class if only that class is set, as job submission does', async () => {
    for (const key of [MAPREDUCE_FORMAT_KEY, 'mapreduce.inputformat.class'])
      assert.equal(
        await resolveFormat('-D', `${key}=${MAPREDUCE_KEY_VALUE_FORMAT}`),
        MAPREDUCE_KEY_VALUE_FORMAT,
      );
  });

  it('is overridden by --format, even if the configured value is not a class name', async () => {
    assert.equal(
      await resolveFormat('-D', `${MAPREDUCE_FORMAT_KEY}=no class`, '--format', MAPRED_NLINE_FORMAT),
      MAPRED_NLINE_FORMAT,
    );
  });

  it('accepts any class name, but rejects a source file path', async () => {
    assert.equal(
      await resolveFormat('-D', `${MAPRED_FORMAT_KEY}=com.example.Outer$Format`),
      'com.example.Outer$Format',
    );
    for (const file of ['Reader.js', 'Reader.java', '/tmp/Reader.ts'])
      assert.equal(await resolveFormat('-D', `${MAPREDUCE_FORMAT_KEY}=${file}`), 'error');
  });
});

describe('Job XML, compared with Hadoop', () => {
  const cwd = createTempDirectory({ input: 'a;1\nb;2\nc;3\nd;4\ne;5\n' });
  const JOB_NAMES = ['pairs', 'lines', 'streaming', 'plain'];
  let hadoop: HadoopToolchain;
  const runOracle = (...args: string[]) =>
    execFileSync(hadoop.java, [...QUIET_JVM_FLAGS, '-cp', hadoop.classpath, 'JobXmlOracle', ...args], {
      cwd,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  /** Returns the output of each map task of the Hadoop job `jobName`. */
  const readTaskOutputs = (jobName: string) =>
    fs
      .readdirSync(path.join(cwd, jobName))
      .filter((name) => name.startsWith('part-'))
      .map((name) => fs.readFileSync(path.join(cwd, jobName, name), 'utf8'));
  const sortLines = (text: string) => text.split('\n').sort();

  before(async function () {
    hadoop = await requireHadoop(this);
    runOracle('write', cwd);
  });

  it('resolves the same input format as a Hadoop task', async () => {
    const bothApisConf = {
      [MAPREDUCE_FORMAT_KEY]: MAPREDUCE_KEY_VALUE_FORMAT,
      [MAPRED_FORMAT_KEY]: MAPRED_NLINE_FORMAT,
    };
    const cases: Record<string, string>[] = [
      ...['true', 'false', ' TRUE\n', 'yes', '${on}'].map((value) => ({
        ...bothApisConf,
        [NEW_API_KEY]: value,
        on: 'true',
      })),
      ...['true', 'false'].flatMap((value) =>
        [
          {},
          { [MAPREDUCE_FORMAT_KEY]: MAPREDUCE_KEY_VALUE_FORMAT },
          { [MAPRED_FORMAT_KEY]: MAPRED_NLINE_FORMAT },
        ].map((formatConf) => ({ ...formatConf, [NEW_API_KEY]: value })),
      ),
      bothApisConf,
      { [MAPRED_FORMAT_KEY]: `\n  ${MAPRED_NLINE_FORMAT}\t` },
      { [MAPRED_FORMAT_KEY]: '${package}.NLineInputFormat', package: 'org.apache.hadoop.mapred.lib' },
      {
        [MAPREDUCE_FORMAT_KEY]: MAPREDUCE_KEY_VALUE_FORMAT,
        'mapred.mapper.class': 'org.apache.hadoop.mapred.lib.IdentityMapper',
      },
      { [NEW_API_KEY]: 'true', 'mapreduce.inputformat.class': MAPREDUCE_KEY_VALUE_FORMAT },
      { [NEW_API_KEY]: 'true', [MAPREDUCE_FORMAT_KEY]: MAPRED_NLINE_FORMAT },
      { [MAPRED_FORMAT_KEY]: MAPREDUCE_KEY_VALUE_FORMAT },
      { [NEW_API_KEY]: 'true', [MAPREDUCE_FORMAT_KEY]: 'KeyValueTextInputFormat' },
      { [MAPRED_FORMAT_KEY]: '${unset}' },
      { [MAPRED_FORMAT_KEY]: ' ' },
    ];
    const files = cases.map((conf) =>
      path.join(createTempDirectory({ 'job.xml': formatConfXml(conf) }), 'job.xml'),
    );
    const expected = runOracle('pick', ...files).split(/\r?\n/);
    for (const [index, conf] of cases.entries()) {
      const propertyFlags = Object.entries(conf).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
      const actual = [await resolveFormat('--conf', files[index]), await resolveFormat(...propertyFlags)];
      assert.deepEqual(actual, [expected[index], expected[index]], JSON.stringify(conf));
    }
  });

  for (const jobName of JOB_NAMES) {
    it(`returns the records of the Hadoop job "${jobName}" with no findings`, () => {
      assert.ok(Object.keys(readConfFiles([path.join(cwd, `${jobName}.xml`)])).length > 900);
      const expected = { status: 0, stderr: '', lines: sortLines(readTaskOutputs(jobName).join('')) };
      const clusterArgs = ['input', '--conf', `${jobName}-cluster.xml`];
      for (const args of [['--conf', `${jobName}.xml`], clusterArgs, [...clusterArgs, '--jvm']]) {
        const { status, stderr, stdout } = runCli(['records', ...args], { cwd });
        assert.deepEqual({ status, stderr, lines: sortLines(stdout) }, expected, args.join(' '));
      }
      assert.equal(
        runCli(['splits', '--json', ...clusterArgs], { cwd }).parseJsonLines().length,
        readTaskOutputs(jobName).length,
      );
    });
  }

  it("reports the job's format if --format differs, without a finding for each of the job's keys", () => {
    for (const [jobName, formatPattern] of [
      ['pairs', /KeyValueTextInputFormat/],
      ['hive', /CombineHiveInputFormat/],
    ] as const) {
      const { stderr } = runCli(
        ['records', 'input', '--conf', `${jobName}-cluster.xml`, '--format', 'NLineInputFormat'],
        { cwd },
      );
      assert.equal(stderr.match(/setting-ignored/g)?.length, 1, stderr);
      assert.match(stderr, formatPattern);
    }
  });

  it('reports misspelled configuration keys', () => {
    const misspelledKeys = [
      'dfs.blockSize',
      'hdfs.blocksize',
      'mapreduce.job.inputFormat.class',
      'textinputformat.record.delimeter',
    ];
    const { stderr } = runCli(
      ['records', '--conf', 'pairs.xml', ...misspelledKeys.flatMap((key) => ['-D', `${key}=5`])],
      { cwd },
    );
    assert.deepEqual(
      Array.from(stderr.matchAll(/(\S+) is not a Hadoop configuration key, /g), ([, key]) => key),
      misspelledKeys,
    );
  });
});
