import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { SEQUENCE_FILE_FORMAT } from '../../../src/engine/formats/sequence/file-format';
import { BINARY_FILE_FORMAT, LINE_FILE_FORMAT } from '../../../src/engine/formats/text/file-format';
import { BUILTIN_FORMATS, getFormatFamily, isRowFormat } from '../../../src/engine/registry/formats';
import { countSplit } from '../../../src/features/scan/split-reader';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { compileJava, type HadoopToolchain, HadoopOracle, requireHadoop } from '../../support/hadoop';
import {
  createJobForContent,
  createJobForPaths,
  getValues,
  readAllRecords,
  runJob,
  runCli,
  RUNTIME_OPTIONS,
  withRuntime,
} from '../../support/jobs';
import {
  copyExamples,
  createTempDirectory,
  EXAMPLES,
  findProgram,
  INPUTS,
  listFiles,
  waitUntil,
  ROOT,
  skipUnlessAvailable,
} from '../../support/tools';

const JAVA_SOURCE_DIRECTORY = 'java/src/main/java/buyphone';
const PHONES_PATH = path.join(EXAMPLES, 'data/phones.tsv');
const FIRST_RECORD_LINE = 'iPhone 8 Plus\t{name=iPhone 8 Plus, price=449.97, customers=001,026,022}\n';

