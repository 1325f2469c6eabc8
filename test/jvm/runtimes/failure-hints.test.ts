import assert from 'node:assert/strict';
import path from 'node:path';
import { fetchJars } from '../../../src/runtimes/jvm/classpath/maven-central';
import { INPUT_FILE, FORMAT_SOURCE_PATH, createFormatSource } from '../../full/builds/projects';
import { H2_ARTIFACT, requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const MAPREDUCE_LIB_PACKAGE = 'org.apache.hadoop.mapreduce.lib';

describe('Reader failure reporting', () => {
  let classpathFlags: string[];
  before(async function () {
    classpathFlags = ['--classpath', (await requireHadoop(this)).jars.join(path.delimiter)];
  });
  const runJavaReader = (valueExpression: string, ...args: string[]) =>
    runCli([
      'records',
      INPUT_FILE,
      '--format',
      path.join(
        createTempDirectory({ [FORMAT_SOURCE_PATH]: createFormatSource(valueExpression) }),
        FORMAT_SOURCE_PATH,
      ),
      ...classpathFlags,
      ...args,
    ]);
  const runScriptReader = (valueExpression: string, ...args: string[]) => {
    const source = `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
      export default class extends TextInputFormat {
        createRecordReader(split, context) { return new (class extends LineRecordReader { getCurrentValue() { return ${valueExpression}; } })(); }
      }`;
    return runCli([
      'records',
      INPUT_FILE,
      '--format',
      path.join(createTempDirectory({ 'format.ts': source }), 'format.ts'),
      ...args,
    ]);
  };

  const REMEDIES_BY_EXPRESSION = {
    'Class.forName("com.absent.Driver")': /remedy: A jar is missing/,
    'new Object() { native int call(); }.call()': /remedy: A native library is missing/,
    'Integer.parseInt(line)': /remedy: Correct the reader's code/,
    'new com.absent.Thing()': /failed to compile[^]*remedy: A jar is missing/,
    'absent.length()': /failed to compile[^]*remedy: Correct the source/,
  };
  for (const [valueExpression, expectedHint] of Object.entries(REMEDIES_BY_EXPRESSION))
    it(`prints the remedy for ${valueExpression}`, () =>
      assert.match(runJavaReader(valueExpression).stderr, expectedHint));

  for (const [language, runReader] of Object.entries({ Java: runJavaReader, TypeScript: runScriptReader })) {
    const valueExpression =
      'context.getConfiguration().getInt("my.width", 3) + context.getConfiguration().get("my.tag").trim()';

    it(`lists the unset keys that a ${language} reader requested, and prints the stack trace only with --verbose`, () => {
      const { stderr } = runReader(valueExpression);
      assert.match(
        stderr,
        /remedy: The reader read configuration keys that are not set: my\.tag\. .*\n {2}unset: my\.width, my\.tag\n/,
      );
      assert.doesNotMatch(stderr, /^\s+at /m);
      assert.match(runReader(valueExpression, '--verbose').stderr, /^\s+at .*getCurrentValue/m);
      const configuredResult = runReader(valueExpression, '-D', 'my.tag=x', '--verbose');
      assert.deepEqual(
        [configuredResult.stdout, configuredResult.stderr],
        ['0\t3x\n', '  unset: my.width\n'],
      );
    });
  }

  it('passes --jvm-option values to the JVM, and reports an invalid option', () => {
    assert.equal(
      runJavaReader('System.getProperty("my")', '--jvm-option', '-Dmy=a b', '--jvm-option=-XX:+UseParallelGC')
        .stdout,
      '0\ta b\n',
    );
    assert.match(runJavaReader('line', '--jvm-option', '-Xabsent').stderr, /failed to start[^]*-Xabsent/);
  });

  it('reports no failure for a format that has no input path', async () => {
    const otherPath = path.join(createTempDirectory({ other: 'k\tv\n' }), 'other');
    const [firstUri, secondUri] = [INPUT_FILE, otherPath].map(
      (file) => `file:///${file.replaceAll('\\', '/').replace(/^\//, '')}`,
    );
    const runWithMultipleInputs = (command: string) =>
      runCli([
        command,
        '--json',
        '--format',
        `${MAPREDUCE_LIB_PACKAGE}.input.DelegatingInputFormat`,
        ...classpathFlags,
        '-D',
        `mapreduce.input.multipleinputs.dir.formats=${firstUri};${MAPREDUCE_LIB_PACKAGE}.input.TextInputFormat,${secondUri};${MAPREDUCE_LIB_PACKAGE}.input.KeyValueTextInputFormat`,
      ]);
    assert.deepEqual(
      runWithMultipleInputs('records')
        .parseJsonLines()
        .map(({ path: file, key, value }) => [path.basename(file), key, value])
        .sort(),
      [
        ['data', '0', 'one'],
        ['other', 'k', 'v'],
      ],
    );
    assert.notEqual(runWithMultipleInputs('audit').status, 2);

    const databaseFlags = ['--format', `${MAPREDUCE_LIB_PACKAGE}.db.DBInputFormat`, ...classpathFlags];
    assert.match(runCli(['count', ...databaseFlags]).stderr, /unset: .*mapreduce\.jdbc\.driver\.class/);
    const [h2Jar] = await fetchJars([H2_ARTIFACT]);
    const jdbcProperties = {
      'driver.class': 'org.h2.Driver',
      url: 'jdbc:h2:mem:',
      'input.query': 'select * from system_range(1, 5)',
      'input.count.query': 'select 5',
    };
    const allFlags = [
      ...databaseFlags,
      '--classpath',
      h2Jar,
      ...Object.entries(jdbcProperties).flatMap(([key, text]) => ['-D', `mapreduce.jdbc.${key}=${text}`]),
    ];
    const countResult = runCli(['count', '--json', ...allFlags]);
    assert.deepEqual(
      countResult.parseJsonLines().map((split) => split.records),
      [2, 3],
      countResult.stderr,
    );
    assert.equal(runCli(['records', ...allFlags]).stdout.split('\n').length, 6);
    assert.notEqual(runCli(['audit', ...allFlags]).status, 2);
  });
});
