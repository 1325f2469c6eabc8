import type { FormatOption } from '../common/data/job';
import { escapeText } from '../common/formatting/escapes';
import { BUILTIN_FORMATS, describeFormat } from '../engine/registry/formats';

function formatOptionLine({ key, default: value }: FormatOption): string {
  return `      ${key}${value === undefined ? '' : ` (${escapeText(value).replace(/^.*\./, '…')})`}`;
}

/** Returns the output of `inputformat formats`. */
export function formatBuiltinFormatList(): string {
  const mapreduceFormats = BUILTIN_FORMATS.filter(({ api }) => api === 'mapreduce').map(describeFormat);
  const mapredFormats = BUILTIN_FORMATS.filter(({ api }) => api === 'mapred').map(describeFormat);
  const getDistinctOptions = (formats: typeof mapreduceFormats): FormatOption[] => [
    ...new Map(formats.flatMap(({ options }) => options).map((option) => [option.key, option])).values(),
  ];
  const commonOptions = getDistinctOptions(mapreduceFormats).filter(
    ({ key }) =>
      2 * mapreduceFormats.filter(({ options }) => options.some((option) => option.key === key)).length >
      mapreduceFormats.length,
  );
  const formatOptionsExcept = (options: FormatOption[], excludedOptions: FormatOption[]): string[] =>
    options.filter(({ key }) => !excludedOptions.some((other) => other.key === key)).map(formatOptionLine);
  return [
    'Built-in formats and their configuration keys, with the defaults in parentheses:',
    ...mapreduceFormats.flatMap(({ name, summary, options }) => [
      `  ${name}: ${summary}`,
      ...formatOptionsExcept(options, commonOptions),
    ]),
    '  Keys common to most formats:',
    ...commonOptions.map(formatOptionLine),
    '',
    'Old API (mapred) formats, used by Spark textFile, Hive and Streaming:',
    ...mapredFormats.map(({ id }) => `  ${id}`),
    ...formatOptionsExcept(getDistinctOptions(mapredFormats), getDistinctOptions(mapreduceFormats)),
    '',
  ].join('\n');
}
