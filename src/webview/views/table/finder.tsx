import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { SearchResults, SearchCriteria } from '../../../common/data/search';
import type { SchemaColumn } from '../../../common/data/table';
import { formatRecordCount, formatSplitCount } from '../../../common/formatting/counts';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { formatCount, parseCount, parseSize } from '../../../common/formatting/sizes';
import { getNoSplitMessage, parseLoggedTasks } from '../../../common/parsing/task-log-line';
import { postToHost } from '../../state/host';
import {
  cancelSeek,
  downloadPrecedingRows,
  precedingDownload,
  isSameAddress,
  navigateToRecord,
  navigateToSplit,
  page,
  seekSkippedCount,
  isSeeking,
  seekNote,
  toAddress,
  topRowIndex,
} from '../../state/records';
import {
  isChooserOpen,
  currentHit,
  goToUnit,
  matches,
  searchDraft,
  selectedRecord,
  settings,
  summary,
  tab,
  backgroundJobProgress,
  toDisplayPath,
} from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { FailureView, SplitChip, BackgroundJobProgress } from '../../widgets/common';
import { Scroller, useVirtualList } from '../../widgets/scroller';
import { FailedFiles } from '../locations';
import { ColumnChooser, ColumnsButton } from './column-chooser';

/**
 * The maximum number of characters that the extension host accepts. Longer text is truncated at its start,
 * since a log's failures are at its end.
 */
const MAX_PASTE_LENGTH = 2 ** 20;

function showHit(index: number): void {
  const hit = matches.value?.hits[index];
  if (!hit) return;
  currentHit.value = index;
  void navigateToRecord(toAddress(hit));
}

const isSearchInterrupted = ({ state }: SearchResults): boolean =>
  state === 'cancelled' || state === 'failed';

function startSearch(search: SearchCriteria, resume: boolean): void {
  if (!resume) {
    currentHit.value = 0;
    matches.value = search.text ? { search, hits: [], state: 'running' } : undefined;
  }
  tab.value = search.text ? 'matches' : 'boundary';
  postToHost({ type: 'search', search, resume });
}

