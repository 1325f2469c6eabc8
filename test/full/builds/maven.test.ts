import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { createJobForPaths, getValues, readAllRecords, runCli, withRuntime } from '../../support/jobs';
import { createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';
import {
  COMMONS_CODEC_COORDINATES,
  INPUT_FILE,
  createDependencyXml,
  FORMAT_SOURCE_PATH,
  createFormatSource,
  HADOOP_COORDINATES,
  LOMBOK_COORDINATES,
  requireJava8,
  createParentXml,
  createPom,
  runRecordsCommand,
  HADOOP_VERSION_EXPRESSION,
} from './projects';

const replaceInFile = (file: string, from: string, to: string) =>
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
const HEX_EXPRESSION = 'org.apache.commons.codec.binary.Hex.encodeHexString(line.getBytes())';

describe('Maven projects', function () {
  this.timeout(600_000);
  before(async function () {
    await requireHadoop(this);
    skipUnlessAvailable(this, findProgram('mvn'), 'Maven');
  });

  it('leaves the project unchanged while resolving its class path, or lists the write that Maven performed', () => {
    const files = {
      'pom.xml': createPom('plain', HADOOP_COORDINATES),
      [FORMAT_SOURCE_PATH]: createFormatSource('line'),
    };
    const projectWithoutResource = createTempDirectory(files);
    assert.doesNotMatch(runRecordsCommand(projectWithoutResource, FORMAT_SOURCE_PATH).stderr, /performed/);
    assert.deepEqual(fs.readdirSync(projectWithoutResource).sort(), ['pom.xml', 'src']);

    const projectWithResource = createTempDirectory({ ...files, 'src/main/resources/app.properties': 'a=1' });
    assert.match(
      runRecordsCommand(projectWithResource, FORMAT_SOURCE_PATH).stderr,
      /^performed by the build tool: create target$/m,
    );
  });

  it('runs an unbuilt multi-module project, and picks up changes to a sibling module and the parent POM', async () => {
    const parentXml = createParentXml('demo:base:1', '<relativePath>../../base</relativePath>');
    const projectDirectory = createTempDirectory({
      'pom.xml': createPom(
        'all',
        [],
        '<packaging>pom</packaging><modules><module>base</module><module>jobs/app</module><module>libs/model</module></modules>',
      ),
      'base/pom.xml': createPom(
        'base',
        [...HADOOP_COORDINATES, COMMONS_CODEC_COORDINATES],
        '<packaging>pom</packaging><properties><project.build.sourceEncoding>GBK</project.build.sourceEncoding></properties>',
      ),
      'libs/model/pom.xml': createPom('model', [`${LOMBOK_COORDINATES}:provided`], parentXml),
      'libs/model/src/main/java/model/Bean.java':
        'package model; @lombok.Value public class Bean { String name; Part part = new Part(1); }',
      'libs/model/src/main/java/model/Part.java':
        'package model; @lombok.Value public class Part { int size; }',
      'libs/model/src/main/java/model/Named.java': Buffer.from(
        'package model; public class Named { public static String NAME = "\xbb\xaa\xce\xaa"; }',
        'latin1',
      ),
      'libs/model/src/main/resources/marker.txt': '!',
      'jobs/app/pom.xml': createPom('app', ['demo:model:1'], parentXml),
      [`jobs/app/${FORMAT_SOURCE_PATH}`]:
        createFormatSource(`new model.Bean(line).getPart().getSize() + " " + Class.forName("model.Named").getField("NAME").get(null)
        + (char) getClass().getResourceAsStream("/marker.txt").read()
        + org.apache.commons.codec.Charsets.class.getPackage().getImplementationVersion()`),
    });
    const job = createJobForPaths(
      projectDirectory,
      [INPUT_FILE],
      path.join(projectDirectory, 'jobs/app', FORMAT_SOURCE_PATH),
    );
    await withRuntime(job, async (runtime) => {
      const reloadAndRead = async () => {
        await runtime.planJob(job, { reload: true });
        const result = await readAllRecords(runtime, job);
        return [result.failure?.message, ...getValues(result), ...result.findings].filter(Boolean);
      };
      assert.deepEqual(await reloadAndRead(), ['1 华为!1.15']);
      const beanSourcePath = path.join(projectDirectory, 'libs/model/src/main/java/model/Bean.java');
      assert.ok((await runtime.planJob(job)).plan.sources.includes(beanSourcePath));
      replaceInFile(beanSourcePath, 'Part(1)', 'Part(2)');
      assert.deepEqual(await reloadAndRead(), ['2 华为!1.15']);
      replaceInFile(path.join(projectDirectory, 'base/pom.xml'), '1.15', '1.16.0');
      assert.deepEqual(await reloadAndRead(), ['2 华为!1.16.0']);
    });
    const firstRun = runRecordsCommand(projectDirectory, 'app.Format');
    assert.equal(firstRun.value, '2 华为!1.16.0');
    assert.equal(
      runRecordsCommand(projectDirectory, 'app.Format').stderr,
      '',
      'The second run invoked Maven instead of using the cached class path.',
    );
  });

  it('regenerates sources, filters resources, and adds the test resources for a reader in src/test', () => {
    const buildXml = `<properties><placeholder>filtered</placeholder></properties><build>
      <resources><resource><directory>src/main/resources</directory><filtering>true</filtering></resource></resources>
      <plugins><plugin><groupId>org.codehaus.mojo</groupId><artifactId>templating-maven-plugin</artifactId><version>3.1.0</version>
      <executions><execution><goals><goal>filter-sources</goal></goals></execution></executions></plugin></plugins></build>`;
    const createResourceExpression = (name: string) =>
      `new java.util.Scanner(getClass().getResourceAsStream("/${name}")).next()`;
    const [source, template] = [
      FORMAT_SOURCE_PATH.replace('main', 'test'),
      'src/main/java-templates/app/Generated.java',
    ];
    const projectDirectory = createTempDirectory({
      'pom.xml': createPom('app', HADOOP_COORDINATES, buildXml),
      [template]: 'package app; class Generated { static String NAME = "first"; }',
      'src/main/resources/main.txt': '${placeholder}',
      'src/test/resources/test.txt': 'test',
      [source]: createFormatSource(
        `Generated.NAME + " " + ${createResourceExpression('main.txt')} + " " + ${createResourceExpression('test.txt')}`,
      ),
    });
    assert.equal(runRecordsCommand(projectDirectory, source).value, 'first filtered test');
    replaceInFile(path.join(projectDirectory, template), 'first', 'second');
    assert.equal(runRecordsCommand(projectDirectory, source).value, 'second filtered test');
    fs.rmSync(path.join(projectDirectory, 'target'), { recursive: true });
    assert.equal(runRecordsCommand(projectDirectory, source).value, 'second filtered test');
  });

  it('uses the declared Hadoop 2.7 although jdk.tools and a repository are unavailable, and reports the unresolved dependencies', function () {
    const unreachableRepositoryXml =
      '<repositories><repository><id>unreachable</id><url>https://127.0.0.1:1/</url></repository></repositories>';
    const jdkToolsDependency = createDependencyXml(
      'jdk.tools:jdk.tools:1.8:system',
      '<systemPath>${java.home}/../lib/tools.jar</systemPath>',
    );
    const projectDirectory = createTempDirectory({
      'pom.xml': createPom(
        'app',
        [
          'org.apache.hadoop:hadoop-client:2.7.7',
          jdkToolsDependency,
          'demo:absent:1',
          COMMONS_CODEC_COORDINATES,
        ],
        unreachableRepositoryXml,
      ),
      [FORMAT_SOURCE_PATH]: createFormatSource(`${HADOOP_VERSION_EXPRESSION} + " " + ${HEX_EXPRESSION}`),
    });
    const latestJdkResult = runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH);
    assert.equal(latestJdkResult.value, '3.5.0 6f6e65');
    assert.match(latestJdkResult.stderr, /build-incomplete\]: .*(demo:absent|jdk\.tools)/);
    assert.match(latestJdkResult.stderr, /hadoop-swapped\]: Hadoop 2\.7\.7 cannot run on Java/);
    const { value, stderr } = runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH, [], requireJava8(this));
    assert.equal(value, '2.7.7 6f6e65');
    assert.match(stderr, /warning\[build-incomplete\]: .*(demo:absent|jdk\.tools)/);
    assert.doesNotMatch(stderr, /hadoop-swapped|Help 1|re-run|␛/i);
  });

  it('replaces Hadoop 0.20 with a supported version, and reports a finding', () => {
    const projectDirectory = createTempDirectory({
      'pom.xml': createPom('app', [
        COMMONS_CODEC_COORDINATES,
        createDependencyXml(
          'org.apache.hadoop:hadoop-core:0.20.2',
          '<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>',
        ),
      ]),
      [FORMAT_SOURCE_PATH]: createFormatSource(`${HADOOP_VERSION_EXPRESSION} + " " + ${HEX_EXPRESSION}`),
    });
    const { value, stderr } = runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH);
    assert.equal(value, '3.5.0 6f6e65');
    assert.match(stderr, /warning\[hadoop-swapped\]: Hadoop 0\.20\.2 is not supported.*Hadoop 3\.5\.0/);
  });

  it('compiles the sources directly when the POM is invalid, and attributes a missing package to the failed build', () => {
    const files = {
      'pom.xml': createPom('app', ['demo:unversioned']),
      'other/src/main/java/other/Util.java': 'package other; public class Util { public static int N = 7; }',
    };
    const { value, stderr } = runRecordsCommand(
      createTempDirectory({ ...files, [FORMAT_SOURCE_PATH]: createFormatSource('other.Util.N') }),
      FORMAT_SOURCE_PATH,
    );
    assert.equal(value, '7');
    assert.match(
      stderr,
      /build-incomplete.*'dependencies.dependency.version' for demo:unversioned:jar is missing[^]*hadoop-swapped.*3\.5\.0/,
    );
    const missingImportResult = runRecordsCommand(
      createTempDirectory({
        ...files,
        [FORMAT_SOURCE_PATH]: createFormatSource('1', 'import absent.MissingClass;'),
      }),
      FORMAT_SOURCE_PATH,
      ['--verbose'],
    );
    assert.match(
      missingImportResult.stderr,
      /failed to compile[^]*demo:unversioned[^]*remedy: A jar is missing[^]*\[Help 1\]/,
    );
  });

  it('builds a Scala format with Maven, rebuilds it after a change, and reports the first compile error', () => {
    const plugin = `<build><plugins><plugin><groupId>net.alchim31.maven</groupId><artifactId>scala-maven-plugin</artifactId><version>4.10.0</version>
      <configuration><recompileMode>all</recompileMode></configuration>
      <executions><execution><goals><goal>compile</goal></goals></execution></executions></plugin></plugins></build>`;
    const source = 'src/main/scala/Formats.scala';
    const projectDirectory = createTempDirectory({
      'pom.xml': createPom('app', [...HADOOP_COORDINATES, 'org.scala-lang:scala-library:2.13.18'], plugin),
      [source]: `package demo
        package app
        import org.apache.hadoop.io._
        import org.apache.hadoop.mapreduce._
        import org.apache.hadoop.mapreduce.lib.input._
        class Reader extends LineRecordReader { override def getCurrentValue = new Text(super.getCurrentValue.toString * 2) }
        class RepeatingFormat extends TextInputFormat { override def createRecordReader(s: InputSplit, c: TaskAttemptContext) = new Reader }`,
    });
    assert.equal(runRecordsCommand(projectDirectory, source).value, 'oneone');
    replaceInFile(path.join(projectDirectory, source), '* 2', '* 3');
    assert.equal(runRecordsCommand(projectDirectory, source).value, 'oneoneone');
    replaceInFile(path.join(projectDirectory, source), '* 3', '* absent');
    assert.match(
      runRecordsCommand(projectDirectory, source).stderr,
      /classes-stale.*Formats\.scala:6: .*not found: value absent/,
    );
  });

  it("reads Hive's RCFile from Maven coordinates in --classpath, without a project", () => {
    const writerExpression = `new Object() { String write() throws Exception {
      org.apache.hadoop.conf.Configuration conf = new org.apache.hadoop.conf.Configuration();
      RCFileOutputFormat.setColumnNumber(conf, 1);
      RCFile.Writer writer = new RCFile.Writer(org.apache.hadoop.fs.FileSystem.getLocal(conf), conf, new org.apache.hadoop.fs.Path("table.rc"));
      BytesRefArrayWritable row = new BytesRefArrayWritable(1);
      row.set(0, new BytesRefWritable(line.getBytes()));
      writer.append(row);
      writer.close();
      // This call accesses private fields of java.net.URI by reflection.
      return org.apache.hadoop.hive.common.StringInternUtils.internUriStringsInPath(new org.apache.hadoop.fs.Path("/a")).toString();
    } }.write()`;
    const projectDirectory = createTempDirectory({
      [FORMAT_SOURCE_PATH]: createFormatSource(
        writerExpression,
        'import org.apache.hadoop.hive.ql.io.*; import org.apache.hadoop.hive.serde2.columnar.*;',
      ),
    });
    const classpathArgs = [
      '--classpath',
      'org.apache.hive:hive-exec:4.2.0,org.apache.hadoop:hadoop-client:3.5.0',
    ];
    assert.equal(
      runRecordsCommand(projectDirectory, FORMAT_SOURCE_PATH, [...classpathArgs, '--allow-writes']).value,
      '/a',
    );
    const countResult = runCli(
      [
        'count',
        'table.rc',
        '--json',
        '--format',
        'org.apache.hadoop.hive.ql.io.RCFileInputFormat',
        ...classpathArgs,
      ],
      { cwd: projectDirectory },
    );
    assert.deepEqual(
      [countResult.status, countResult.parseJsonLines().reduce((sum, split) => sum + split.records, 0)],
      [0, 1],
      countResult.stderr,
    );
  });

  it('reports Maven coordinates that cannot be downloaded', () => {
    const { status, stderr } = runRecordsCommand(
      createTempDirectory({ [FORMAT_SOURCE_PATH]: createFormatSource('1') }),
      FORMAT_SOURCE_PATH,
      ['--classpath', 'demo:absent:1'],
    );
    assert.deepEqual([status, /demo:absent:1 could not be downloaded/.test(stderr)], [2, true], stderr);
  });
});
