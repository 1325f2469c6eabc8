import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fetchJars } from '../../../src/runtimes/jvm/classpath/maven-central';
import { checkLocalOperations, createSeeds } from '../../jvm/sandbox/random-operations';
import { type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { createTempDirectory } from '../../support/tools';
import {
  FORMAT_SOURCE_PATH,
  createFormatSource,
  requireJava8,
  runRecordsCommand,
  HADOOP_VERSION_EXPRESSION,
} from './projects';

const evaluateInFormat = (expression: string, args: string[] = [], env: NodeJS.ProcessEnv = {}) =>
  runRecordsCommand(
    createTempDirectory({ [FORMAT_SOURCE_PATH]: createFormatSource(expression) }),
    FORMAT_SOURCE_PATH,
    args,
    env,
  );
const createClasspathArgs = (jars: string[]) => ['--classpath', jars.join(path.delimiter)];

describe('JVM runtime on the latest JDK', () => {
  let incompatibleHadoopJars: string[];
  before(async function () {
    await requireHadoop(this);
    incompatibleHadoopJars = await fetchJars([
      ['org.apache.hadoop:hadoop-client-api:3.4.2'],
      ['org.apache.hadoop:hadoop-client-runtime:3.4.2'],
    ]);
  });

  it("suppresses the JVM's warnings about sun.misc.Unsafe and native access", () => {
    const expression = `new Object() { String call() throws Exception {
      java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      ((sun.misc.Unsafe) field.get(null)).arrayBaseOffset(byte[].class);
      return org.xerial.snappy.Snappy.uncompressString(org.xerial.snappy.Snappy.compress(line));
    } }.call()`;
    const { value: recordValue, stderr } = evaluateInFormat(expression);
    assert.deepEqual([recordValue, stderr], ['one', '']);
  });

  it('replaces an incompatible Hadoop version, and reports a finding', () => {
    const { value, stderr } = evaluateInFormat(
      HADOOP_VERSION_EXPRESSION,
      createClasspathArgs(incompatibleHadoopJars),
    );
    assert.equal(value, '3.5.0');
    assert.match(stderr, /hadoop-swapped.*3\.4\.2 cannot run on Java \d+.*using Hadoop 3\.5\.0/);
  });

  it('replaces an incompatible Hadoop in HADOOP_HOME, and keeps its site configuration', () => {
    const hadoopHome = createTempDirectory({
      'etc/core-site.xml':
        '<configuration><property><name>test.marker</name><value>site</value></property></configuration>',
    });
    const classpath = [path.join(hadoopHome, 'etc'), ...incompatibleHadoopJars].join(path.delimiter);
    fs.mkdirSync(path.join(hadoopHome, 'bin'));
    fs.writeFileSync(path.join(hadoopHome, 'bin/hadoop'), `#!/bin/sh\necho '${classpath}'\n`, {
      mode: 0o755,
    });
    const { value, stderr } = evaluateInFormat(
      `${HADOOP_VERSION_EXPRESSION} + context.getConfiguration().get("test.marker")`,
      [],
      {
        HADOOP_HOME: hadoopHome,
      },
    );
    assert.equal(value, '3.5.0site');
    assert.match(stderr, /hadoop-swapped.*3\.4\.2 cannot run/);
  });

  it('does not download a replacement Hadoop without --fetch-hadoop', () => {
    const { status, stderr } = evaluateInFormat(
      HADOOP_VERSION_EXPRESSION,
      createClasspathArgs(incompatibleHadoopJars),
      {
        INPUTFORMAT_CACHE: createTempDirectory(),
      },
    );
    assert.equal(status, 2);
    assert.match(stderr, /3\.4\.2 cannot run on Java \d+[^]*JDK 22 or earlier[^]*--fetch-hadoop/);
  });
});

describe('JVM runtime on Java 8', () => {
  let hadoop: HadoopToolchain;
  let java8Environment: NodeJS.ProcessEnv;
  before(async function () {
    hadoop = await requireHadoop(this);
    java8Environment = requireJava8(this);
  });

  it('compiles the bridge, and runs it on the last Hadoop version that supports Java 8', () => {
    const { value, stderr } = evaluateInFormat(
      HADOOP_VERSION_EXPRESSION,
      ['--fetch-hadoop'],
      java8Environment,
    );
    assert.equal(value, '3.4.3');
    assert.doesNotMatch(stderr, /warning/i);
  });

  it('returns the same results in the write sandbox as on the real file system', () => {
    checkLocalOperations(createSeeds(20), ['--fetch-hadoop'], java8Environment);
  });

  it('replaces a Hadoop version that requires a later JDK, and reports a finding', () => {
    const { value, stderr } = evaluateInFormat(
      HADOOP_VERSION_EXPRESSION,
      ['--fetch-hadoop', ...createClasspathArgs(hadoop.jars)],
      java8Environment,
    );
    assert.equal(value, '3.4.3');
    assert.match(stderr, /hadoop-swapped.*3\.5\.0 cannot run on Java 8; using Hadoop 3\.4\.3/);
  });
});
