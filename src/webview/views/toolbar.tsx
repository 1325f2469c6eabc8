import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { HadoopApi, FormatFamilyName } from '../../common/data/job';
import { getFormatLabel } from '../../common/formatting/format-label';
import { getSimpleName } from '../../common/formatting/paths';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { postToHost } from '../state/host';
import {
  isAwaitingDriver,
  changeSettings,
  loadFailure,
  format,
  formats,
  loggedTask,
  matches,
  selectedSplit,
  settings,
  startAudit,
  summary,
  title,
} from '../state/state';
import { EscapedText } from '../widgets/bytes';
import { DownloadTotal } from './download-total';

const OTHER_FORMAT = '…';

function FormatPicker(): ComponentChildren {
  const renderGroup = (label: string, family?: FormatFamilyName, api?: HadoopApi): ComponentChildren => (
    <optgroup label={label}>
      {formats.value
        .filter((info) => info.api === api && info.family === family)
        .map((info) => (
          <option value={info.id} title={info.summary}>
            {getFormatLabel(info)}
          </option>
        ))}
      {api === undefined && <option value={OTHER_FORMAT}>{t('Another class or file…')}</option>}
    </optgroup>
  );
  const onSelect = (select: HTMLSelectElement): void => {
    if (select.value !== OTHER_FORMAT) return changeSettings({ format: select.value });
    select.value = settings.value.format;
    postToHost({ type: 'action', action: 'pickFormat' });
  };
  return (
    <select
      class="format"
      aria-label={t('Format')}
      title={format.value?.summary}
      value={settings.value.format}
      onChange={(event) => onSelect(event.currentTarget)}
    >
      {renderGroup('Hadoop', 'hadoop', 'mapreduce')}
      {renderGroup('Spark DataFrame', 'spark', 'mapreduce')}
      {renderGroup('Spark textFile / Hive / Streaming', 'hadoop', 'mapred')}
      {renderGroup(t('This workspace'))}
    </select>
  );
}

function MapperPicker(): ComponentChildren {
  const { mapper } = settings.value;
  // Neither a DataFrame source nor a script reader passes its records to a JVM.
  if (format.value?.hasInputFormat === false || /\.[cm]?[jt]s$/.test(settings.value.format)) return undefined;
  return (
    <button
      class="mapper-picker"
      title={mapper ?? t("Show a Mapper's output for each record")}
      onClick={() => postToHost({ type: 'action', action: 'pickMapper' })}
    >
      <EscapedText text={mapper ? t('Mapper: {0}', getSimpleName(mapper)) : t('Mapper…')} />
    </button>
  );
}

export function Toolbar(): ComponentChildren {
  const preview = summary.value;
  // Disable the toolbar while `loadFailure` is set: its commands would use the last loaded settings.
  const isDisabled = !preview || loadFailure.value !== undefined;
  const exportRecords = (): void =>
    postToHost({
      type: 'export',
      split: preview!.splitCount > 1 ? selectedSplit.value : undefined,
      search: matches.value?.search,
    });
  return (
    <header class="toolbar">
      <h1>
        <EscapedText text={title.value} />
        {preview && (
          <span class="faint">
            {' '}
            · {preview.fileCount === 1 ? '' : `${t('{0} files', formatCount(preview.fileCount))} · `}
            {formatSize(preview.totalBytes)}
          </span>
        )}
      </h1>
      {!isAwaitingDriver.value && <FormatPicker />}
      {!isAwaitingDriver.value && <MapperPicker />}
      <DownloadTotal />
      <div class="actions">
        <button
          class="primary"
          disabled={isDisabled || loggedTask.value !== undefined}
          title={t('Check that no split boundary loses or duplicates a record')}
          onClick={() => startAudit(false)}
        >
          {t('Audit')}
        </button>
        <button disabled={isDisabled} onClick={exportRecords}>
          {t('Export…')}
        </button>
        <button disabled={isDisabled} onClick={() => postToHost({ type: 'action', action: 'copyAs' })}>
          {t('Copy as…')}
        </button>
        <button
          aria-label={t('Refresh')}
          title={t('Refresh')}
          onClick={() => postToHost({ type: 'action', action: 'refresh' })}
        >
          ↻
        </button>
      </div>
    </header>
  );
}
