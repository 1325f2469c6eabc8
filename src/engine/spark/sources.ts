// Spark's DataFrame sources. A source is not a Hadoop class, but is modeled as an InputFormat because a
// source also lists, splits and reads files.
import { t } from '@vscode/l10n';
import type { FormatOption } from '../../common/data/job';
import type { SchemaColumn } from '../../common/data/table';
import { InputError } from '../../common/errors';
import { isSplittableName } from '../codecs/registry';
import type { Configuration } from '../conf/configuration';
import { OPTION_PREFIX } from '../conf/spark-keys';
import { AVRO_FILE_FORMAT, loadAvroDecoder } from '../formats/avro/file-format';
import { CombineFileRecordReader } from '../formats/combine';
import type { FileFormatDescriptor } from '../formats/file-format';
import { FileInputFormat } from '../formats/file-input-format';
import { loadOrcDecoder, ORC_FILE_FORMAT } from '../formats/orc/file-format';
import { loadParquetDecoder, PARQUET_FILE_FORMAT } from '../formats/parquet/file-format';
import { type FormatRegistration, getLineOptions } from '../formats/registration';
import { LINE_FILE_FORMAT } from '../formats/text/file-format';
import type { FileStatus } from '../fs/file-system';
import type { Path } from '../fs/path';
import type { JobContext, TaskAttemptContext } from '../mapreduce/context';
import type { BuiltinRecordReader, RecordReader } from '../mapreduce/input-format';
import type { InputSplit } from '../mapreduce/split';
import type { Planner } from '../planners/planner';
import type { RowRecordReader } from '../rows/row-record-reader';
import { SPARK_FAMILY } from './family';
import { DIRECTORY_FILE_SOURCE } from './file-index';
import type { FileSource } from './file-source';
import { getLineRules, type SparkLineSourceName } from './line-options';
import { SparkLineReader, SingleRecordFileReader } from './line-readers';
import { type PartitionColumn, formatPartitionValueJson } from './partition-values';
import { dataFramePlanner } from './planner';
import { ReaderOptions } from './settings';

/** A data source configured with a job's options. The options are validated when the source is created. */
interface DataFrameSource {
  isSplitable(path: Path): boolean;
  createReader(partitionValues: PartitionColumn[]): BuiltinRecordReader<unknown, unknown>;
}

class DataFrameFormat extends FileInputFormat<unknown, unknown> {
  private readonly sources = new WeakMap<Configuration, DataFrameSource>();

  constructor(
    private readonly createSource: (conf: Configuration) => DataFrameSource,
    private readonly fileSource: FileSource,
  ) {
    super();
  }

  private getSource(job: JobContext): DataFrameSource {
    const conf = job.getConfiguration();
    const source = this.sources.get(conf) ?? this.createSource(conf);
    this.sources.set(conf, source);
    return source;
  }

  override getPlanner(): Planner {
    return dataFramePlanner;
  }

  override listStatus(job: JobContext): FileStatus[] {
    // Spark rejects an invalid option even if there are no input files.
    this.getSource(job);
    return this.fileSource.listFiles(job);
  }

  override isSplitable(job: JobContext, path: Path): boolean {
    return this.getSource(job).isSplitable(path);
  }

  createRecordReader(_split: InputSplit, context: TaskAttemptContext): RecordReader<unknown, unknown> {
    const source = this.getSource(context);
    return new CombineFileRecordReader({
      createRecordReader: (part) =>
        source.createReader(
          this.fileSource.getPartitionValues(part.getPath().toString(), context.getConfiguration()),
        ),
    });
  }
}

function createDataFrameFormat(
  source: string,
  content: FileFormatDescriptor,
  description: Pick<FormatRegistration, 'getSummary' | 'getOptions'>,
  createSource: (conf: Configuration) => DataFrameSource,
): FormatRegistration {
  const createFormat = (): DataFrameFormat => new DataFrameFormat(createSource, DIRECTORY_FILE_SOURCE);
  return {
    name: OPTION_PREFIX + source,
    family: SPARK_FAMILY,
    planner: dataFramePlanner,
    fileFormat: content,
    createFormat,
    ...description,
  };
}

