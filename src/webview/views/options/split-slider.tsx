import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { PreviewSummary } from '../../../common/data/preview';
import { formatCount } from '../../../common/formatting/sizes';
import { postToHost } from '../../state/host';
import { summary } from '../../state/state';

const [MIN_SLIDER_RANGE, MAX_SLIDER_RANGE] = [32, 1000];

/** Unless `packsFiles` is true, each file has at least one split, so the maximum must exceed `fileCount`. */
function getSliderMaximum({
  splitCount = 1,
  fileCount = 1,
  packsFiles = false,
}: Partial<PreviewSummary> = {}): number {
  return Math.min(MAX_SLIDER_RANGE, Math.max(MIN_SLIDER_RANGE, splitCount, packsFiles ? 0 : 2 * fileCount));
}

export function SplitSlider(): ComponentChildren {
  const [dragState, setDragState] = useState<{ count: number; maximum: number }>();
  const preview = summary.value;
  const splitCount = preview?.splitCount ?? 1;
  const maximum = dragState?.maximum ?? getSliderMaximum(preview);
  const requestSplitCount = (count: number): void => {
    setDragState({ count, maximum });
    postToHost({ type: 'resize', to: { count } });
  };
  return (
    <label class="field">
      {t('Split into')}
      <input
        type="range"
        min={1}
        max={maximum}
        value={dragState?.count ?? splitCount}
        disabled={!preview}
        onInput={(event) => requestSplitCount(event.currentTarget.valueAsNumber)}
        onBlur={() => setDragState(undefined)}
      />
      <span class="slider-value" aria-hidden="true">
        {formatCount(dragState?.count ?? splitCount)}
      </span>
    </label>
  );
}
