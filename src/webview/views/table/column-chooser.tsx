import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { SchemaColumn } from '../../../common/data/table';
import { COLUMNS_KEY, formatColumns, parseColumns } from '../../../common/formatting/columns';
import { formatOmittedCount } from '../../../common/formatting/counts';
import { formatCount } from '../../../common/formatting/sizes';
import { changeConf, isChooserOpen, settings } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';

const MAX_LISTED_COLUMNS = 200;

function getSelectedColumns(columns: SchemaColumn[]): string[] {
  const list = settings.value.conf[COLUMNS_KEY];
  return list ? parseColumns(list) : columns.map(({ name }) => name);
}

export function ColumnsButton({ columns }: { columns: SchemaColumn[] }): ComponentChildren {
  const selectedNames = new Set(getSelectedColumns(columns));
  const count = columns.filter(({ name }) => selectedNames.has(name)).length;
  const toggleChooser = (): void => {
    isChooserOpen.value = !isChooserOpen.value;
  };
  return (
    <button aria-expanded={isChooserOpen.value} onClick={toggleChooser}>
      {t('Columns: {0} of {1}', formatCount(count), formatCount(columns.length))}
    </button>
  );
}

/** Selects the columns that are read. */
export function ColumnChooser({ columns }: { columns: SchemaColumn[] }): ComponentChildren {
  const [filter, setFilter] = useState('');
  const selectedNames = new Set(getSelectedColumns(columns));
  const matchingColumns = columns.filter(({ name }) =>
    name.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const selectColumns = (names: string[]): void =>
    changeConf({
      [COLUMNS_KEY]: columns.every(({ name }) => names.includes(name)) ? null : formatColumns(names),
    });
  const toggleColumn = (name: string): void =>
    selectColumns(
      selectedNames.has(name)
        ? [...selectedNames].filter((other) => other !== name)
        : [...selectedNames, name],
    );
  return (
    <div class="chooser" role="group" aria-label={t('Columns')}>
      <div class="line">
        <input
          type="text"
          class="grow"
          aria-label={t('Find a column')}
          placeholder={t('Find a column')}
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button
          disabled={filter.trim() === '' || matchingColumns.length === 0}
          onClick={() => selectColumns(matchingColumns.map(({ name }) => name))}
        >
          {t('Read only the selected columns')}
        </button>
        <button
          disabled={!settings.value.conf[COLUMNS_KEY]}
          onClick={() => changeConf({ [COLUMNS_KEY]: null })}
        >
          {t('Read all columns')}
        </button>
      </div>
      <div class="fields">
        {matchingColumns.slice(0, MAX_LISTED_COLUMNS).map(({ name, type }) => (
          <label key={name} class="field" title={type}>
            <input
              type="checkbox"
              checked={selectedNames.has(name)}
              disabled={selectedNames.size === 1 && selectedNames.has(name)}
              onChange={() => toggleColumn(name)}
            />
            <EscapedText text={name} />
          </label>
        ))}
      </div>
      {matchingColumns.length > MAX_LISTED_COLUMNS && (
        <p class="faint">{formatOmittedCount(MAX_LISTED_COLUMNS, matchingColumns.length)}</p>
      )}
    </div>
  );
}