describe('The JVM runtime', () => {
  let hadoop: HadoopToolchain;
  let classes: string;
  before(async function () {
    hadoop = await requireHadoop(this);
    classes = compileJava(hadoop, listFiles(path.join(EXAMPLES, JAVA_SOURCE_DIRECTORY), '.java'));
  });

  it('returns the same splits and records as the engine for each built-in format', async () => {
    const inputs = new Map([
      [LINE_FILE_FORMAT, 'job,medium.txt.gz'],
      [SEQUENCE_FILE_FORMAT, 'block-snappy.seq'],
      [BINARY_FILE_FORMAT, 'fixed.dat'],
    ]);
    // Row formats require additional jars, and a DataFrame source is not an InputFormat.
    const jobs = BUILTIN_FORMATS.filter(
      ({ id }) => !isRowFormat(id) && getFormatFamily(id).hasInputFormat,
    ).map(({ id, registration }) =>
      createJobForPaths(INPUTS, [inputs.get(registration.fileFormat)!], id, {
        [SPLIT_MAXSIZE]: 60,
        'fixedlengthinputformat.record.length': 24,
        'mapreduce.input.lineinputformat.linespermap': 1000,
      }),
    );
    await withRuntime(
      { ...jobs[0], jvm: true },
      async (runtime) => {
        for (const job of jobs) {
          const [hadoopResult, engineResult] = [
            await readAllRecords(runtime, { ...job, jvm: true }),
            await runJob(job),
          ];
          assert.deepEqual(
            [hadoopResult.records, hadoopResult.splits.map(({ parts }) => parts)],
            [engineResult.records, engineResult.splits.map(({ parts }) => parts)],
            job.format,
          );
        }
      },
      { classpath: hadoop.jars },
    );
  });

  it("reads a file's unsaved snapshot under the file's original path", async () => {
    const job = { ...createJobForContent('saved\n'), jvm: true };
    const snapshots = {
      [job.paths[0]]: path.join(createTempDirectory({ snapshot: 'not yet saved\n' }), 'snapshot'),
    };
    assert.deepEqual(getValues(await runJob(job, { classpath: hadoop.jars, snapshots })), ['not yet saved']);
  });

  it('accepts a class name, and reports a class that is not on the class path', () => {
    const runRecordsCommand = (format: string) =>
      runCli([
        'records',
        PHONES_PATH,
        '--limit',
        '1',
        '--format',
        format,
        '--classpath',
        [classes, ...hadoop.jars].join(path.delimiter),
      ]);
    assert.equal(runRecordsCommand('buyphone.BuyPhoneInputFormat').stdout, FIRST_RECORD_LINE);
    assert.match(
      runRecordsCommand('buyphone.Absent').stderr,
      /^error: The class buyphone.Absent is not on the class path/,
    );
  });

  it('runs the scaffolded reader', async () => {
    assert.deepEqual(
      getValues(
        await runJob(createJobForContent(' a \n', path.join(ROOT, 'media/templates/MyInputFormat.java')), {
          classpath: hadoop.jars,
        }),
      ),
      ['a'],
    );
  });

  for (const readerPath of [
    `${JAVA_SOURCE_DIRECTORY}/BuyPhoneInputFormat.java`,
    'typescript/BuyPhoneInputFormat.ts',
  ]) {
    it(`reads back the SequenceFile of beans that ${path.basename(readerPath)} exports`, async () => {
      const exportPath = path.join(createTempDirectory(), 'phones.seq');
      assert.equal(
        runCli([
          'records',
          PHONES_PATH,
          '--format',
          path.join(EXAMPLES, readerPath),
          '--classpath',
          hadoop.jars.join(path.delimiter),
          '--output',
          exportPath,
        ]).stderr,
        '',
      );
      const oracle = new HadoopOracle(hadoop, classes);
      const { lines, error } = await oracle
        .readLines({ paths: [exportPath], format: 'SequenceFileInputFormat' })
        .finally(() => oracle.close());
      assert.equal(error, undefined);
      const names = fs
        .readFileSync(PHONES_PATH, 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.split('\t')[0]);
      assert.deepEqual(
        lines.map((line) => line.replace(/@\w+\n/, '')),
        names.map((name) => `${name}\tbuyphone.BuyPhoneBean`),
      );
      const resultWithBeanClass = runCli([
        'records',
        exportPath,
        '--format',
        'SequenceFileInputFormat',
        '--jvm',
        '--limit',
        '1',
        '--classpath',
        [classes, ...hadoop.jars].join(path.delimiter),
      ]);
      assert.equal(resultWithBeanClass.stdout, FIRST_RECORD_LINE);
    });
  }

  it('stops at a breakpoint for a debugger that attaches over JDWP', async () => {
    const job = createJobForPaths(
      EXAMPLES,
      [PHONES_PATH],
      path.join(EXAMPLES, JAVA_SOURCE_DIRECTORY, 'BuyPhoneInputFormat.java'),
    );
    let port = 0;
    const runtime = await createRuntime(
      job,
      { ...RUNTIME_OPTIONS, classpath: hadoop.jars, debug: true },
      {
        onDebuggable: (event) => {
          port = event.port;
        },
      },
    );
    const countPromise = runtime.planJob(job).then((plannedJob) => countSplit(plannedJob, 0));
    await waitUntil('the JDWP port', () => port);
    const jdb = spawn(hadoop.java.replace(/java$/, 'jdb'), [
      '-connect',
      `com.sun.jdi.SocketAttach:hostname=127.0.0.1,port=${port}`,
    ]);
    let debuggerOutput = '';
    jdb.stdout.on('data', (chunk) => {
      debuggerOutput += chunk;
    });
    const sendAfterPrompt = (promptPattern: RegExp, command: string) =>
      waitUntil(String(promptPattern), () => promptPattern.test(debuggerOutput)).then(() =>
        jdb.stdin.write(command),
      );
    try {
      await sendAfterPrompt(/main\[1\]/, 'stop in buyphone.BuyPhoneRecordReader.close\nrun\n');
      await sendAfterPrompt(/Breakpoint hit.*BuyPhoneRecordReader.close[^]*main\[1\]/, 'cont\n');
      assert.equal((await countPromise).recordCount, 36);
    } finally {
      runtime.dispose();
      jdb.kill();
    }
  });

  describe('class path resolution', () => {
    const envWithoutInstallations = { HADOOP_HOME: '', SPARK_HOME: '' };
    const copySourcesWithoutBuildFile = () => {
      const directory = createTempDirectory();
      fs.cpSync(path.join(EXAMPLES, JAVA_SOURCE_DIRECTORY), path.join(directory, 'buyphone'), {
        recursive: true,
      });
      return directory;
    };
    const runRecordsCommand = (directory: string, sourceDirectory: string, env: NodeJS.ProcessEnv) =>
      runCli(
        [
          'records',
          PHONES_PATH,
          '--limit',
          '1',
          '--format',
          path.join(directory, sourceDirectory, 'BuyPhoneInputFormat.java'),
        ],
        {
          env: { ...envWithoutInstallations, INPUTFORMAT_CACHE: createTempDirectory(), ...env },
        },
      );

    it('uses the dependencies of a Maven project', function () {
      this.timeout(600_000);
      skipUnlessAvailable(this, findProgram('mvn'), 'Maven');
      assert.equal(runRecordsCommand(copyExamples(), JAVA_SOURCE_DIRECTORY, {}).stdout, FIRST_RECORD_LINE);
    });

    it('uses the dependencies of a Gradle project', function () {
      this.timeout(600_000);
      const gradle = findProgram('gradle');
      skipUnlessAvailable(this, gradle, 'Gradle');
      const directory = copySourcesWithoutBuildFile();
      fs.writeFileSync(
        path.join(directory, 'build.gradle'),
        `apply plugin: 'java'\ndependencies { compileOnly files(${hadoop.jars.map((jar) => `'${jar}'`).join()}) }\n`,
      );
      assert.equal(
        runRecordsCommand(directory, 'buyphone', {
          PATH: process.env.PATH + path.delimiter + path.dirname(gradle!),
        }).stdout,
        FIRST_RECORD_LINE,
      );
    });

    it('uses the output of the hadoop command, or the jars in SPARK_HOME', () => {
      const home = createTempDirectory({
        'bin/hadoop': '#!/bin/sh\n[ "$1" = classpath ] && echo "$(dirname "$0")/../jars/*"\n',
        'jars/notes.txt': '',
      });
      fs.chmodSync(path.join(home, 'bin/hadoop'), 0o755);
      for (const jar of hadoop.jars) fs.symlinkSync(jar, path.join(home, 'jars', path.basename(jar)));
      for (const variable of ['HADOOP_HOME', 'SPARK_HOME'])
        assert.equal(
          runRecordsCommand(copySourcesWithoutBuildFile(), 'buyphone', { [variable]: home }).stdout,
          FIRST_RECORD_LINE,
          variable,
        );
    });

    it('suggests --fetch-hadoop if Hadoop is missing, and installing a JDK if Java is missing', () => {
      const envWithoutTools = { PATH: createTempDirectory(), JAVA_HOME: path.resolve(hadoop.java, '../..') };
      assert.match(
        runRecordsCommand(copySourcesWithoutBuildFile(), 'buyphone', envWithoutTools).stderr,
        /--fetch-hadoop/,
      );
      assert.match(
        runRecordsCommand(copySourcesWithoutBuildFile(), 'buyphone', { ...envWithoutTools, JAVA_HOME: '' })
          .stderr,
        /Install a JDK/,
      );
    });
  });
});
