import { t } from '@vscode/l10n';
import { createMixedClassesError, createStructureTooLargeError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { INPUT_DIR_RECURSIVE } from '../../engine/conf/keys';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { MAX_ELEMENTS, MAX_EXPORTED_NESTING_DEPTH } from '../../engine/validation/limits';
import {
  createCompileError,
  createEndlessReaderError,
  createExitError,
  createOutOfMemoryError,
  createOutputLimitError,
  createTimeoutError,
} from '../process/reader-errors';
import type { ResolvedClasspath } from './classpath/find-classpath';
import { isCompiledLanguage } from './compiled-format';
import { describeMapperFailure } from './mapper-failures';
import { describeS3aFailure } from './s3a/failures';

/** The failure that FailureFactory.java sends. */
type BridgeFailure = Failure & {
  code?: string;
  classes?: [string[], string[]];
  /** The classes of the exception and of its causes. */
  causes?: string[];
};

const getMissingJarHint = (): string =>
  t(
    'A jar is missing. Add it to the build, or add its path or group:name:version to --classpath or inputformat.java.classpath.',
  );

const getBuiltinFormatHint = (message: string): string =>
  /is a directory|Path is not a file/i.test(message)
    ? t('Set {0} to true.', INPUT_DIR_RECURSIVE)
    : t('The file may be corrupt. If it is not, check that the format and its configuration match the file.');

function isJarMissing({ code, message, causes = [] }: BridgeFailure): boolean {
  return (
    code === 'missing-package' ||
    causes.some((name) => /ClassNotFoundException|UnsupportedFileSystemException/.test(name)) ||
    /No suitable driver|No FileSystem for scheme/.test(message)
  );
}

/**
 * Returns the remedy for a failure that is caused by the environment, such as the JDK, the class path or the
 * network, and not by the reader.
 */
function getEnvironmentHint(bridgeFailure: BridgeFailure): string | undefined {
  const { message, causes = [] } = bridgeFailure;
  const hasCause = (pattern: RegExp): boolean => causes.some((name) => pattern.test(name));
  if (message.includes('getSubject'))
    return t('This JDK requires Hadoop 3.4.3 or later. Upgrade Hadoop, or use JDK 22 or earlier.');
  if (
    hasCause(/UnsatisfiedLinkError/) ||
    /native[\w -]* (?:library |libraries )?(?:is |are )?not (?:available|loaded)|winutils/i.test(message)
  )
    return t(
      'A native library is missing. Add its directory to the JVM option -Djava.library.path, or use a built-in format, which needs no native library.',
    );
  if (message.includes('PKIX path'))
    return t(
      "Add the server's CA certificate to a trust store, and set the JVM option -Djavax.net.ssl.trustStore to its path.",
    );
  if (hasCause(/UnsupportedClassVersionError/))
    return t(
      'A class was compiled for a later Java version. Set JAVA_HOME or inputformat.java.home to a newer JDK.',
    );
  if (hasCause(/InaccessibleObjectException/) || message.includes('does not export'))
    return t(
      'Open the inaccessible package with the JVM option --add-opens, in --jvm-option or inputformat.java.options.',
    );
  if (isJarMissing(bridgeFailure)) return getMissingJarHint();
  if (hasCause(/\.(?:NoSuch(?:Method|Field)|IncompatibleClassChange|AbstractMethod|Verify)Error$/))
    return t(
      'A class was compiled against another version of a library. Add that version to the class path, or recompile the class.',
    );
  if (message.includes('No input paths specified'))
    return t('Specify an input file, directory or glob pattern.');
  if (hasCause(/InvalidInputException/))
    return t('Check the spelling of the input path; paths are case-sensitive.');
  if (hasCause(/AccessControlException|AccessDeniedException/))
    return t('Request read permission, or authenticate as another user or with a delegation token.');
  return hasCause(/^java\.net\.(?:Connect|UnknownHost|NoRouteToHost)Exception/)
    ? t('Check that the server is reachable, or increase the timeout.')
    : undefined;
}

function getSandboxFailureDetails({ causes = [] }: BridgeFailure): Partial<Failure> | undefined {
  const exceptionClass = causes.find((name) => name.startsWith('inputformat.sandbox.DeniedException'));
  if (!exceptionClass) return undefined;
  return {
    remedy: exceptionClass.endsWith('SizeLimitException')
      ? t(
          'Preview a smaller input, or increase the limit with --sandbox-limit or inputformat.sandbox.sizeLimit.',
        )
      : t(
          'The write sandbox cannot redirect this operation. Remove the operation from the code for the preview.',
        ),
    action: 'allowWrites',
  };
}

function getMissingClassHint(format: string): string {
  const artifact = findBuiltinFormat(format)?.registration.library?.artifact;
  if (artifact)
    return t(
      'Add {0} to the class path, or read a local, s3:// or webhdfs:// path with the built-in engine.',
      artifact,
    );
  return isCompiledLanguage(format)
    ? t('Build the project, or add its classes to the class path.')
    : t('Specify the fully qualified class name and its jar or class directory, or specify its .java file.');
}

function describeReaderFailure(
  bridgeFailure: BridgeFailure,
  timeoutMs: number,
  format: string,
): Partial<Failure> {
  const { code, message, classes } = bridgeFailure;
  switch (code) {
    case 'stalled':
      return toFailure(createTimeoutError(timeoutMs));
    case 'server-timeout':
      return {
        message: t('The Hadoop client timed out after {0} s without data from the server.', timeoutMs / 1000),
        remedy: t('Check that the server is reachable, or increase the timeout.'),
      };
    case 'endless':
      return toFailure(createEndlessReaderError(Number(message)));
    case 'split-not-writable':
      return {
        message: t('The split class {0} cannot be serialized, so Hadoop cannot send it to a task.', message),
        remedy: t('Make the split class implement Writable, with a no-argument constructor.'),
      };
    case 'exited':
      return toFailure(createExitError('System.exit'));
    case 'output-limit':
      return toFailure(createOutputLimitError());
    case 'out-of-memory':
      return toFailure(createOutOfMemoryError());
    case 'compile':
      return toFailure(createCompileError([]));
    case 'missing-class':
      return {
        ...toFailure(createCompileError([])),
        remedy: t('Fix the source. If the build generates the missing class, build the project once.'),
      };
    case 'unmappable':
      return {
        message: t(
          "{0} contains bytes that are invalid in the compiler's source encoding, so its string literals would be corrupted.",
          message,
        ),
        remedy: t(
          "Declare the file's encoding in the build, for example in project.build.sourceEncoding, or save the file as UTF-8.",
        ),
      };
    case 'missing-package':
      return { ...toFailure(createCompileError([])), remedy: getMissingJarHint() };
    case 'mixed-classes':
      return toFailure(createMixedClassesError(...classes!));
    case 'structure-too-large':
      return toFailure(createStructureTooLargeError(MAX_ELEMENTS, MAX_EXPORTED_NESTING_DEPTH));
    case 'no-class':
      return {
        message: t('The class {0} is not on the class path.', message),
        remedy: getMissingClassHint(format),
      };
    case 'not-a-format':
      return {
        message: t('{0} is not a concrete InputFormat, and does not contain one.', message),
        remedy: t('Specify the InputFormat class, not its RecordReader.'),
      };
    case 'invalid-xml-property':
      return {
        message: t(
          'Job submission fails: the property {0} contains the character {1}, which is not valid in job.xml.',
          bridgeFailure.key ?? '',
          message,
        ),
        remedy: t(
          "Store the value in an encoded form, and set the decoded value within the task, as in a subclass's createRecordReader.",
        ),
        hadoop: 'RuntimeException',
      };
    case 'bad-token':
      return {
        message: t('Hadoop cannot decode the delegation token for {0}.', message),
        remedy: t('Provide the complete urlString from the GETDELEGATIONTOKEN response.'),
        action: 'setToken',
      };
    default:
      return {
        remedy:
          getEnvironmentHint(bridgeFailure) ?? (findBuiltinFormat(format) && getBuiltinFormatHint(message)),
      };
  }
}

export function translateBridgeFailure(
  bridgeFailure: BridgeFailure,
  timeoutMs: number,
  format: string,
  { findings, log }: ResolvedClasspath,
): Failure {
  const { code, classes: _classes, causes: _causes, ...failure } = bridgeFailure;
  const explanation =
    getSandboxFailureDetails(bridgeFailure) ??
    describeS3aFailure(bridgeFailure) ??
    describeMapperFailure(bridgeFailure, timeoutMs, getEnvironmentHint(bridgeFailure)) ??
    describeReaderFailure(bridgeFailure, timeoutMs, format);
  // Without a plan, no findings are displayed, so the class path findings that may explain the failure are
  // appended to its message.
  const isClasspathFailure =
    code === 'compile' || code === 'missing-class' || code === 'no-class' || isJarMissing(bridgeFailure);
  const message = [
    explanation.message ?? failure.message,
    ...(isClasspathFailure ? findings.map((finding) => finding.message) : []),
  ].join('\n');
  return {
    ...explanation,
    ...failure,
    message,
    trace: failure.trace ?? (isClasspathFailure ? log : undefined),
  };
}
