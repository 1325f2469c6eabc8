// Saves and restores the scroll position and selection, since VS Code destroys a webview while it is hidden.
import { effect } from '@preact/signals';
import type { PreviewSummary } from '../../common/data/preview';
import type { RecordAddress, RecordLocator } from '../../common/data/records';
import { getSavedView, saveView } from './host';
import { getCurrentLocator, page, toAddress, topRowIndex } from './records';
import * as state from './state';

const SAVE_DELAY_MS = 100;
/** The signals that are restored for any preview. */
const PANEL_SIGNALS = [
  'tab',
  'selectedSplit',
  'searchDraft',
  'goToUnit',
  'recordMode',
  'moreIsOpen',
] as const;
/** The signals that are restored only for the same generation. */
const GENERATION_SIGNALS = ['selectedRecord', 'currentHit', 'stepped'] as const;

interface ViewState {
  /** The session id and generation of the preview that this state belongs to. */
  preview: string;
  top?: RecordAddress;
  place?: RecordLocator;
  signals: Record<string, unknown>;
}

const getPreviewId = ({ generation }: PreviewSummary): string => `${state.sessionId.peek()} ${generation}`;

/**
 * Restores the saved signals that are valid for the webview's first preview, and returns the position to
 * scroll to.
 */
export function restoreView(summary: PreviewSummary): RecordLocator | undefined {
  const savedView = getSavedView() as ViewState | undefined;
  if (!savedView) return undefined;
  const isSamePreview = savedView.preview === getPreviewId(summary);
  for (const name of isSamePreview ? [...PANEL_SIGNALS, ...GENERATION_SIGNALS] : PANEL_SIGNALS)
    if (savedView.signals[name] !== undefined) state[name].value = savedView.signals[name] as never;
  return isSamePreview ? savedView.top : savedView.place;
}

/** Saves the view state shortly after each change. Returns a function that saves it immediately. */
export function watchViewState(): () => void {
  let unsavedView: ViewState | undefined;
  const flushView = (): void => {
    if (unsavedView) saveView(unsavedView);
    unsavedView = undefined;
  };
  effect(() => {
    const [summary, row] = [state.summary.value, page.value.rows.at(topRowIndex.value)];
    const signals = Object.fromEntries(
      [...PANEL_SIGNALS, ...GENERATION_SIGNALS].map((name) => [name, state[name].value]),
    );
    if (!summary || !row) return;
    if (!unsavedView) setTimeout(flushView, SAVE_DELAY_MS);
    unsavedView = {
      preview: getPreviewId(summary),
      top: toAddress(row),
      place: getCurrentLocator(),
      signals,
    };
  });
  return flushView;
}
