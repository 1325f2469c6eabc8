import { t } from '@vscode/l10n';
import type { NameValuePair } from '../../../../common/data/records';
import { createColumnarInspection, type FileInspector, ignoreCorruption } from '../../../rows/inspection';
import { runRangeReadsAsync } from '../../../rows/ranges';
import { readOrcStatistics } from './statistics';
import { FOOTER_FIELDS, readOrcTail } from './tail';
import { getColumns } from './types';

const ORC_WRITERS = ['ORC Java', 'ORC C++', 'Presto', 'Scritchley Go', 'Trino', 'cuDF'];

export const inspectOrc: FileInspector = ({ path, length }, readBytes) =>
  ignoreCorruption(async () => {
    const tail = await runRangeReadsAsync(readOrcTail(length), path, readBytes);
    const { footer, stripes: groups } = tail;
    const writerFields = [
      ORC_WRITERS.at(footer.getNumber(FOOTER_FIELDS.writer) ?? 0),
      footer.getString(FOOTER_FIELDS.softwareVersion),
    ];
    const facts: NameValuePair[] = [
      [t('Codec'), tail.compression.codec[0]],
      [t('Writer'), writerFields.join(' ').trim()],
      [t('Version'), tail.version.join('.')],
    ];
    const metadata = footer
      .getMessages(FOOTER_FIELDS.metadata)
      .map((item): NameValuePair => [item.getString(1) ?? '', item.getString(2) ?? '']);
    const summary = {
      label: t('Stripes'),
      groups,
      columns: getColumns(tail.type),
      facts,
      metadata,
      isCalendarAmbiguous: tail.isHybridCalendar && (footer.getNumber(FOOTER_FIELDS.writer) ?? 0) > 0,
    };
    return createColumnarInspection(summary, () => readOrcStatistics(tail));
  });
