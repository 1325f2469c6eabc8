import { t } from '@vscode/l10n';
import type { NameValuePair } from '../../../../common/data/records';
import { createColumnarInspection, type FileInspector, ignoreCorruption } from '../../../rows/inspection';
import { runRangeReadsAsync } from '../../../rows/ranges';
import { readParquetFooter } from './footer';
import { getColumns } from './schema';
import { readParquetStatistics } from './statistics';

const [SPARK_VERSION_KEY, SPARK_LEGACY_DATETIME_KEY] = [
  'org.apache.spark.version',
  'org.apache.spark.legacyDateTime',
];

export const inspectParquet: FileInspector = async ({ path, length }, readBytes) => {
  const footer = await ignoreCorruption(() => runRangeReadsAsync(readParquetFooter(length), path, readBytes));
  if (!footer) return undefined;
  const { metadata, groups, root } = footer;
  const codecs = new Set(
    groups.flatMap(({ chunks }) => chunks.flatMap((chunk) => chunk.meta_data?.codec ?? [])),
  );
  const facts: NameValuePair[] = [
    [t('Codec'), [...codecs].join(', ')],
    [t('Writer'), metadata.created_by ?? ''],
  ];
  const pairs = metadata.key_value_metadata?.map(({ key, value = '' }): NameValuePair => [key, value]) ?? [];
  const summary = {
    label: t('Row groups'),
    groups,
    columns: getColumns(root.fields),
    facts,
    metadata: pairs,
    isCalendarAmbiguous: pairs.some(
      ([key, value]) =>
        key === SPARK_LEGACY_DATETIME_KEY || (key === SPARK_VERSION_KEY && value.startsWith('2.')),
    ),
  };
  return createColumnarInspection(summary, () => readParquetStatistics(footer));
};
