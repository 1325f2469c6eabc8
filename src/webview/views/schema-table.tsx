import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { FileDetails } from '../../common/data/preview';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { EscapedText } from '../widgets/bytes';

type ColumnWithStatistics = NonNullable<FileDetails['columns']>[number];

const MAX_STATISTIC_LENGTH = 60;

const truncateJson = (json: string | undefined): string | undefined =>
  json && json.length > MAX_STATISTIC_LENGTH ? `${json.slice(0, MAX_STATISTIC_LENGTH)}…` : json;

/** Shows a file's columns, with the statistics that its writer stored. */
export function SchemaTable({ columns }: { columns: ColumnWithStatistics[] }): ComponentChildren {
  const attributes: [header: string, getText: (column: ColumnWithStatistics) => string | undefined][] = [
    [t('Column'), ({ name }): string => name],
    [t('Type'), ({ type }): string => type],
    [t('Minimum'), ({ min }): string | undefined => truncateJson(min)],
    [t('Maximum'), ({ max }): string | undefined => truncateJson(max)],
    [
      t('Null count'),
      ({ nullCount }): string | undefined => (nullCount === undefined ? nullCount : formatCount(nullCount)),
    ],
    [t('Size'), ({ bytes }): string | undefined => (bytes === undefined ? bytes : formatSize(bytes))],
  ];
  const visibleAttributes = attributes.filter(([, getText]) =>
    columns.some((column) => getText(column) !== undefined),
  );
  return (
    <table class="schema" aria-label={t('Schema')}>
      <thead>
        <tr>
          {visibleAttributes.map(([header]) => (
            <th scope="col">{header}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {columns.map((column) => (
          <tr>
            {visibleAttributes.map(([, getText]) => (
              <td class="data">
                <EscapedText text={getText(column) ?? ''} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