const createOption = (
  name: string,
  label: string,
  type: FormatOption['type'],
  isAdvanced?: true,
): FormatOption => ({
  key: OPTION_PREFIX + name,
  label,
  type,
  isAdvanced,
});

function createLineSourceFormat(
  source: SparkLineSourceName,
  getSummary: () => string,
  getSourceOptions: () => FormatOption[],
): FormatRegistration {
  const getAllOptions = (): FormatOption[] => [
    ...getSourceOptions(),
    createOption('lineSep', t('Line separator'), 'bytes'),
    createOption('encoding', t('Encoding'), 'text', true),
    ...getLineOptions(),
  ];
  return createDataFrameFormat(
    source,
    LINE_FILE_FORMAT,
    { getSummary, getOptions: getAllOptions },
    (conf) => {
      const rules = getLineRules(source, conf);
      return {
        isSplitable: (path) => !rules.isSingleRecord && isSplittableName(path),
        createReader: (values) =>
          rules.isSingleRecord
            ? new SingleRecordFileReader(values, rules.decode)
            : new SparkLineReader(values, rules),
      };
    },
  );
}

/**
 * Throws for a partition column that has only nulls. Spark adds partition columns to the ORC schema, which
 * has no null type.
 */
function checkOrcTypes(columns: SchemaColumn[]): void {
  const voidColumn = columns.find(({ type }) => type === 'void');
  if (voidColumn)
    throw new InputError(
      t(
        "The partition column {0} contains only nulls, which Spark's ORC reader does not support.",
        voidColumn.name,
      ),
      { remedy: t('Read the partition directory directly, or specify a schema in Spark.') },
    );
}

function createRowSourceFormat(
  source: string,
  content: FileFormatDescriptor,
  description: Pick<FormatRegistration, 'getSummary' | 'getOptions'>,
  createReader: (options: ReaderOptions) => RowRecordReader,
): FormatRegistration {
  return createDataFrameFormat(source, content, description, (conf) => {
    const options = new ReaderOptions(conf);
    return {
      isSplitable: () => true,
      createReader(values) {
        const reader = createReader(options);

        if (source === 'orc') checkOrcTypes(values);
        reader.addColumns(
          values.map(({ name, type, value }) => ({ name, type, json: formatPartitionValueJson(value) })),
        );
        return reader;
      },
    };
  });
}

const createMultiLineOption = (): FormatOption => createOption('multiLine', t('Multi-line'), 'boolean');

export const DATA_FRAME_FORMATS: FormatRegistration[] = [
  createLineSourceFormat(
    'text',
    () => t('Lines, as a DataFrame'),
    () => [createOption('wholetext', t('One record per file'), 'boolean')],
  ),
  createLineSourceFormat(
    'csv',
    () => t("The lines passed to Spark's CSV parser"),
    () => [
      createOption('header', t('Header'), 'boolean'),
      createMultiLineOption(),
      createOption('comment', t('Comment'), 'bytes'),
    ],
  ),
  createLineSourceFormat(
    'json',
    () => t("The lines passed to Spark's JSON parser"),
    () => [createMultiLineOption()],
  ),
  createRowSourceFormat(
    'parquet',
    PARQUET_FILE_FORMAT,
    { getSummary: () => t('Parquet rows'), getOptions: () => [] },
    () => loadParquetDecoder().createParquetReader(),
  ),
  createRowSourceFormat(
    'orc',
    ORC_FILE_FORMAT,
    { getSummary: () => t('ORC rows'), getOptions: () => [] },
    () => loadOrcDecoder().createOrcReader(),
  ),
  createRowSourceFormat(
    'avro',
    AVRO_FILE_FORMAT,
    {
      getSummary: () => t('Avro records'),
      getOptions: () => [createOption('avroSchema', t('Reader schema'), 'text', true)],
    },
    (options) => new (loadAvroDecoder().AvroRecordReader)(options.getKey('avroSchema'), 'spark'),
  ),
];
