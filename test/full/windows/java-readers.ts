// Tests of Windows-specific behaviour. wine.test.ts runs this suite under Wine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { generateMainClass, createProject, generateSubmissionCode } from '../../jvm/driver/support';
import { JAVA_HELPER_METHODS } from '../../jvm/sandbox/hadoop-writes';
import { checkLocalOperations, createSeeds } from '../../jvm/sandbox/random-operations';
import { type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';
import { captureTree } from '../../support/tree-snapshot';
import { FORMAT_SOURCE_PATH, createFormatSource } from '../builds/projects';

const FILES = { 'data/a.txt': 'one\n', 'data/资料 b.txt': 'two\n' };

describe('Java readers on Windows', () => {
  let hadoop: HadoopToolchain;
  before(async function () {
    hadoop = await requireHadoop(this);
  });
  const readJsonRecords = (input: string, format: string, jars = hadoop.jars, env = {}) => {
    const { status, stderr, parseJsonLines } = runCli(
      ['records', input, '--json', '--format', format, ...jars.flatMap((jar) => ['--classpath', jar])],
      { env },
    );
    assert.deepEqual([status, stderr], [0, '']);
    return parseJsonLines();
  };
  const readValues = (...args: Parameters<typeof readJsonRecords>) =>
    readJsonRecords(...args).map(({ value }) => value);

  it('reads a directory and a glob without winutils', () => {
    const directory = createTempDirectory({ ...FILES, [FORMAT_SOURCE_PATH]: createFormatSource('line') });
    for (const input of ['data', 'd*\\*.txt'])
      assert.deepEqual(readValues(path.join(directory, input), path.join(directory, FORMAT_SOURCE_PATH)), [
        'one',
        'two',
      ]);
  });

  it('reads a UNC share, and formats its paths as the bundled engine does', () => {
    const share = '\\\\server\\share';
    fs.mkdirSync(`${share}\\data`);
    for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(share, name), text);
    for (const input of [`${share}\\data`, `${share}\\data\\*.txt`]) {
      const records = readJsonRecords(
        input,
        path.join(
          createTempDirectory({ [FORMAT_SOURCE_PATH]: createFormatSource('line') }),
          FORMAT_SOURCE_PATH,
        ),
      );
      assert.deepEqual([records.length, records], [2, readJsonRecords(input, 'TextInputFormat')]);
    }
  });

  it('runs from a home directory whose name is outside the ANSI code page', () => {
    const home = path.join(
      createTempDirectory({
        '用户/张 三/lib/.keep': '',
        '用户/张 三/data': 'one\n',
        [`用户/张 三/${FORMAT_SOURCE_PATH}`]: createFormatSource('line'),
      }),
      '用户/张 三',
    );
    const jars = hadoop.jars.map((jar) => {
      fs.copyFileSync(jar, path.join(home, 'lib', path.basename(jar)));
      return path.join(home, 'lib', path.basename(jar));
    });
    const env = { INPUTFORMAT_CACHE: path.join(home, 'cache'), TEMP: home, TMP: home };
    assert.deepEqual(readValues(path.join(home, 'data'), path.join(home, FORMAT_SOURCE_PATH), jars, env), [
      'one',
    ]);
  });

  it('returns the same results in the write sandbox as on the real file system', () => {
    checkLocalOperations(
      createSeeds(10),
      hadoop.jars.flatMap((jar) => ['--classpath', jar]),
    );
  });

  it("redirects a driver's Hadoop FileSystem writes without winutils", () => {
    const statements = `FileSystem fs = FileSystem.get(new Configuration());
      check(fs.delete(new Path("OUT"), true));
      write(fs.create(new Path("in/b.txt")), "c,3");`;
    const directory = createProject(
      generateMainClass(statements + generateSubmissionCode(), 'mapreduce', JAVA_HELPER_METHODS),
      { 'out/part': '' },
    );
    const initialTree = captureTree(directory);
    const classpath = hadoop.jars.flatMap((jar) => ['--classpath', jar]);
    const { stdout, stderr } = runCli(['records', '--driver', 'src/demo/Main.java', ...classpath], {
      cwd: directory,
    });
    assert.equal(stderr, 'redirected: delete OUT (descendant entries: 1)\nredirected: create in/b.txt\n');
    assert.deepEqual([stdout, captureTree(directory)], ['0\ta,1\n4\tb,2\n0\tc,3\n', initialTree]);
  });

  it('accepts a class path that exceeds the length limits of a command line and an environment variable', () => {
    const directory = createTempDirectory({ ...FILES, [FORMAT_SOURCE_PATH]: createFormatSource('line') });
    fs.mkdirSync(path.join(directory, 'lib'));
    const smallJar = hadoop.jars.find((jar) => jar.includes('slf4j-api'))!;
    for (let index = 0; index < 250; index++)
      fs.copyFileSync(smallJar, path.join(directory, 'lib', `${'long'.repeat(25)}${index}.jar`));
    assert.deepEqual(
      readValues(path.join(directory, 'data'), path.join(directory, FORMAT_SOURCE_PATH), [
        ...hadoop.jars,
        path.join(directory, 'lib/*'),
      ]),
      ['one', 'two'],
    );
  });
});
