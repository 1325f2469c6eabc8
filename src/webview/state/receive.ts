import { batch } from '@preact/signals';
import type { PreviewCounts, PreviewSummary } from '../../common/data/preview';
import type { SearchHit } from '../../common/data/search';
import type { SplitPart } from '../../common/data/splits';
import type { MessageToWebview } from '../../common/protocol/messages';
import { host, saveState } from './host';
import { clearMapperOutput, mapperRun } from './mapper-output';
import {
  discardPendingSeek,
  getCurrentLocator,
  navigateToRecord,
  page,
  seekSkippedCount,
  refillWindow,
  restorePosition,
  showNearestBoundary,
  showPage,
  toAddress,
} from './records';
import * as state from './state';
import { restoreView } from './view-state';

function showPreview(summary: PreviewSummary, taskParts: SplitPart[] | undefined): void {
  const isFirstPreview = state.summary.peek() === undefined;
  // A webview that has just loaded may receive the same preview twice.
  if (!isFirstPreview && summary.generation === state.generations.current.id) return;
  state.generations.begin(summary.generation);
  const isNewLoggedTask =
    taskParts !== undefined && JSON.stringify(taskParts) !== JSON.stringify(state.taskParts.peek());
  state.taskParts.value = taskParts;
  state.summary.value = summary;
  state.isLoading.value = false;
  state.statusText.value = '';
  state.loadFailure.value = undefined;
  state.setRequestNotice();
  state.counts.value = undefined;
  state.stepped.value = undefined;
  clearMapperOutput();
  state.selectedRecord.value = undefined;
  if (state.tab.peek() === 'record') state.tab.value = 'boundary';
  if (summary.page.rows.some(({ failure }) => failure) && state.tab.peek() === 'boundary')
    state.tab.value = 'record';
  const currentLocator = isNewLoggedTask ? undefined : getCurrentLocator();
  const locator = isFirstPreview ? restoreView(summary) : currentLocator;
  state.selectedSplit.value = Math.max(0, Math.min(state.selectedSplit.peek(), summary.splitCount - 1));
  discardPendingSeek();
  if (!locator || summary.page.rows.length === 0) return showPage(summary.page, 0);
  void restorePosition(locator, summary.page);
}

function showCounts(counts: PreviewCounts): void {
  state.counts.value = counts;
  const hasNewRecordNumbers = page
    .peek()
    .rows.some(
      ({ record, globalIndex, split, isUnreached }) =>
        record && !isUnreached && globalIndex === undefined && split <= counts.countedSplitCount,
    );
  const hasRecovered =
    !counts.interruption && page.peek().rows.some(({ failure }) => failure?.kind === 'transient');
  if (hasNewRecordNumbers || hasRecovered) void refillWindow({ force: true });
}

function addHits(hits: SearchHit[]): void {
  const currentMatches = state.matches.peek();
  if (!currentMatches || hits.length === 0) return;
  if (currentMatches.hits.length === 0) void navigateToRecord(toAddress(hits[0]));
  state.matches.value = { ...currentMatches, hits: [...currentMatches.hits, ...hits] };
}

function endBackgroundJob({
  backgroundJob,
  failure,
}: Extract<MessageToWebview, { type: 'backgroundJobEnded' }>): void {
  state.backgroundJobProgress.value = { ...state.backgroundJobProgress.peek(), [backgroundJob]: undefined };
  if (failure) state.setRequestNotice({ failure });
}

function applyMessage(message: MessageToWebview): void {
  if ('generation' in message && message.generation !== state.generations.current.id) return;
  switch (message.type) {
    case 'init':
      state.title.value = message.title;
      state.formats.value = message.formats;
      state.sessionId.value = message.sessionId;
      state.blockSizeOption.value = message.blockSizeOption;
      break;
    case 'downloadTotals':
      state.downloadTotals.value = message.fetchTotals;
      break;
    case 'state':
      saveState(message.state);
      state.settings.value = message.state.settings;
      state.loggedTask.value = message.state.task;
      break;
    case 'driver':
      state.driver.value = message.status;
      break;
    case 'sandbox':
      state.sandbox.value = message.status;
      break;
    case 'loading':
      state.isLoading.value = true;
      break;
    case 'status':
      state.statusText.value = message.text;
      break;
    case 'preview':
      state.unsavedPaths.value = message.unsavedFiles ?? [];
      state.mapperLoadFailure.value = message.mapperLoadFailure;
      showPreview(message.summary, message.task);
      break;
    case 'failed':
      state.isLoading.value = false;
      state.statusText.value = '';
      if (!message.hasPreviousPreview) state.findings.value = [];
      state.loadFailure.value = message;
      break;
    case 'counts':
      showCounts(message.counts);
      break;
    case 'findings':
      state.findings.value = message.findings;
      break;
    case 'rpc':
      host.receive(message.message);
      break;
    case 'select':
      void navigateToRecord(message.locator, false);
      break;
    case 'showCounterexample':
      void showNearestBoundary(
        message.locator ?? { split: 1, ordinal: 0 },
        state.summary.peek()?.splitCount ?? 0,
      );
      break;
    case 'progress':
      state.backgroundJobProgress.value = {
        ...state.backgroundJobProgress.peek(),
        [message.backgroundJob]: message.fraction,
      };
      break;
    case 'seekProgress':
      seekSkippedCount.value = message.recordCount;
      break;
    case 'matches':
      state.matches.value = message.searchResults;
      if (!message.searchResults && state.tab.peek() === 'matches') state.tab.value = 'boundary';
      break;
    case 'mapperRun':
      mapperRun.value = message.run;
      break;
    case 'hits':
      addHits(message.hits);
      break;
    case 'audited':
      // A report that is resent to a reloaded webview has already been shown, so it does not switch the tab.
      if (
        message.report &&
        message.report.verdict !== 'consistent' &&
        state.backgroundJobProgress.peek().audit !== undefined
      )
        state.tab.value = 'audit';
      state.auditReport.value = message.report;
      state.testAdvice.value = [];
      break;
    case 'testSaved':
      state.testAdvice.value = message.advice;
      break;
    case 'backgroundJobEnded':
      endBackgroundJob(message);
      break;
  }
}

export function receiveMessage(message: MessageToWebview): void {
  batch(() => applyMessage(message));
}
