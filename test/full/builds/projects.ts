// Helpers that generate test projects for Maven and Gradle.
import fs from 'node:fs';
import path from 'node:path';
import { runCli } from '../../support/jobs';
import { CACHE, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

export const HADOOP_COORDINATES = ['api', 'runtime'].map(
  (name) => `org.apache.hadoop:hadoop-client-${name}:3.5.0`,
);
export const LOMBOK_COORDINATES = 'org.projectlombok:lombok:1.18.48';
export const COMMONS_CODEC_COORDINATES = 'commons-codec:commons-codec:1.15';
export const INPUT_FILE = path.join(createTempDirectory({ data: 'one\n' }), 'data');

/**
 * Returns the Java source of an InputFormat whose record value is the result of `expression`. The expression
 * can read the current line from the variable `line`.
 */
export const createFormatSource = (expression: string, imports = '') => `package app;
${imports}
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
public class Format extends TextInputFormat {
  public RecordReader<LongWritable, Text> createRecordReader(InputSplit split, TaskAttemptContext context) {
    return new LineRecordReader() {
      public Text getCurrentValue() {
        String line = super.getCurrentValue().toString();
        try {
          return new Text(String.valueOf(${expression}));
        } catch (Exception exception) {
          throw exception instanceof RuntimeException ? (RuntimeException) exception : new RuntimeException(exception);
        }
      }
    };
  }
}`;
export const HADOOP_VERSION_EXPRESSION = 'org.apache.hadoop.util.VersionInfo.getVersion()';
export const FORMAT_SOURCE_PATH = 'src/main/java/app/Format.java';

const createCoordinatesXml = (coordinates: string) =>
  coordinates
    .split(':')
    .map((text, index) => {
      const name = ['groupId', 'artifactId', 'version', 'scope'][index];
      return `<${name}>${text}</${name}>`;
    })
    .join('');

export const createDependencyXml = (coordinates: string, extraXml = '') =>
  `<dependency>${createCoordinatesXml(coordinates)}${extraXml}</dependency>`;
export const createParentXml = (coordinates: string, extraXml = '') =>
  `<parent>${createCoordinatesXml(coordinates)}${extraXml}</parent>`;
export const createPom = (artifactId: string, dependencies: string[], extraXml = '') =>
  `<project><modelVersion>4.0.0</modelVersion>${createCoordinatesXml(`demo:${artifactId}:1`)}${extraXml}
  <dependencies>${dependencies.map((coordinatesOrXml) => (coordinatesOrXml.startsWith('<') ? coordinatesOrXml : createDependencyXml(coordinatesOrXml))).join('')}</dependencies></project>`;

/**
 * Returns the environment variables that select the JDK in `JAVA8_HOME`, or by default the JDK 8 that .ci/run
 * installs. Skips the test if that JDK is missing.
 */
export function requireJava8(context: Mocha.Context) {
  const JAVA_HOME = process.env.JAVA8_HOME ?? path.join(CACHE, 'java-8');
  skipUnlessAvailable(context, fs.existsSync(JAVA_HOME), 'a JDK 8 in JAVA8_HOME');
  return { JAVA_HOME };
}

export function runRecordsCommand(
  projectDirectory: string,
  format: string,
  args: string[] = [],
  env: NodeJS.ProcessEnv = {},
) {
  const PATH = process.env.PATH + path.delimiter + path.dirname(findProgram('gradle') ?? '');
  const result = runCli(['records', INPUT_FILE, '--format', format, ...args], {
    cwd: projectDirectory,
    env: { HADOOP_HOME: '', SPARK_HOME: '', PATH, ...env },
  });
  // If no record was printed, `value` contains stderr, so that a failed assertion shows the error.
  return { ...result, value: result.stdout.replace(/^0\t|\n$/g, '') || result.stderr };
}
