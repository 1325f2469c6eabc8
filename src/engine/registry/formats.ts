import type { HadoopApi, Conf, FormatInfo, JobOptions } from '../../common/data/job';
import { COLUMNS_KEY, withCurrentKeys } from '../conf/keys';
import { avroRegistration } from '../formats/avro/registration';
import { type FormatFamily, HADOOP_FAMILY } from '../formats/family';
import type { FileFormatDescriptor } from '../formats/file-format';
import { orcRegistration } from '../formats/orc/registration';
import { parquetRegistration } from '../formats/parquet/registration';
import type { FormatRegistration } from '../formats/registration';
import { sequenceFileAsBinaryRegistration } from '../formats/sequence/as-binary';
import { sequenceFileAsTextRegistration } from '../formats/sequence/as-text';
import { sequenceFileFilterRegistration } from '../formats/sequence/filter';
import {
  combineSequenceFileRegistration,
  sequenceFileRegistration,
} from '../formats/sequence/sequence-file-input-format';
import { fixedLengthRegistration } from '../formats/text/fixed-length';
import { keyValueTextRegistration } from '../formats/text/key-value-text';
import { nLineRegistration } from '../formats/text/n-line';
import { combineTextRegistration, textRegistration } from '../formats/text/text-input-format';
import { DATA_FRAME_FORMATS } from '../spark/sources';

const REGISTRATIONS = [
  textRegistration,
  keyValueTextRegistration,
  nLineRegistration,
  sequenceFileRegistration,
  avroRegistration,
  parquetRegistration,
  orcRegistration,
  fixedLengthRegistration,
  combineTextRegistration,
  combineSequenceFileRegistration,
  sequenceFileAsTextRegistration,
  sequenceFileAsBinaryRegistration,
  sequenceFileFilterRegistration,
  ...DATA_FRAME_FORMATS,
];

export interface BuiltinFormat {
  registration: FormatRegistration;
  family: FormatFamily;
  api: HadoopApi;
  /**
   * The name by which a job selects the format: the simple class name in the new API (mapreduce), and the
   * qualified name for Hadoop's formats in the old API (mapred).
   */
  id: string;
  className: string;
}

export const BUILTIN_FORMATS: readonly BuiltinFormat[] = (['mapreduce', 'mapred'] as const).flatMap((api) =>
  REGISTRATIONS.filter(({ family = HADOOP_FAMILY }) => family.apis.includes(api)).map((registration) => {
    const { name, family = HADOOP_FAMILY, mapredPackage = 'org.apache.hadoop.mapred' } = registration;
    const className = `${api === 'mapred' ? mapredPackage : 'org.apache.hadoop.mapreduce.lib.input'}.${name}`;
    return {
      registration,
      family,
      api,
      className,
      id: api === 'mapred' ? className : name,
      ...registration.library?.[api],
    };
  }),
);

/**
 * Finds a built-in format by id or class name. The class name of a third-party library's format does not
 * match, because that name refers to the user's version of that class.
 */
export function findBuiltinFormat(name: string): BuiltinFormat | undefined {
  return BUILTIN_FORMATS.find(
    ({ id, className, registration }) => name === id || (name === className && !registration.library),
  );
}

export function describeFormat({ registration, family, api, id }: BuiltinFormat): FormatInfo {
  const options = [...registration.getOptions(api), ...registration.planner.getOptions(api)];
  return {
    id,
    name: registration.library ? id : registration.name,
    api,
    family: family.name,
    hasInputFormat: family.hasInputFormat,
    summary: registration.getSummary(),
    options,
  };
}

/** The file formats that the built-in InputFormats read. */
export const BUILTIN_FILE_FORMATS: readonly FileFormatDescriptor[] = [
  ...new Set(REGISTRATIONS.map(({ fileFormat }) => fileFormat)),
];

/**
 * Returns the job's configuration for the JVM: without the preview's column selection key, and with the
 * properties that the format's class requires.
 */
export function getJavaConf({
  format,
  conf: { [COLUMNS_KEY]: _selectedColumns, ...conf },
}: JobOptions): Conf {
  const builtinFormat = findBuiltinFormat(format);
  return {
    ...builtinFormat?.registration.library?.[builtinFormat.api].requiredConf,
    ...withCurrentKeys(Object.entries(conf)),
  };
}

export function isRowFormat(format: string): boolean {
  return findBuiltinFormat(format)?.registration.fileFormat.explainRowGroup !== undefined;
}

/** Returns the family of `format`. Custom formats belong to the Hadoop family. */
export function getFormatFamily(format: string): FormatFamily {
  return findBuiltinFormat(format)?.family ?? HADOOP_FAMILY;
}
