import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Job, RuntimeOptions } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { toRelativePath } from '../../common/formatting/paths';
import { isSourceFile } from '../../engine/registry/configured-format';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { createTemporaryDirectory, type TemporaryDirectory } from '../../platform/cleanup';
import { toForwardSlashes } from '../../platform/paths';
import { type OwnedProcess, startProcess } from '../../platform/process';
import type { RuntimeHooks } from '../contract/hooks';
import type { LaunchedProcess } from '../process/channel';
import type { RuntimeSpecificFields } from '../process/frames';
import type { ProcessLauncher } from '../process/launcher';
import { createMissingSourceError, READER_HEAP_MB } from '../process/reader-errors';
import { createAgentEnvironment } from './agent';
import {
  type Classpath,
  findClasspath,
  type ResolvedClasspath,
  getProjectDirectory,
} from './classpath/find-classpath';
import { compileBridge, type CompiledBridge } from './compile-bridge';
import { findFormatClassName, isCompiledLanguage } from './compiled-format';
import { getJobCredentials } from './credentials';
import { translateBridgeFailure } from './failures';
import { copyToAsciiPaths, createLaunchJar } from './jars';
import { findJdk, type Jdk, type JvmCommand } from './jdk';
import { findMapredEquivalent } from './mapper-checks';
import { withJobCompileMessage } from './mapper-failures';
import { diagnoseS3aFailure } from './s3a/failures';
import { createS3aJob, type S3aJob } from './s3a/configuration';
import { buildSparkCommand, findSparkInstallation } from './spark-submit';
import { createTaskDirectory, needsTaskDirectory } from './task-directory';
import { getModificationTime } from './tools';

const READY_LINE = 'inputformat-bridge ready\n';

/**
 * Loggers that are limited to errors, so that their output does not obscure the reader's output.
 * log4j.properties has the same list.
 */
const SUPPRESSED_LOGGERS = ['org.apache.hadoop', 'software.amazon', 'com.amazonaws'];

/**
 * The JDK packages that Hadoop opens for its tasks, and the packages that Hive's formats access by
 * reflection.
 */
const OPENED_PACKAGES = [
  ...[
    'io',
    'lang',
    'lang.reflect',
    'math',
    'net',
    'nio',
    'text',
    'util',
    'util.concurrent',
    'util.concurrent.atomic',
    'util.regex',
    'util.zip',
  ].map((name) => `java.base/java.${name}`),
  ...['nio.ch', 'security.util', 'security.x509'].map((name) => `java.base/sun.${name}`),
];
const LOMBOK_OPENED_PACKAGES = [
  'code',
  'comp',
  'file',
  'jvm',
  'main',
  'model',
  'parser',
  'processing',
  'tree',
  'util',
].map((name) => `jdk.compiler/com.sun.tools.javac.${name}`);

function buildBridgeCommand(
  jdk: Jdk,
  { jars }: Classpath,
  { debug, jvmOptions = [] }: RuntimeOptions,
  { classDirectory, agentJar }: CompiledBridge,
): JvmCommand {
  const openedPackages = [
    ...OPENED_PACKAGES,
    ...(jars.some((jar) => path.basename(jar).startsWith('lombok')) ? LOMBOK_OPENED_PACKAGES : []),
  ];
  const flags = [
    `-Xmx${READER_HEAP_MB}m`,
    ...(jvmOptions.some((option) => /^-XX:\+Use\w+GC$/.test(option)) ? [] : ['-XX:+UseSerialGC']),
    // A killed JVM would leave its performance data file in the temporary directory.
    '-XX:-UsePerfData',
    // Otherwise the JVM omits the stack trace of a frequently thrown exception.
    '-XX:-OmitStackTraceInFastThrow',
    ...SUPPRESSED_LOGGERS.map((name) => `-Dorg.slf4j.simpleLogger.log.${name}=error`),
    '-Daws.java.v1.disableDeprecationAnnouncement=true',
    '-Dorg.slf4j.simpleLogger.showThreadName=false',
    ...(jdk.majorVersion >= 9 ? openedPackages.map((name) => `--add-opens=${name}=ALL-UNNAMED`) : []),
    ...(jdk.majorVersion >= 22 ? ['--enable-native-access=ALL-UNNAMED'] : []),
    // Hadoop's libraries use `sun.misc.Unsafe`, and the JVM's warning would be mistaken for the reader's
    // output.
    ...(jdk.majorVersion >= 23 ? ['--sun-misc-unsafe-memory-access=allow'] : []),
    ...(debug ? ['-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0'] : []),
  ];
  const {
    jars: [launchJar, asciiAgentJar],
    cleanUp,
  } = copyToAsciiPaths([createLaunchJar(classDirectory, jars), agentJar]);
  const args = [
    ...flags,
    `-javaagent:${asciiAgentJar}`,
    ...jvmOptions.map((option) => option.replace(/^(--[\w-]+)\s+/, '$1=')),
    '-cp',
    launchJar,
    'inputformat.bridge.Bridge',
  ];
  return { command: jdk.getToolPath('java'), args, cleanUp };
}

