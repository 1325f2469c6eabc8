import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { splitClasspath } from '../../../src/platform/paths';
import { findFormatClassName } from '../../../src/runtimes/jvm/compiled-format';
import { findJdk } from '../../../src/runtimes/jvm/jdk';
import { compileJava, type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { createTempDirectory } from '../../support/tools';
import { FORMAT_SOURCE_PATH, createFormatSource, createPom, runRecordsCommand } from './projects';

describe('Java projects without a build tool', () => {
  let hadoop: HadoopToolchain;
  let environmentWithoutTools: NodeJS.ProcessEnv;
  before(async function () {
    hadoop = await requireHadoop(this);
    environmentWithoutTools = { PATH: createTempDirectory(), JAVA_HOME: path.resolve(hadoop.java, '../..') };
  });

  it("finds the project's modules and the jars in lib, and reports that Maven is not installed", () => {
    const directory = createTempDirectory({
      'pom.xml': createPom('all', [], '<modules><module>app</module></modules>'),
      'app/pom.xml': createPom('app', []),
      [`app/${FORMAT_SOURCE_PATH}`]: createFormatSource('other.Util.N'),
      'other/src/main/java/other/Util.java': 'package other; public class Util { public static int N = 7; }',
    });
    fs.mkdirSync(path.join(directory, 'app/lib'));
    for (const jar of hadoop.jars) fs.symlinkSync(jar, path.join(directory, 'app/lib', path.basename(jar)));
    const { value, stderr } = runRecordsCommand(directory, `app/${FORMAT_SOURCE_PATH}`, [], {
      ...environmentWithoutTools,
      INPUTFORMAT_CACHE: createTempDirectory(),
    });
    assert.equal(value, '7');
    assert.match(stderr, /build-incomplete.*Maven is not installed/);
  });

  it('uses the source directories, resources and encoding of an Eclipse project, and rejects string literals in another encoding', () => {
    const encodeGbk = (text: string) => Buffer.from(text.replaceAll('华', '\xbb\xaa'), 'latin1');
    const files = {
      '.classpath':
        '<classpath><classpathentry kind="src" path="src"/><classpathentry path="extra" kind="src"/></classpath>',
      'src/app/Format.java': encodeGbk(
        createFormatSource('Other.NAME + (char) getClass().getResourceAsStream("/marker").read() /* 华 */'),
      ),
      'src/marker': '!',
    };
    const createOtherClassFile = (name: string) => ({
      'extra/app/Other.java': encodeGbk(`package app; class Other { static String NAME = "${name}"; }`),
    });
    const readWithFiles = (extraFiles: object) =>
      runRecordsCommand(
        createTempDirectory({ ...files, ...extraFiles }),
        'src/app/Format.java',
        [],
        environmentWithoutTools,
      );
    assert.equal(
      readWithFiles({
        ...createOtherClassFile('华'),
        '.settings/org.eclipse.core.resources.prefs': 'encoding/<project>=GBK\r\n',
      }).value,
      '华!',
    );
    assert.match(
      readWithFiles(createOtherClassFile('华')).value,
      /Other\.java contains bytes that are invalid/,
    );
    const { value, stderr } = readWithFiles(createOtherClassFile('plain'));
    assert.deepEqual([value, stderr], ['plain!', '']);
  });

  it('runs a Kotlin format from its compiled classes, and warns when they are older than the source', () => {
    const source = 'src/main/kotlin/Format.kt';
    const directory = createTempDirectory({ [source]: 'package app\nclass Format : TextInputFormat() {}' });
    assert.match(
      runRecordsCommand(directory, source, [], environmentWithoutTools).stderr,
      /app\.Format is not on the class path[^]*remedy: Build the project/,
    );
    const classes = compileJava(hadoop, [
      path.join(createTempDirectory({ 'Format.java': createFormatSource('line') }), 'Format.java'),
    ]);
    fs.cpSync(classes, path.join(directory, 'build/classes/kotlin/main'), { recursive: true });
    const upToDateResult = runRecordsCommand(directory, source, [], environmentWithoutTools);
    assert.deepEqual([upToDateResult.value, upToDateResult.stderr], ['one', '']);
    fs.utimesSync(path.join(directory, source), new Date(), new Date(Date.now() + 5000));
    assert.match(runRecordsCommand(directory, source, [], environmentWithoutTools).stderr, /classes-stale/);
  });

  it('finds the InputFormat class name in Scala or Kotlin source', () => {
    const findClassInSource = (name: string, text: string) =>
      findFormatClassName(path.join(createTempDirectory({ [name]: text }), name));
    assert.equal(
      findClassInSource(
        'a.kt',
        'package x.`in`\nclass R : RecordReader<A, B>()\nopen class F(val n: Int = 1) :\n  FileInputFormat<A, B>()',
      ),
      'x.in.F',
    );
    assert.equal(
      findClassInSource('G.scala', 'abstract class Base extends FileInputFormat[A, B]\nclass G extends Base'),
      'G',
    );
    assert.throws(
      () => findClassInSource('H.scala', 'object H'),
      /is not a concrete InputFormat, and does not contain one/,
    );
  });

  it('resolves a java shim to the real JDK by running the shim', async () => {
    const directory = createTempDirectory({
      'bin/java': `#!/bin/sh\nexec '${hadoop.java}' "$@"\n`,
      'bin/javac': '',
    });
    fs.chmodSync(path.join(directory, 'bin/java'), 0o755);
    const [shimJdk, realJdk] = await Promise.all([findJdk(directory), findJdk(undefined)]);
    assert.deepEqual([shimJdk.home, shimJdk.majorVersion], [realJdk.home, realJdk.majorVersion]);
  });

  it('distinguishes Maven coordinates from paths in a class path', () => {
    assert.deepEqual(splitClasspath('/a.jar:g.h:name:1.0:/b:x:y:2-rc1,z:w:3'), [
      '/a.jar',
      'g.h:name:1.0',
      '/b',
      'x:y:2-rc1',
      'z:w:3',
    ]);
    assert.deepEqual(splitClasspath('g:n:1:core, h:m:2'), ['g:n:1:core', 'h:m:2']);
    assert.deepEqual(
      splitClasspath('lib:out:1.jar').map((entry) => path.basename(entry)),
      ['lib', 'out', '1.jar'],
    );
    assert.deepEqual(splitClasspath('C:\\a;g:n:1', path.win32), ['C:\\a', 'g:n:1']);
  });
});
