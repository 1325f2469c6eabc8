// Explains why a Mapper did not run, or was stopped.
import { t } from '@vscode/l10n';
import type { Failure } from '../../common/failure';
import { formatCount } from '../../common/formatting/sizes';
import { createCompileError, MAX_OUTPUT_MB, READER_HEAP_MB } from '../process/reader-errors';

type MapperBridgeFailure = Failure & { code?: string };

const OUTPUT_TYPE_MISMATCH = /^java\.io\.IOException: (?:Type mismatch in \w+ from map|wrong \w+ class)/;
const ILLEGAL_PARTITION = /^java\.io\.IOException: Illegal partition for /;
const MISSING_CONSTRUCTOR = /NoSuchMethodException: \S+\.<init>\(\)/;
const INPUT_TYPE_MISMATCH = /^java\.lang\.ClassCastException: (?:class )?org\.apache\.hadoop\.io\./;

function describeMapperLoadFailure({ code, message }: MapperBridgeFailure): Partial<Failure> | undefined {
  switch (code) {
    case 'no-mapper':
      return {
        message: t('The class {0} is not on the class path.', message),
        remedy: t(
          'Specify the fully qualified class name and its jar or class directory, or specify its .java file.',
        ),
      };
    case 'not-a-mapper':
      return {
        message: t('{0} is not a concrete Mapper, and does not contain one.', message),
        remedy: t("Specify the Mapper's class name or its .java file."),
      };
    case 'several-mappers':
      return {
        message: t('The file contains several Mappers: {0}.', message),
        remedy: t('Specify one Mapper by its class name, or on the command line as FILE.java#NAME.'),
      };
    case 'inner-mapper':
      return {
        message: t('{0} is a non-static inner class, which a task cannot instantiate.', message),
        remedy: t('Declare the Mapper class static.'),
      };
    case 'mapred-mapper':
    case 'mapreduce-mapper': {
      const [mapperApi, formatApi] =
        code === 'mapred-mapper' ? ['mapred', 'mapreduce'] : ['mapreduce', 'mapred'];
      return {
        message: t(
          'The Mapper {0} uses the {1} API, but the format uses the {2} API.',
          message,
          mapperApi,
          formatApi,
        ),
        remedy: t('Choose a format and a Mapper that use the same API (mapred or mapreduce).'),
      };
    }
    case 'unsortable':
      return {
        message: t('The job has reducers, and its map output key, {0}, cannot be sorted.', message),
        remedy: t('Make the key class implement WritableComparable, or set a sort comparator.'),
        hadoop: 'ClassCastException',
      };
    case 'unserializable':
      return {
        message: t('The job has reducers, and Hadoop cannot serialize its map output class {0}.', message),
        remedy: t('Emit a Writable, or add a serialization to io.serializations.'),
        hadoop: 'NullPointerException',
      };
    case 'invalid-sort-property':
      return {
        message: t('The map task fails because {0} is out of range for the sort buffer.', message),
        remedy: t(
          'Set mapreduce.task.io.sort.mb to at most 2047, and mapreduce.map.sort.spill.percent to at most 1.',
        ),
        hadoop: 'IOException',
      };
    case 'map-output-codec':
      return {
        message: t(
          'The map task fails because the codec class specified by {0} is not on the class path.',
          message,
        ),
        remedy: t("Add the codec's jar, or set mapreduce.map.output.compress=false for the preview."),
        hadoop: 'IllegalArgumentException',
      };
    case 'sort-comparator':
      return {
        message: t('The map task fails when it sorts its output: {0}', message),
        remedy: t(
          'Fix the sort comparator, or readFields or compareTo of the key. A WritableComparator that compares objects must call super(KeyClass.class, true).',
        ),
      };
    case 'cache-file':
      return {
        message: t('A distributed cache file cannot be localized for the task. {0}', message),
        remedy: t("Check the cache file's URI, or specify a local copy."),
      };
    default:
      return undefined;
  }
}

function describeStoppedMapper(
  { code, message }: MapperBridgeFailure,
  timeoutMs: number,
): Partial<Failure> | undefined {
  const remedy = t('Check for an infinite loop.');
  switch (code) {
    case 'stalled':
      return {
        message: t('The Mapper timed out after {0} s without progress.', timeoutMs / 1000),
        remedy: t('Check for an infinite loop, or increase the timeout.'),
      };
    case 'pair-limit':
      return {
        message: t(
          'The Mapper emitted {0} key-value pairs without consuming a record, and was terminated.',
          formatCount(Number(message)),
        ),
        remedy,
      };
    case 'output-limit':
      return {
        message: t(
          'The Mapper was terminated because its console output exceeded {0} MiB before it consumed another record.',
          MAX_OUTPUT_MB,
        ),
        remedy,
      };
    case 'out-of-memory':
      return {
        message: t('The Mapper ran out of memory; the limit is {0} MiB.', READER_HEAP_MB),
        remedy: t('Check for a buffer or collection that grows without bound.'),
      };
    case 'exited':
      return { message: t('The Mapper called System.exit.'), remedy: t('Throw an exception instead.') };
    default:
      return undefined;
  }
}

/**
 * Rewords a compile failure: a job's sources are compiled together, so the error may be in the reader or in
 * the Mapper.
 */
export function withJobCompileMessage(failure: Failure): Failure {
  const message = failure.message.replace(
    createCompileError([]).message,
    t("The job's code failed to compile."),
  );
  return { ...failure, message };
}

/** `environmentHint` is the remedy for a failure that is not specific to Mappers, such as a missing jar. */
export function describeMapperFailure(
  bridgeFailure: MapperBridgeFailure,
  timeoutMs: number,
  environmentHint?: string,
): Partial<Failure> | undefined {
  if (!bridgeFailure.inMapper) return describeMapperLoadFailure(bridgeFailure);
  if (bridgeFailure.code)
    return describeStoppedMapper(bridgeFailure, timeoutMs) ?? describeMapperLoadFailure(bridgeFailure);
  if (OUTPUT_TYPE_MISMATCH.test(bridgeFailure.message))
    return {
      remedy: t("Emit the job's declared output classes, or declare the classes that the Mapper emits."),
    };
  if (ILLEGAL_PARTITION.test(bridgeFailure.message))
    return {
      remedy: t(
        'Make the Partitioner return a number from 0 to the number of reducers minus 1. A hash code can be negative.',
      ),
    };
  if (MISSING_CONSTRUCTOR.test(bridgeFailure.message))
    return {
      remedy: t('Add a no-argument constructor to the class, and declare the class static if it is nested.'),
    };
  if (bridgeFailure.record === 0 && INPUT_TYPE_MISMATCH.test(bridgeFailure.message))
    return { remedy: t("Check that the Mapper's input classes match the format's key and value classes.") };
  if (environmentHint) return { remedy: environmentHint };
  if (bridgeFailure.inMapper === 'map') return { remedy: t('Make the Mapper handle or skip this record.') };
  const requiredKeys = Object.entries(bridgeFailure.unsetKeys ?? {}).flatMap(([key, isRequired]) =>
    isRequired ? key : [],
  );
  return {
    remedy:
      requiredKeys.length > 0
        ? t(
            'The Mapper read configuration keys that are not set: {0}. Set the keys that it requires.',
            requiredKeys.join(', '),
          )
        : t('Fix the Mapper, or the configuration that it reads.'),
  };
}
