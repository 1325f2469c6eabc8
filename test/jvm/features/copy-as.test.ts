import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import type { Job } from '../../../src/common/data/job';
import type { CopyAsFormat } from '../../../src/common/protocol/messages';
import { generateCopyText } from '../../../src/features/codegen/copy-as';
import { getCopyChoices } from '../../../src/features/codegen/copy-forms';
import { toLiteralPattern } from '../../../src/platform/paths';
import { readConfFiles } from '../../../src/storage/local/conf-files';
import { compileJava, requireHadoop } from '../../support/hadoop';
import { CLI, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

const SPECIAL_CHARACTERS = ` '"$(echo x)\`!\\u000a\\ <&>é😀\t\r\n`;
const generateSnippet = (form: CopyAsFormat, job: Partial<Job>, api: 'mapreduce' | 'mapred' = 'mapreduce') =>
  generateCopyText(form, {
    job: { paths: ['/data'], format: 'TextInputFormat', conf: {}, ...job },
    api,
    javaClass: 'org.apache.hadoop.mapreduce.lib.input.TextInputFormat',
    largestFileBytes: 100,
    shell: 'posix',
    workingDirectory: '/project',
  });

describe('Copy As', () => {
  const conf = { key: `${SPECIAL_CHARACTERS}\x01`, plain: "it's $HOME" };

  it('quotes flags so that a shell preserves their values', () => {
    assert.deepEqual(
      execFileSync('bash', ['-c', `printf '%s\\0' ${generateSnippet('flags', { conf })}`], {
        encoding: 'utf8',
      }).split('\0'),
      ['-D', `key=${conf.key}`, '-D', `plain=${conf.plain}`, ''],
    );
  });

  it('generates an inputformat command that reads the same file', () => {
    const file = path.join(createTempDirectory({ "a,b [1]'s": 'x|y' }), "a,b [1]'s");
    const command = generateSnippet('cli', {
      paths: [toLiteralPattern(file)],
      conf: { 'textinputformat.record.delimiter': '|' },
    });
    assert.equal(
      execFileSync('bash', ['-c', `inputformat() { "$0" "${CLI}" "$@"; }; ${command}`, process.execPath], {
        encoding: 'utf8',
      }),
      '0\tx\n2\ty\n',
    );
  });

  it('generates an inputformat command that reads files with braces and commas in their names', () => {
    const names = ['open{,', 'close},', '{x,y}', 'back\\{a},b', 'a,b'];
    const directory = createTempDirectory(Object.fromEntries(names.map((name) => [name, name])));
    for (const selectedNames of [names, ...names.map((name) => [name])]) {
      const command = generateSnippet('cli', {
        paths: selectedNames.map((name) => toLiteralPattern(path.join(directory, name))),
      });
      assert.equal(
        execFileSync('bash', ['-c', `inputformat() { "$0" "${CLI}" "$@"; }; ${command}`, process.execPath], {
          encoding: 'utf8',
        }),
        selectedNames.map((name) => `0\t${name}\n`).join(''),
      );
    }
  });

  it('preserves the class path and, on Windows, the glob escapes in an inputformat command', () => {
    const job = { paths: ['C:/day\\[1\\].csv'], format: 'a.Format', conf: {} };
    assert.equal(
      generateCopyText('cli', {
        job,
        api: 'mapreduce',
        classpath: ['C:\\a.jar', 'C:\\b.jar'],
        shell: 'powershell',
      }),
      String.raw`inputformat records --format a.Format -D 'mapreduce.input.fileinputformat.inputdir=C:/day\\[1\\].csv' --classpath 'C:\a.jar;C:\b.jar'`,
    );
  });

  it('converts a relative basePath to an absolute URI in PySpark code', () => {
    const code = generateSnippet('spark', {
      format: 'spark.read.parquet',
      conf: { 'spark.read.basePath': './sales' },
    });
    assert.ok(code.includes('.option("basePath", "file:///project/sales")'), code);
  });

  it('passes DataFrame options to the inputformat command as --option flags', () => {
    const command = generateSnippet('cli', {
      paths: [createTempDirectory({ 'a.csv': "id|'note|1|2" })],
      format: 'spark.read.csv',
      conf: { 'spark.read.lineSep': '|', 'spark.read.comment': "'", 'spark.read.header': 'true' },
    });
    assert.match(command, / --option header=true$/);
    assert.equal(
      execFileSync('bash', ['-c', `inputformat() { "$0" "${CLI}" "$@"; }; ${command}`, process.execPath], {
        encoding: 'utf8',
        stdio: 'pipe',
      }),
      '1\n2\n',
    );
  });

  it('offers only the forms that can represent the job, and lists the options that spark-submit flags omit', () => {
    const getChoices = (format: string, api: 'mapreduce' | 'mapred') =>
      getCopyChoices({ job: { paths: [], format, conf: { 'spark.read.header': 'true' } }, api });
    const dataFrameChoices = getChoices('spark.read.csv', 'mapreduce');
    assert.deepEqual(
      dataFrameChoices.map(({ form }) => form),
      ['spark', 'scala', 'submit', 'cli'],
    );
    assert.match(dataFrameChoices[2].description!, /header/);
    assert.deepEqual(
      getChoices('org.apache.hadoop.mapred.TextInputFormat', 'mapred').map(({ form }) => form),
      ['flags', 'xml', 'java', 'spark', 'scala', 'cli'],
    );
  });

  it('rejects a value that spark-submit flags cannot represent', () => {
    assert.throws(() => generateSnippet('submit', { conf }), /carriage return in spark.hadoop.key/);
  });

  it('references only the previewed input format in every form', () => {
    const conf = {
      'mapred.input.format.class': 'org.apache.hadoop.mapred.lib.NLineInputFormat',
      'mapred.mapper.new-api': 'false',
    };
    for (const form of ['flags', 'xml', 'java', 'spark', 'scala', 'cli'] as const) {
      assert.doesNotMatch(generateSnippet(form, { conf }), /NLine|false/, form);
      assert.match(generateSnippet(form, { conf }), /TextInputFormat/, form);
    }
  });

  it('generates XML that round-trips, and rejects a value that XML cannot represent', () => {
    assert.deepEqual(
      readConfFiles([
        path.join(
          createTempDirectory({ 'a.xml': generateSnippet('xml', { conf: { key: SPECIAL_CHARACTERS } }) }),
          'a.xml',
        ),
      ]),
      { key: SPECIAL_CHARACTERS },
    );
    assert.throws(() => generateSnippet('xml', { conf }), /The value of key .*cannot be written as XML/);
  });

  it('generates Java code that compiles and sets the same value', async function () {
    const hadoop = await requireHadoop(this);
    const body = `${generateSnippet('java', { conf })} System.out.write(job.getConfiguration().get("key").getBytes("UTF-8")); System.out.flush();`;
    const source = `import org.apache.hadoop.conf.*; import org.apache.hadoop.mapreduce.*; class Copied { public static void main(String[] a) throws Exception { ${body} } }`;
    const classes = compileJava(hadoop, [
      path.join(createTempDirectory({ 'Copied.java': source }), 'Copied.java'),
    ]);
    assert.equal(
      execFileSync(hadoop.java, ['-cp', classes + path.delimiter + hadoop.classpath, 'Copied'], {
        encoding: 'utf8',
        stdio: 'pipe',
      }),
      conf.key,
    );
  });

  it('generates valid PySpark code that passes the same value', function () {
    const python = findProgram('python3');
    skipUnlessAvailable(this, python, 'Python 3');
    const script = `import json\nclass sc: newAPIHadoopFile = lambda *a, conf: print(json.dumps(conf))\n${generateSnippet('spark', { conf })}`;
    assert.deepEqual(JSON.parse(execFileSync(python!, ['-c', script], { encoding: 'utf8' })), conf);
    assert.equal(
      generateSnippet(
        'spark',
        { format: 'org.apache.hadoop.mapred.TextInputFormat', conf: { 'mapreduce.job.maps': '8' } },
        'mapred',
      ),
      'rdd = sc.textFile("file:///data", minPartitions=8)',
    );
  });
});
