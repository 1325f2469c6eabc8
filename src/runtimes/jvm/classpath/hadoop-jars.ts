// Detects the Hadoop version on a class path, and finds installed Hadoop distributions.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import which from 'which';
import { splitClasspath } from '../../../platform/paths';
import { listPaths, runTool } from '../tools';

/** Matches Hadoop's core jars, but not its connectors or third-party jars such as `hadoop-lzo`. */
const HADOOP_JAR_NAME =
  /^hadoop-(?:(?:0\.[\d.]+-)?core|client|common|mapred|hdfs|yarn|auth|annotations)[\w-]*?-?(\d+\.\d[\w.-]*)?\.jar$/;
/** Matches versions before Hadoop 2.5, which added APIs that the bridge requires. */
const UNSUPPORTED_VERSION = /^(?:[01]\.|2\.[0-4]\.)/;
/** Hadoop up to 3.4.2 calls `Subject.getSubject`, which throws on Java 23 and later. */
const REQUIRES_JAVA_22_OR_EARLIER = /^(?:[0-2]\.|3\.[0-3]\.|3\.4\.[0-2](?!\d))/;
/** Hadoop 3.5 and later are compiled for Java 17. */
const REQUIRES_JAVA_17_OR_LATER = /^3\.[5-9]\./;
const REQUIRED_CLASS_FILES = ['mapred/SplitLocationInfo', 'conf/Configuration'].map(
  (name) => `org/apache/hadoop/${name}.class`,
);

export const isJar = (entry: string): boolean => /\.(?:jar|zip)$/i.test(entry);

/** Replaces each `directory/*` entry with the jars in that directory, as Java does. */
export function expandWildcards(entries: string[]): string[] {
  return entries.flatMap((entry) =>
    path.basename(entry) === '*'
      ? listPaths(path.dirname(entry)).filter((file) => /\.jar$/i.test(file))
      : entry,
  );
}

export const isHadoopJar = (jar: string): boolean => HADOOP_JAR_NAME.test(path.basename(jar));
export const getHadoopVersion = (jar: string): string | undefined =>
  HADOOP_JAR_NAME.exec(path.basename(jar))?.[1];

export const isUnsupportedHadoopJar = (jar: string): boolean =>
  /^hadoop-(?:0\.[\d.]+-)?core\b/.test(path.basename(jar)) ||
  UNSUPPORTED_VERSION.test(getHadoopVersion(jar) ?? '');

export const supportsJavaVersion = (version: string, javaMajor: number): boolean =>
  !(javaMajor >= 23 && REQUIRES_JAVA_22_OR_EARLIER.test(version)) &&
  !(javaMajor < 17 && REQUIRES_JAVA_17_OR_LATER.test(version));

/** Returns the remedy for a Hadoop version that cannot run on Java `javaMajor`. */
export const getJdkHint = (javaMajor: number): string =>
  javaMajor < 17
    ? t('To use this Hadoop version, set JAVA_HOME or inputformat.java.home to JDK 17 or later.')
    : t('To use this Hadoop version, set JAVA_HOME or inputformat.java.home to JDK 22 or earlier.');

/** Returns the Hadoop jars in `entries` that cannot run on Java `javaMajor`. */
export const findIncompatibleJars = (entries: string[], javaMajor: number): string[] =>
  entries.filter((entry) => !supportsJavaVersion(getHadoopVersion(entry) ?? '', javaMajor));

/**
 * Returns the `classFiles` that `jar` contains, by searching the ZIP central directory at the end of the
 * file. Jars smaller than `minJarBytes` are skipped.
 */
function findClassesInJar(jar: string, classFiles: string[], minJarBytes = 1): string[] {
  const size = fs.statSync(jar, { throwIfNoEntry: false })?.size ?? 0;
  if (size < minJarBytes) return [];
  const tailBytes = Buffer.alloc(Math.min(size, 8 * 2 ** 20));
  const fd = fs.openSync(jar, 'r');
  fs.readSync(fd, tailBytes, 0, tailBytes.length, size - tailBytes.length);
  fs.closeSync(fd);
  return classFiles.filter((name) => tailBytes.includes(name));
}

export function hasClass(entries: string[], className: string): boolean {
  const classFile = `${className.replaceAll('.', '/')}.class`;
  return entries.some((entry) =>
    isJar(entry)
      ? findClassesInJar(entry, [classFile]).length > 0
      : fs.existsSync(path.join(entry, classFile)),
  );
}

/**
 * Returns whether `entries` contain a Hadoop that the bridge supports and, if `javaMajor` is set, that runs
 * on that Java version.
 */
export function hasHadoop(entries: string[], javaMajor?: number): boolean {
  const incompatibleJars = javaMajor ? findIncompatibleJars(entries, javaMajor) : [];
  const jars = entries.filter(
    (entry) =>
      isJar(entry) &&
      !isUnsupportedHadoopJar(entry) &&
      !incompatibleJars.includes(entry) &&
      fs.existsSync(entry),
  );
  const hasModuleJar = (name: string): boolean =>
    jars.some((jar) => path.basename(jar).startsWith(`hadoop-${name}`));
  if (hasModuleJar('client-api')) return hasModuleJar('client-runtime');
  if (hasModuleJar('common') && hasModuleJar('mapreduce-client-core')) return true;
  return (
    new Set(jars.flatMap((jar) => findClassesInJar(jar, REQUIRED_CLASS_FILES, 2 ** 20))).size ===
    REQUIRED_CLASS_FILES.length
  );
}

/**
 * Returns the class path of an installed Hadoop, preferring one that runs on Java `javaMajor`, or an empty
 * array if none is installed.
 */
export async function findInstalledHadoop(javaMajor: number): Promise<string[]> {
  const { HADOOP_HOME, SPARK_HOME } = process.env;
  const hadoopExecutable = which.sync(HADOOP_HOME ? path.join(HADOOP_HOME, 'bin', 'hadoop') : 'hadoop', {
    nothrow: true,
  });
  const hadoopClasspath = hadoopExecutable
    ? (await runTool(hadoopExecutable, ['classpath'])).stdout.trim().split('\n').at(-1)!
    : '';
  const sparkEntries = SPARK_HOME ? [path.join(SPARK_HOME, 'jars', '*')] : [];
  const candidates = [splitClasspath(hadoopClasspath), sparkEntries]
    .map(expandWildcards)
    .filter((entries) => hasHadoop(entries));
  return candidates.find((entries) => hasHadoop(entries, javaMajor)) ?? candidates.at(0) ?? [];
}