function SearchField(): ComponentChildren {
  const search = searchDraft.value;
  const setSearch = (next: SearchCriteria): void => {
    searchDraft.value = next;
  };
  const submitSearch = (next: SearchCriteria, step = 0): void => {
    const requestedSearch = { ...next, charset: settings.value.charset };
    const currentMatches = matches.value;
    setSearch(next);
    const getSearchKey = ({ text, regex, ignoreCase, charset }: SearchCriteria): string =>
      JSON.stringify([text, !regex, !ignoreCase, charset]);
    const isSameSearch =
      currentMatches !== undefined && getSearchKey(currentMatches.search) === getSearchKey(requestedSearch);
    if (!isSameSearch || isSearchInterrupted(currentMatches) || currentMatches.hits.length === 0)
      return startSearch(requestedSearch, isSameSearch && currentMatches.state === 'cancelled');
    showHit((currentHit.value + step + currentMatches.hits.length) % currentMatches.hits.length);
  };
  const onKeyDown = ({ key, shiftKey }: KeyboardEvent): void => {
    if (key === 'Enter') submitSearch(search, shiftKey ? -1 : 1);
    else if (key === 'Escape') submitSearch({ ...search, text: '' });
  };
  return (
    <div class="find" role="search">
      <input
        id="find"
        type="text"
        aria-label={t('Find in keys and values')}
        placeholder={t('Find')}
        value={search.text}
        onInput={(event) => setSearch({ ...search, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <button
        class="toggle"
        aria-label={`Aa ${t('Match case')}`}
        title={t('Match case')}
        aria-pressed={!search.ignoreCase}
        onClick={() => submitSearch({ ...search, ignoreCase: !search.ignoreCase })}
      >
        Aa
      </button>
      <button
        class="toggle"
        aria-label={t('Regular expression')}
        title={t('Regular expression')}
        aria-pressed={search.regex === true}
        onClick={() => submitSearch({ ...search, regex: !search.regex })}
      >
        .*
      </button>
    </div>
  );
}

/** Requests the preview of the task that `text` names. Returns whether `text` is a task's log line. */
function navigateToTask(text: string): boolean {
  const line = text.slice(-MAX_PASTE_LENGTH);
  const isTask = parseLoggedTasks(line).length > 0;
  if (isTask) postToHost({ type: 'task', line });
  return isTask;
}

function GoToField(): ComponentChildren {
  const unit = goToUnit.value;
  const [isInvalid, setInvalid] = useState(false);
  // A byte offset refers to the file of the selected record, or else of the top row.
  const { rows } = page.value;
  const current = rows.find((row) => isSameAddress(row, selectedRecord.value)) ?? rows.at(topRowIndex.value);
  const path = (current?.record ?? current?.failure)?.path;
  const byteOffsetLabel =
    unit === 'byte' && path && summary.value!.fileCount > 1
      ? t('Byte offset in {0}', toDisplayPath(path))
      : undefined;
  const onPaste = (event: ClipboardEvent): void => {
    // Read the clipboard directly, since a text field would join a log's lines.
    if (!navigateToTask(event.clipboardData?.getData('text/plain') ?? '')) return;
    event.preventDefault();
    setInvalid(false);
  };
  const submitTarget = (text: string): void => {
    if (navigateToTask(text)) return setInvalid(false);
    const digits = unit === 'byte' ? parseSize(text) : parseCount(text);
    setInvalid(digits === undefined);
    if (digits === undefined) {
      if (/split|path|[/+]/i.test(text)) seekNote.value = getNoSplitMessage();
      return;
    }
    const target = Math.min(Number(digits), Number.MAX_SAFE_INTEGER);
    const { splitCount } = summary.value!;
    if (unit !== 'split')
      return void navigateToRecord(unit === 'byte' ? { path, byte: target } : { record: target });
    const note =
      target >= splitCount
        ? t('The job has only {0}, numbered from 0.', formatSplitCount(splitCount))
        : undefined;
    navigateToSplit(Math.max(0, Math.min(target, splitCount - 1)), note);
  };
  return (
    <div class="go-to">
      <select
        aria-label={t('Go to unit')}
        value={unit}
        onChange={(event) => {
          goToUnit.value = event.currentTarget.value;
        }}
      >
        <option value="record">{t('Record')}</option>
        <option value="byte">{t('Byte')}</option>
        <option value="split">{t('Split')}</option>
      </select>
      <input
        type="text"
        aria-label={t('Go to')}
        placeholder={byteOffsetLabel ?? t('Go to, or paste a log line')}
        title={byteOffsetLabel ?? t("A number, or a line from a task's log to show only that task's split")}
        onPaste={onPaste}
        aria-invalid={isInvalid}
        onKeyDown={(event) => event.key === 'Enter' && submitTarget(event.currentTarget.value)}
      />
    </div>
  );
}

/** Shows the progress of a seek, or the reason that it did not reach its target. */
function SeekStatus(): ComponentChildren {
  const download = precedingDownload.value;
  if (isSeeking.value && seekSkippedCount.value !== undefined) {
    return (
      <p class="line seek-status" role="status">
        {t('Skipped {0}', formatRecordCount(seekSkippedCount.value))} <progress aria-label={t('Go to')} />
        <button onClick={cancelSeek}>{t('Cancel')}</button>
      </p>
    );
  }
  if (!download && !seekNote.value) return undefined;
  return (
    <p class="line seek-status" role="status">
      {download ? (
        t('To show earlier records, up to {0} must be downloaded.', formatDownloadSize(download))
      ) : (
        <EscapedText text={seekNote.value!} />
      )}
      {download && <button onClick={() => void downloadPrecedingRows(download)}>{t('Download')}</button>}
    </p>
  );
}

export function RecordSearchBar({ columns = [] }: { columns?: SchemaColumn[] }): ComponentChildren {
  return (
    <>
      <div class="finder">
        <SearchField />
        {columns.length > 0 && <ColumnsButton columns={columns} />}
        <GoToField />
      </div>
      {columns.length > 0 && isChooserOpen.value && <ColumnChooser columns={columns} />}
      <SeekStatus />
    </>
  );
}

function formatMatchCount({ hits, state, failedFiles }: SearchResults): string {
  const count = formatCount(hits.length);
  if (state === 'capped') return t('The first {0} matches are listed. Export writes all matches.', count);
  if (state === 'running') return t('Matches so far: {0}', count);
  if (state === 'done' && failedFiles)
    return t('Part of the input cannot be read. Matches in the readable part: {0}', count);
  return state === 'done'
    ? t('Matches: {0}', count)
    : t('The search stopped early. Matches so far: {0}', count);
}

export function MatchesView({ searchMatches }: { searchMatches: SearchResults }): ComponentChildren {
  const { hits, state, failedFiles, search } = searchMatches;
  const failure = searchMatches.failure ?? failedFiles?.firstFailures[0];
  const current = currentHit.value;
  const { first, rows, scrolling } = useVirtualList(hits.length, current, showHit);
  return (
    <div class="matches">
      <div>
        {state === 'running' && backgroundJobProgress.value.search !== undefined ? (
          <BackgroundJobProgress kind="search" label={formatMatchCount(searchMatches)} />
        ) : (
          <p class="line" role="status">
            {formatMatchCount(searchMatches)}
            {state === 'cancelled' && (
              <button onClick={() => startSearch(search, true)}>{t('Resume')}</button>
            )}
          </p>
        )}
        {failure && <FailureView failure={failure} />}
        <FailedFiles failures={failedFiles} />
      </div>
      <Scroller
        {...scrolling}
        class="hit-list"
        label={t('Matches')}
        columns="auto 1fr"
        activeId={
          current >= first && current < Math.min(hits.length, first + rows) ? `hit-${current}` : undefined
        }
      >
        {hits.slice(first, first + rows + 1).map(({ split, excerpt }, index) => (
          <div
            id={`hit-${first + index}`}
            class="row"
            role="row"
            aria-rowindex={first + index + 1}
            aria-selected={first + index === current}
            onClick={() => showHit(first + index)}
          >
            <span role="gridcell">
              <SplitChip split={split} />
            </span>
            <span role="gridcell">
              <EscapedText text={excerpt} />
            </span>
          </div>
        ))}
      </Scroller>
    </div>
  );
}
