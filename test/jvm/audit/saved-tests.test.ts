import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { fetchJars } from '../../../src/runtimes/jvm/classpath/maven-central';
import { compileJava, requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory, EXAMPLES, listFiles, ROOT, skipUnlessAvailable } from '../../support/tools';
import { JAVA_SOURCES, LINES, SCRIPT_SOURCES } from './readers';

describe('A saved regression test', () => {
  const SKIP_HEADER_PATTERN = /\.slice\(1\)|defect\.equals\("header"\)/;
  const saveHeaderDefectTest = (readerFileName: string, extraFlags: string[]) => {
    const directory = createTempDirectory({
      [readerFileName]: fs.readFileSync(path.join(ROOT, 'test/support/readers', readerFileName)),
      input: 'h\n1\n2\n3\n4\n',
    });
    assert.equal(
      runCli(
        [
          'audit',
          'input',
          '--format',
          readerFileName,
          '-D',
          'defect=header',
          '--save-test',
          '.',
          ...extraFlags,
        ],
        {
          cwd: directory,
        },
      ).status,
      1,
    );
    const patchReader = (replacement: string) =>
      fs.writeFileSync(
        path.join(directory, readerFileName),
        fs
          .readFileSync(path.join(directory, readerFileName), 'utf8')
          .replace(SKIP_HEADER_PATTERN, replacement),
      );
    return { directory, patchReader };
  };

  it('fails under Mocha with the defective reader and passes with the fixed reader', () => {
    const { directory, patchReader } = saveHeaderDefectTest('DefectiveInputFormat.ts', []);
    fs.mkdirSync(path.join(directory, 'node_modules'));
    fs.symlinkSync(ROOT, path.join(directory, 'node_modules/inputformat-preview'));
    const runMocha = () =>
      spawnSync(
        process.execPath,
        [require.resolve('mocha/bin/mocha.js'), path.join(directory, 'DefectiveInputFormat.splits.test.ts')],
        {
          cwd: ROOT,
          encoding: 'utf8',
        },
      ).stdout;
    assert.match(runMocha(), /1 failing[^]*AssertionError.*"kind":"lost"/);
    patchReader('.slice(split.getStart() === 0 ? 1 : 0)');
    assert.match(runMocha(), /1 passing/);
  });

  it('fails under JUnit with the defective reader and passes with the fixed reader', async function () {
    const hadoop = await requireHadoop(this);
    const junitJars = await fetchJars([
      ['junit:junit:4.13.2', '8e495b634469d64fb8acfa3495a065cbacc8a0fff55ce1e31007be4c16dc57d3'],
      ['org.hamcrest:hamcrest:3.0', '5d66b6a4a680755cb6ed7cb104fa7835ef644667586ff0737adeb977c39ecdbc'],
    ]);
    const classpath = [...hadoop.jars, ...junitJars].join(path.delimiter);
    const { directory, patchReader } = saveHeaderDefectTest('DefectiveInputFormat.java', [
      '--classpath',
      classpath,
    ]);
    const runJunit = () => {
      const classes = compileJava({ ...hadoop, classpath }, listFiles(directory, '.java'));
      return spawnSync(
        hadoop.java,
        [
          '-cp',
          classes + path.delimiter + classpath,
          'org.junit.runner.JUnitCore',
          'DefectiveInputFormatSplitsTest',
        ],
        {
          encoding: 'utf8',
        },
      ).stdout;
    };
    assert.match(runJunit(), /AssertionError: expected[^]*Failures: 1/);
    patchReader('defect.equals("header") && split.getStart() == 0');
    assert.match(runJunit(), /OK \(1 test\)/);
  });

  const saveTestInDirectory = (directory: string, format: string, ...flags: string[]) => {
    const { status, parseJsonLines, stderr } = runCli(
      ['audit', 'input', '--format', format, '--save-test', '.', '--json', ...flags],
      { cwd: directory },
    );
    assert.equal(status, 1, stderr);
    const [{ test, testAdvice }] = parseJsonLines();
    return {
      test: path.relative(fs.realpathSync(directory), test).replaceAll('\\', '/'),
      advice: testAdvice.join('\n'),
    };
  };

  for (const readerName of ['CustomSplits', 'StaticHeader', 'LossyToString', 'Endless']) {
    it(`runs and fails for ${readerName} in both TypeScript and Java`, async function () {
      const { classpath } = await requireHadoop(this);
      const directory = createTempDirectory({
        [`${readerName}.ts`]: SCRIPT_SOURCES[readerName],
        [`${readerName}.java`]: JAVA_SOURCES[readerName],
        input: LINES,
      });
      assert.match(
        saveTestInDirectory(directory, `${readerName}.ts`).advice,
        /was run and reproduces the failure[^]*inputformat-preview, mocha, tsx/,
      );
      assert.match(
        saveTestInDirectory(directory, `${readerName}.java`, '--classpath', classpath).advice,
        /was run and reproduces the failure/,
      );
    });
  }

  it("is written to a Node project's test directory, and fails under the project's test runner until the reader is fixed", () => {
    const directory = createTempDirectory({
      'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }',
      'src/Format.ts': SCRIPT_SOURCES.CustomSplits,
      'test/other.test.js': '',
      input: LINES,
    });
    const { test, advice } = saveTestInDirectory(directory, 'src/Format.ts');
    assert.equal(test, 'test/Format.splits.test.js');
    assert.match(advice, /packages: inputformat-preview\.\n.*npm test/);
    fs.mkdirSync(path.join(directory, 'node_modules'));
    fs.symlinkSync(ROOT, path.join(directory, 'node_modules/inputformat-preview'));
    const runNodeTest = () => spawnSync(process.execPath, ['--test', test], { cwd: directory }).status;
    assert.equal(runNodeTest(), 1);
    fs.writeFileSync(
      path.join(directory, 'src/Format.ts'),
      SCRIPT_SOURCES.CustomSplits.replace('/* skips */', 'if (split.getStart() === 0)'),
    );
    assert.equal(runNodeTest(), 0);
  });

  it("is written to Maven's test directory, and fails until a static state defect is fixed", async function () {
    const { classpath } = await requireHadoop(this);
    skipUnlessAvailable(this, which.sync('mvn', { nothrow: true }), 'Maven');
    const readerPath = 'src/main/java/com/acme/StaticHeader.java';
    const directory = createTempDirectory({
      'pom.xml': fs.readFileSync(path.join(EXAMPLES, 'java/pom.xml')),
      [readerPath]: `package com.acme;\n${JAVA_SOURCES.StaticHeader}`,
      input: LINES,
    });
    const { test, advice } = saveTestInDirectory(directory, readerPath, '--classpath', classpath);
    assert.equal(test, 'src/test/java/com/acme/StaticHeaderSplitsTest.java');
    const [, ...args] = /with: (.*)/.exec(advice)![1].split(' ');
    const runMaven = () =>
      spawnSync('mvn', ['--batch-mode', ...args], { cwd: directory, encoding: 'utf8' }).stdout;
    assert.match(runMaven(), /Tests run: 1, Failures: 1/);
    fs.writeFileSync(
      path.join(directory, readerPath),
      `package com.acme;\n${JAVA_SOURCES.StaticHeader.replace('header != null', 'true')}`,
    );
    assert.match(runMaven(), /Tests run: 1, Failures: 0, Errors: 0/);
  });

  it('comes with advice on a missing dependency and on a source file outside the build', async function () {
    const { classpath } = await requireHadoop(this);
    const directory = createTempDirectory({
      'pom.xml': '<project/>',
      'LossyToString.java': JAVA_SOURCES.LossyToString,
      input: LINES,
    });
    const { advice } = saveTestInDirectory(directory, 'LossyToString.java', '--classpath', classpath);
    assert.match(
      advice,
      /Add junit:junit:4.13.2 to pom.xml[^]*does not compile LossyToString.java: move it into src.main.java/,
    );
  });
});
