import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';
import {
  COMMONS_CODEC_COORDINATES,
  FORMAT_SOURCE_PATH,
  createFormatSource,
  HADOOP_COORDINATES,
  LOMBOK_COORDINATES,
  runRecordsCommand,
  HADOOP_VERSION_EXPRESSION,
} from './projects';

const CODEC_VERSION_EXPRESSION =
  'org.apache.commons.codec.Charsets.class.getPackage().getImplementationVersion()';
const HADOOP_DEPENDENCIES = HADOOP_COORDINATES.map((coordinates) => `compileOnly '${coordinates}'`).join(
  '; ',
);

describe('Gradle projects', function () {
  this.timeout(600_000);
  before(async function () {
    await requireHadoop(this);
    skipUnlessAvailable(this, findProgram('gradle'), 'Gradle');
  });

  it('resolves a separate class path for each module, including its sibling modules, with the configuration cache enabled', () => {
    const projectDirectory = createTempDirectory({
      'settings.gradle': "include 'app', 'model'",
      'gradle.properties': 'org.gradle.configuration-cache=true\norg.gradle.parallel=true\ncodec=1.15',
      'build.gradle': `allprojects { apply plugin: 'java'; repositories { mavenCentral() }; dependencies { ${HADOOP_DEPENDENCIES} } }
        dependencies { implementation "commons-codec:commons-codec:$codec" }
        project(':app') { dependencies { implementation project(':model'), 'commons-codec:commons-codec:1.11' } }`,
      'model/build.gradle': `dependencies { compileOnly '${LOMBOK_COORDINATES}' }`,
      'model/src/main/java/model/Bean.java':
        'package model; @lombok.Data public class Bean { int size = 1; }',
      [FORMAT_SOURCE_PATH]: createFormatSource(CODEC_VERSION_EXPRESSION),
      [`app/${FORMAT_SOURCE_PATH}`]: createFormatSource(
        `new model.Bean().getSize() + " " + ${CODEC_VERSION_EXPRESSION}`,
      ),
    });
    assert.equal(runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH).value, '1.15');
    assert.equal(runRecordsCommand(projectDirectory, `app/${FORMAT_SOURCE_PATH}`).value, '1 1.11');
    fs.writeFileSync(
      path.join(projectDirectory, 'model/src/main/java/model/Bean.java'),
      'package model; @lombok.Data public class Bean { int size = 2; }',
    );
    const { value, stderr } = runRecordsCommand(projectDirectory, `app/${FORMAT_SOURCE_PATH}`);
    assert.deepEqual([value, stderr], ['2 1.11', '']);
    fs.appendFileSync(path.join(projectDirectory, 'gradle.properties'), '\ncodec=1.16.0');
    assert.equal(runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH).value, '1.16.0');
  });

  it("reruns a sibling module's source generator when its input changes, and compiles the sources of an included build", () => {
    const projectDirectory = createTempDirectory({
      'settings.gradle': "include 'app', 'model'; includeBuild 'shared'",
      'app/build.gradle': `apply plugin: 'java'; repositories { mavenCentral() }
        dependencies { ${HADOOP_DEPENDENCIES}; implementation project(':model'), 'demo:shared:1' }`,
      'model/build.gradle': `apply plugin: 'java'
        sourceSets.main.java.srcDir(tasks.register('generate', Copy) { from 'templates'; into layout.buildDirectory.dir('generated') })`,
      'model/templates/model/Generated.java':
        'package model; public class Generated { public static int N = 1; }',
      'shared/settings.gradle': '',
      'shared/build.gradle': "apply plugin: 'java'; group = 'demo'",
      'shared/src/main/java/shared/Util.java':
        'package shared; public class Util { public static int N = 10; }',
      [`app/${FORMAT_SOURCE_PATH}`]: createFormatSource('model.Generated.N + shared.Util.N'),
    });
    assert.equal(runRecordsCommand(projectDirectory, `app/${FORMAT_SOURCE_PATH}`).value, '11');
    fs.writeFileSync(
      path.join(projectDirectory, 'model/templates/model/Generated.java'),
      'package model; public class Generated { public static int N = 2; }',
    );
    assert.equal(runRecordsCommand(projectDirectory, `app/${FORMAT_SOURCE_PATH}`).value, '12');
  });

  it('keeps the dependencies that resolve, and reports an unresolved Hadoop dependency', () => {
    const projectDirectory = createTempDirectory({
      'build.gradle.kts': `plugins { java }
        repositories { mavenCentral() }
        dependencies { implementation("${COMMONS_CODEC_COORDINATES}"); compileOnly("org.apache.hadoop:hadoop-client:2.6.0-absent") }`,
      [FORMAT_SOURCE_PATH]: createFormatSource(
        `${HADOOP_VERSION_EXPRESSION} + " " + ${CODEC_VERSION_EXPRESSION}`,
      ),
    });
    const { value, stderr } = runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH);
    assert.equal(value, '3.5.0 1.15');
    assert.match(stderr, /build-incomplete.*hadoop-client:2\.6\.0-absent[^]*hadoop-swapped.*3\.5\.0/);
  });

  it('reports the first error of a failed build', () => {
    const { value, stderr } = runRecordsCommand(
      createTempDirectory({ 'build.gradle': 'nonsense 1', [FORMAT_SOURCE_PATH]: createFormatSource('line') }),
      FORMAT_SOURCE_PATH,
    );
    assert.equal(value, 'one');
    assert.match(stderr, /build-incomplete.*Could not find method nonsense/);
    assert.doesNotMatch(stderr, /--stacktrace|BUILD FAILED/);
  });
});