/**
 * Waits for the bridge to print `READY_LINE`. Until then, standard output contains the JVM's warnings and the
 * debugger's port.
 */
function waitForBridgeReady(
  { child, kill }: OwnedProcess,
  { onDebuggable }: RuntimeHooks,
): Promise<LaunchedProcess> {
  return new Promise((resolve, reject) => {
    let [stdoutText, stderrTail] = ['', ''];
    const onStderrData = (chunk: Buffer): void => {
      stderrTail = (stderrTail + chunk.toString()).slice(-2000);
    };
    const onStdoutData = (chunk: Buffer): void => {
      stdoutText += chunk.toString();
      const port = /dt_socket at address: (\d+)\r?\n$/.exec(stdoutText)?.[1];
      if (port) onDebuggable?.({ type: 'debuggable', kind: 'java', port: Number(port) });
      if (!stdoutText.endsWith(READY_LINE)) return;
      child.stdout!.off('data', onStdoutData).pause();
      resolve({ child, kill, responseStream: child.stdout! });
    };
    const onStartFailure = (cause?: unknown): void => {
      const outputLines = `${stdoutText}\n${stderrTail}\n${cause instanceof Error ? cause.message : ''}`
        .split('\n')
        .filter((line) => line.trim() && !/^\s+at /.test(line));
      reject(
        new InputError([t('The JVM failed to start.'), ...outputLines.slice(-6)].join('\n'), {
          remedy: t('Check the JDK, the JVM options and the class path.'),
          ...(stderrTail.includes('The write sandbox cannot be installed') && { action: 'allowWrites' }),
        }),
      );
    };
    child.stdout!.on('data', onStdoutData);
    child.stderr!.on('data', onStderrData);
    child.once('error', onStartFailure).once('close', onStartFailure);
  });
}

function resolveClassOrSource(format: string): string {
  return isCompiledLanguage(format)
    ? findFormatClassName(format)
    : (findBuiltinFormat(format)?.className ?? format);
}

/**
 * If `driver` is set, the JVM intercepts job submission, and its sandbox directory is retained after the JVM
 * exits.
 */
