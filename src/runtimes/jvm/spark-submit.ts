import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { t } from '@vscode/l10n';
import which from 'which';
import { InputError } from '../../common/errors';
import type { Classpath } from './classpath/find-classpath';
import { expandWildcards } from './classpath/hadoop-jars';
import type { CompiledBridge } from './compile-bridge';
import { createLaunchJar, createSparkApplicationJar } from './jars';
import type { Jdk, JvmCommand } from './jdk';
import { getCachePath, getModificationTime, writeFileAtomically } from './tools';

export interface SparkInstallation {
  submitPath: string;
  jars: string[];
}

export function findSparkInstallation(): SparkInstallation {
  const { SPARK_HOME } = process.env;
  const submitPath = which.sync(SPARK_HOME ? path.join(SPARK_HOME, 'bin', 'spark-submit') : 'spark-submit', {
    nothrow: true,
  });
  const jars = submitPath
    ? expandWildcards([path.join(SPARK_HOME ?? path.join(fs.realpathSync(submitPath), '../..'), 'jars', '*')])
    : [];
  if (submitPath && jars.length > 0) return { submitPath, jars };
  throw new InputError(t('Spark was not found.'), {
    remedy: t('Set SPARK_HOME to the directory that contains bin/spark-submit and jars.'),
  });
}

/**
 * Copies `jars` to one directory and returns that directory, so that one glob matches every jar. Windows
 * limits a command line to 8,191 characters.
 */
function stageJars(jars: string[]): string {
  const directory = getCachePath('shipped', ...jars.map((jar) => `${jar} ${getModificationTime(jar)}`));
  for (const [index, jar] of jars.entries()) {
    const copyPath = path.join(directory, `${String(index).padStart(4, '0')}-${path.parse(jar).name}.jar`);
    if (!fs.existsSync(copyPath) && fs.existsSync(jar)) writeFileAtomically(copyPath, fs.readFileSync(jar));
  }
  return directory;
}

/**
 * Builds the command that runs the bridge as a Spark driver, in client mode so that its standard streams are
 * connected to this process.
 */
export function buildSparkCommand(
  { submitPath, master }: SparkInstallation & { master: string },
  jdk: Jdk,
  classpath: Classpath,
  jvmOptions: string[],
  { classDirectory, agentJar }: CompiledBridge,
): JvmCommand {
  const applicationJar = createSparkApplicationJar(classDirectory, agentJar);
  // Spark provides Hadoop and the logging libraries, and a second copy of these jars would conflict.
  const userJars = classpath.jars.filter(
    (jar) =>
      !/^(?:hadoop-(?:client|common|mapreduce|hdfs|yarn)|spark-|scala-|slf4j-|log4j)/.test(
        path.basename(jar),
      ),
  );
  const jarArguments =
    userJars.length > 0
      ? [
          '--conf',
          `spark.jars=${pathToFileURL(stageJars(userJars)).href}/*.jar`,
          '--driver-class-path',
          createLaunchJar(undefined, userJars),
        ]
      : [];
  const args = [
    '--master',
    master,
    '--deploy-mode',
    'client',
    '--name',
    'inputformat audit',
    '--class',
    'inputformat.bridge.spark.SparkDigestRunner',
    ...jarArguments,
    ...(jvmOptions.length > 0
      ? ['--driver-java-options', jvmOptions.map((option) => JSON.stringify(option)).join(' ')]
      : []),
    applicationJar,
  ];
  return { command: submitPath, args, env: { JAVA_HOME: jdk.home } };
}
