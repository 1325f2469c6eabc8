// Findings about DataFrames.
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { FileSample } from '../../common/data/inspection';
import { findCommonDirectory, getBaseName, toRelativePath } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import { IGNORE_SINK_LOG, MAX_PARTITION_BYTES, OPEN_COST, OPTION_PREFIX } from '../../engine/conf/spark-keys';
import { describeFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import { ReaderOptions } from '../../engine/spark/settings';
import { createFileScope } from './affected-scope';
import { type FindingContext, getSampleLocation } from './context';

/** Reader options that the preview implements, but that are not among a format's declared options. */
const UNDECLARED_MODELLED_OPTIONS = ['ignoreinvalidpartitionpaths'];
/**
 * Matches the options that control field parsing and value conversion. These options affect neither the
 * partitions nor the displayed lines.
 */
const FIELD_OPTION_PATTERN =
  /^(?:sep|delimiter|quote|escape|escapequotes|chartoescapequoteescaping|inferschema|enforceschema|prefer(?:date|sdecimal)|ignore(?:leading|trailing)whitespace|(?:null|nan|empty)value|(?:positive|negative)inf|(?:date|time|timestamp|timestampntz)format|timezone|locale|maxcolumns|maxcharspercolumn|columnnameofcorruptrecord|samplingratio|unescapedquotehandling|primitivesasstring|allow\w+|dropfieldifallnull|infertimestamp|enabledatetimeparsingfallback|singlevariantcolumn|(?:datetime|int96)rebasemode|compression)$/;

const getSourceName = ({ job }: FindingContext): string => job.format.slice(OPTION_PREFIX.length);
const isLineParsingSource = (context: FindingContext): boolean =>
  ['csv', 'json'].includes(getSourceName(context));

function* findUnmodelledOptions(context: FindingContext): Generator<Finding, void, void> {
  const options = new ReaderOptions(context.conf);
  const modelledOptions = new Set([
    ...describeFormat(context.builtinFormat!).options.map(({ key }) =>
      key.toLowerCase().slice(OPTION_PREFIX.length),
    ),
    ...UNDECLARED_MODELLED_OPTIONS,
    ...(isLineParsingSource(context) ? ['charset'] : []),
  ]);
  const unmodelledOptions = options.names.filter((name) => !modelledOptions.has(name.toLowerCase()));
  const fieldOptions = unmodelledOptions.filter((name) => FIELD_OPTION_PATTERN.test(name.toLowerCase()));
  if (fieldOptions.length > 0) {
    const message = t(
      'The preview ignores these options: {0}. They affect only field parsing, and do not change the partitions.',
      fieldOptions.join(', '),
    );
    yield { id: 'option-not-modelled', severity: 'note', message };
  }
  for (const name of unmodelledOptions.filter((optionName) => !fieldOptions.includes(optionName))) {
    yield {
      id: 'option-not-modelled',
      severity: 'warning',
      message: t(
        'The preview ignores the option {0} for {1}. If Spark supports this option, a job may read different files or rows.',
        name,
        context.job.format,
      ),
      fix: { label: t('Remove option'), conf: { [options.getKey(name)]: null } },
    };
  }
}

function* findExcludedFiles({ plan }: FindingContext): Generator<Finding, void, void> {
  const messageFormatters = {
    nested: (...args: string[]): string =>
      t(
        'Spark silently skips files in subdirectories that are not partitions, such as {1}. Skipped files: {0}.',
        ...args,
      ),
    unpartitioned: (...args: string[]): string =>
      t(
        'Spark silently skips files outside the partition directories, such as {1}. Skipped files: {0}.',
        ...args,
      ),
  };
  for (const [cause, formatMessage] of Object.entries(messageFormatters)) {
    const skippedFiles = plan.skippedFiles.filter(({ reason }) => reason === cause);
    if (skippedFiles.length === 0) continue;
    const root = findCommonDirectory([
      skippedFiles[0].path,
      ...plan.files.slice(0, 1).map(({ path }) => path),
    ]);
    yield {
      id: 'input-left-out',
      severity: 'warning',
      message: `${formatMessage(formatCount(skippedFiles.length), toRelativePath(skippedFiles[0].path, root))} ${t('Set recursiveFileLookup to read all files; this disables partition discovery.')}`,
      fix: { label: t('Include skipped files'), conf: { [`${OPTION_PREFIX}recursiveFileLookup`]: 'true' } },
    };
  }
}

function* findUncommittedFiles({ plan }: FindingContext): Generator<Finding, void, void> {
  const skippedFiles = plan.skippedFiles.filter(({ reason }) => reason === 'uncommitted');
  if (skippedFiles.length === 0) return;
  const message = t(
    'Spark reads only the files whose full paths are listed in _spark_metadata, and skips other files such as {1}. Skipped files: {0}.',
    formatCount(skippedFiles.length),
    getBaseName(skippedFiles[0].path),
  );
  const fix = { label: t('Include skipped files'), conf: { [IGNORE_SINK_LOG]: 'true' } };
  yield { id: 'input-left-out', severity: 'warning', message, fix };
}

function* checkNegativeSize({ job, conf, plan }: FindingContext): Generator<Finding, void, void> {
  const key = [MAX_PARTITION_BYTES, OPEN_COST].find((candidateKey) =>
    conf.getRaw(candidateKey)?.includes('-'),
  );
  if (!key || (getPlanner(plan).explainPlan(plan, job.conf).splitSize ?? 0) >= 0) return;
  yield {
    id: 'input-left-out',
    severity: 'warning',
    message: t('{0} is negative, so Spark silently skips every splittable file.', key),
    fix: { label: t('Remove property'), conf: { [key]: null } },
  };
}

/**
 * Returns the offset of a second top-level JSON value, or -1. Within a single value, a comma would separate
 * adjacent objects or arrays.
 */
const findSecondJsonValue = ({ content }: FileSample): number =>
  content.toString('latin1').search(/(?<=[}\]][ \t\r]{0,9}\n\s{0,9})[{[]/);

/**
 * Returns whether the file is known to contain a single JSON value. If the sample is truncated, only an array
 * is assumed to be a single value.
 */
const isSingleJsonValue = (sample: FileSample): boolean =>
  findSecondJsonValue(sample) < 0 &&
  (sample.isComplete || sample.content.toString('utf8', 0, 64).trimStart().startsWith('['));

function* findDroppedJsonValues(context: FindingContext): Generator<Finding, void, void> {
  const options = new ReaderOptions(context.conf);
  if (getSourceName(context) !== 'json' || !options.getBoolean('multiLine')) return;
  const multiValueSamples = context.samples.filter((sample) => findSecondJsonValue(sample) >= 0);
  if (multiValueSamples.length === 0) return;
  yield {
    id: 'data-dropped',
    severity: 'warning',
    message: t(
      'The file contains multiple top-level JSON values. With multiLine enabled, Spark reads only the first value and silently discards the remaining values.',
    ),
    ...createFileScope(
      multiValueSamples.map((sample) => getSampleLocation(sample, findSecondJsonValue(sample))),
      context.samples.length === context.plan.files.length,
    ),
  };
}

export function* getDataFrameFindings(context: FindingContext): Generator<Finding, void, void> {
  if (context.family.name !== 'spark') return;
  yield* findUnmodelledOptions(context);
  yield* findExcludedFiles(context);
  yield* findUncommittedFiles(context);
  yield* checkNegativeSize(context);
  yield* findDroppedJsonValues(context);
  if (!isLineParsingSource(context)) return;
  const message = new ReaderOptions(context.conf).getBoolean('multiLine')
    ? t(
        "Each record is an entire file, as passed to Spark's parser. The preview does not parse its rows or fields.",
      )
    : t("Each record is one line, as passed to Spark's parser. The preview does not parse its fields.");
  yield { id: 'fields-not-parsed', severity: 'note', message };
}

/**
 * Adapts a content finding to a DataFrame's reader options. Returns an empty list if the options resolve the
 * finding.
 */
export function adaptFindingToDataFrame(context: FindingContext, finding: Finding): Finding[] {
  if (context.family.name !== 'spark') return [finding];
  const options = new ReaderOptions(context.conf);
  const hasExplicitCharset =
    isLineParsingSource(context) && (options.get('encoding') ?? options.get('charset')) !== undefined;
  if (finding.id === 'not-utf8' && hasExplicitCharset) return [];
  const readsEntireFiles = options.getBoolean(isLineParsingSource(context) ? 'multiLine' : 'wholetext');
  const hasCustomRecordBoundaries = readsEntireFiles || options.get('lineSep') !== undefined;
  if (finding.id === 'utf16' && hasExplicitCharset && hasCustomRecordBoundaries) return [];
  if (hasCustomRecordBoundaries && ['multiline-record', 'lone-cr', 'hive-row-cut'].includes(finding.id))
    return [];
  if (finding.id !== 'multiline-record') return [finding];
  if (!isLineParsingSource(context)) return [finding];
  if (getSourceName(context) === 'json' && !context.samples.every(isSingleJsonValue)) {
    const advice = t(
      'Write one JSON value per line, for example with jq -c, because with multiLine enabled Spark reads only the first value of each file.',
    );
    return [{ ...finding, message: `${finding.message} ${advice}` }];
  }
  const fix = { label: t('Use "{0}"', 'multiLine'), conf: { [options.getKey('multiLine')]: 'true' } };
  return [
    {
      ...finding,
      message: `${finding.message} ${t('Enable the multiLine option to let a Spark record span several lines.')}`,
      fix,
    },
  ];
}