export async function createJvmLauncher(
  job: Job,
  runtimeOptions: RuntimeOptions,
  hooks: RuntimeHooks,
  driver?: { sandboxDirectory: string },
): Promise<ProcessLauncher> {
  if (isSourceFile(job.format) && !fs.existsSync(job.format)) throw createMissingSourceError(job.format);
  const jdk = await findJdk(runtimeOptions.javaHome, getProjectDirectory(job, runtimeOptions));
  const spark =
    runtimeOptions.sparkMaster === undefined
      ? undefined
      : { master: runtimeOptions.sparkMaster, ...findSparkInstallation() };
  const resolveClasspath = (): Promise<ResolvedClasspath> =>
    findClasspath(job, runtimeOptions, jdk, hooks, spark?.jars);
  let resolvedClasspath = await resolveClasspath();
  const computeFingerprint = (): string => resolvedClasspath.watchedFiles.map(getModificationTime).join();
  let lastFingerprint = computeFingerprint();
  let s3aJob: S3aJob | undefined;
  let taskDirectory: TemporaryDirectory | undefined;
  let hasMapper = job.mapper !== undefined;
  const projectDirectory = runtimeOptions.projectDir ?? process.cwd();
  return {
    isIncompatibleWith: (currentJob) => needsTaskDirectory(currentJob) !== (taskDirectory !== undefined),
    isStale: () => computeFingerprint() !== lastFingerprint,
    translateJob: (currentJob) => ({ ...currentJob, format: resolveClassOrSource(currentJob.format) }),
    async getRuntimeSpecificFields(currentJob): Promise<RuntimeSpecificFields> {
      hasMapper = Boolean(currentJob.mapper);
      s3aJob = await createS3aJob(currentJob, resolvedClasspath.classpath.directories, runtimeOptions);
      return {
        credentials: { ...getJobCredentials(currentJob, runtimeOptions.webhdfs), s3a: s3aJob?.conf },
        mapredFormat: findMapredEquivalent(currentJob.format),
        directories: taskDirectory && {
          task: taskDirectory.path,
          project: toForwardSlashes(projectDirectory),
        },
        classpath: {
          ...resolvedClasspath.classpath,
          jars: [...resolvedClasspath.classpath.jars, ...(spark?.jars ?? [])],
        },
      };
    },
    completePlan: (plan) => ({
      ...plan,
      findings: resolvedClasspath.findings,
      buildFiles: resolvedClasspath.watchedFiles.filter(
        (file) => !file.endsWith('.jar') && fs.existsSync(file),
      ),
    }),
    translateFailure: (failure) => {
      const explainedFailure = translateBridgeFailure(
        failure,
        1000 * runtimeOptions.timeoutSeconds,
        job.format,
        resolvedClasspath,
      );
      if (runtimeOptions.driverLayer?.isInputChanged && failure.message.includes('InvalidInputException')) {
        const remedy = t(
          "The driver has deleted, moved or failed to create this input in the write sandbox. Without the sandbox, the driver would apply these changes to your files. Check the driver's arguments and its listed file operations.",
        );
        return { ...explainedFailure, remedy };
      }
      return hasMapper ? withJobCompileMessage(explainedFailure) : explainedFailure;
    },
    formatPath: (file) =>
      taskDirectory ? toRelativePath(file, `${toForwardSlashes(taskDirectory.path)}/`) : file,
    diagnoseStoreFailure: async (failure) => s3aJob && diagnoseS3aFailure(failure, s3aJob),
    async launch(currentJob = job): Promise<LaunchedProcess> {
      if (computeFingerprint() !== lastFingerprint) resolvedClasspath = await resolveClasspath();
      lastFingerprint = computeFingerprint();
      const bridge = await compileBridge(
        jdk,
        spark?.jars ?? resolvedClasspath.classpath.jars,
        spark !== undefined,
      );
      const { command, args, env, cleanUp } = spark
        ? buildSparkCommand(spark, jdk, resolvedClasspath.classpath, runtimeOptions.jvmOptions ?? [], bridge)
        : buildBridgeCommand(jdk, resolvedClasspath.classpath, runtimeOptions, bridge);
      const sandbox = driver ? undefined : createTemporaryDirectory();
      const agentEnvironment = createAgentEnvironment(runtimeOptions, {
        agentJar: bridge.agentJar,
        directory: driver?.sandboxDirectory ?? sandbox!.path,
        isDriver: driver !== undefined,
      });
      // Under the C locale, Java cannot open a file whose name is not ASCII.
      const locale =
        process.platform === 'linux' && !/utf-?8/i.test(process.env.LC_ALL || process.env.LANG || '')
          ? { LC_ALL: 'C.UTF-8' }
          : {};
      const workingDirectory = needsTaskDirectory(currentJob)
        ? createTaskDirectory(projectDirectory)
        : undefined;
      taskDirectory = workingDirectory;
      const jvmProcess = startProcess(command, args, {
        stdio: 'pipe',
        cwd: workingDirectory?.path ?? runtimeOptions.projectDir,
        env: { ...process.env, ...locale, ...env, ...agentEnvironment },
      });
      jvmProcess.child.once('close', () => {
        workingDirectory?.remove();
        sandbox?.remove();
        cleanUp?.();
      });
      return waitForBridgeReady(jvmProcess, hooks);
    },
  };
}
