// Explains why a driver submitted no job.
import { t } from '@vscode/l10n';
import type { RuntimeOptions } from '../../../common/data/job';
import type { Failure } from '../../../common/failure';
import type { ProcessLauncher } from '../../process/launcher';
import { MAX_OUTPUT_MB, READER_HEAP_MB } from '../../process/reader-errors';

/** The factor by which Bridge.java multiplies the timeout for a request that includes compilation. */
const BRIDGE_TIMEOUT_FACTOR = 5;
const MAX_OUTPUT_CHARACTERS = 20_000;
const MAX_QUOTED_LINES = 20;

type DriverBridgeFailure = Failure & { code?: string };

/** Retains the last `MAX_OUTPUT_CHARACTERS` of `output`, since the end is the most relevant part. */
export const truncateOutput = (output: string): string =>
  output.length > MAX_OUTPUT_CHARACTERS ? `…${output.slice(-MAX_OUTPUT_CHARACTERS)}` : output;

const getArgumentsHint = (): string => t("Check the driver's arguments.");

/** Returns a driver's `message` and `remedy`, to replace the RecordReader wording of `readerFailure`. */
function describeDriverFailure(
  { code, message }: DriverBridgeFailure,
  readerFailure: Failure,
  { timeoutSeconds }: RuntimeOptions,
): Partial<Failure> {
  switch (code) {
    case 'returned':
      return { message: t('The driver returned without submitting a job.'), remedy: getArgumentsHint() };
    case 'exited':
      return {
        message: t('The driver called System.exit without submitting a job.'),
        remedy: getArgumentsHint(),
      };
    case 'process-crashed':
      return {
        message: [
          t("The driver's JVM exited before a job was submitted."),
          ...message.split('\n').slice(1),
        ].join('\n'),
        remedy: t("Correct the driver's code or its arguments."),
      };
    case 'stalled':
      return {
        message: t(
          'The driver timed out after {0} s without submitting a job.',
          BRIDGE_TIMEOUT_FACTOR * timeoutSeconds,
        ),
      };
    case 'output-limit':
      return {
        message: t('The driver was terminated because its console output exceeded {0} MiB.', MAX_OUTPUT_MB),
      };
    case 'out-of-memory':
      return { message: t('The driver ran out of memory; the limit is {0} MiB.', READER_HEAP_MB) };
    case 'compile':
    case 'missing-class':
    case 'missing-package':
      return {
        message: [t('The driver failed to compile.'), ...readerFailure.message.split('\n').slice(1)].join(
          '\n',
        ),
      };
    case 'no-main':
      return {
        message: t('{0} has no main method, and is not a Tool.', message),
        remedy: t('Specify the class that configures and submits the job.'),
      };
    case undefined:
      return {
        message: t('The driver failed before it submitted a job: {0}', readerFailure.message),
        remedy: message.includes('IndexOutOfBounds')
          ? getArgumentsHint()
          : (readerFailure.remedy ?? t("Correct the driver's code or its arguments.")),
      };
    default:
      return {};
  }
}

export function translateDriverFailure(
  failure: Failure | undefined,
  output: string | undefined,
  launcher: ProcessLauncher,
  runtimeOptions: RuntimeOptions,
): Failure {
  const bridgeFailure: DriverBridgeFailure = failure ?? { message: '', code: 'returned' };
  const readerFailure = launcher.translateFailure!(bridgeFailure);
  const { unsetKeys: _unset, ...combinedFailure } = {
    ...readerFailure,
    ...describeDriverFailure(bridgeFailure, readerFailure, runtimeOptions),
  };
  // The kind `stopped` applies only to readers, so it is cleared for a driver.
  const driverFailure =
    combinedFailure.kind === 'stopped' ? { ...combinedFailure, kind: undefined } : combinedFailure;
  const lines = output?.trimEnd().split(/\r?\n/).slice(-MAX_QUOTED_LINES) ?? [];
  if (!lines.some(Boolean)) return driverFailure;
  return {
    ...driverFailure,
    message: [driverFailure.message, t('Driver output:'), ...lines.map((line) => `  ${line}`)].join('\n'),
  };
}
