// Chooses the InputFormat for a logged task from its log line and its file.
import type { LoggedTask } from '../../common/protocol/messages';
import { BUILTIN_FORMATS, type BuiltinFormat, findBuiltinFormat } from '../../engine/registry/formats';
import { DEFAULT_FORMAT } from '../detection/detect-format';

/**
 * Returns the format for the logged task. Keeps `currentFormat`, unless that format cannot read the file type
 * or is the default format for that type. `sniffedFormat` is the format detected from the file's first bytes.
 * A format named in the log is used only if it is built in.
 */
export function chooseTaskFormat(
  { parts, reader, format: loggedFormat = '' }: LoggedTask,
  currentFormat: string,
  sniffedFormat: string = DEFAULT_FORMAT,
  allowsDataFrame = true,
): string {
  const defaultFormat = findBuiltinFormat(sniffedFormat)!;
  const { fileFormat } = defaultFormat.registration;
  const isCompatible = (candidate?: BuiltinFormat): candidate is BuiltinFormat =>
    candidate?.registration.fileFormat === fileFormat;
  const currentBuiltinFormat = findBuiltinFormat(currentFormat);
  const isExplicitChoice =
    currentBuiltinFormat !== defaultFormat && (isCompatible(currentBuiltinFormat) || !fileFormat.isContainer);
  if (!currentBuiltinFormat || isExplicitChoice) return currentFormat;
  const dataFrameFormat = BUILTIN_FORMATS.find(
    (candidate) => candidate.family.name === 'spark' && isCompatible(candidate),
  );
  if (reader === 'dataframe' && allowsDataFrame && dataFrameFormat) return dataFrameFormat.id;
  const loggedBuiltinFormat = findBuiltinFormat(loggedFormat);
  const { name } = (isCompatible(loggedBuiltinFormat) ? loggedBuiltinFormat : defaultFormat).registration;
  const formatName =
    (parts.length > 1 && name === defaultFormat.registration.name && fileFormat.combineFormatName) || name;
  // The row formats of the old API (mapred) need more configuration and return the same rows, so the new API
  // is used for them.
  const api = reader === 'mapred' && !defaultFormat.registration.library ? 'mapred' : 'mapreduce';
  return BUILTIN_FORMATS.find(
    (candidate) => candidate.registration.name === formatName && candidate.api === api,
  )!.id;
}
