import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { MapperLoopStep } from '../../common/data/preview';
import { getRowCell } from '../../common/data/records';
import { MAX_TABLE_PAIRS } from '../../common/mapreduce/map-results';
import { postToHost } from '../state/host';
import { isDebuggable, queryPreview, stepped, summary } from '../state/state';
import { CellText } from '../widgets/bytes';
import { FailureView, formatProgress, SplitChip } from '../widgets/common';
import { PairsLine } from './mapper/emitted';

const MAX_RETAINED_STEPS = 500;
const NO_STEPS: MapperLoopStep[] = [];

function StepLine({
  step: { call, record, emitted, output, failure },
}: {
  step: MapperLoopStep;
}): ComponentChildren {
  return (
    <li class={emitted && 'of-mapper'}>
      <span class="data">
        <strong>{call}()</strong>
        {call === 'nextKeyValue' && !failure && ` → ${String(record !== undefined)} `}
        {emitted && (!failure || emitted.pairCount > 0) && (
          <>
            {` ${t('emits')} `}
            <PairsLine emitted={emitted} maxPairs={MAX_TABLE_PAIRS} />
          </>
        )}
        {record && (
          <>
            {!getRowCell(record) && (
              <span class="tag">
                <CellText cell={record.key} />
              </span>
            )}
            <CellText cell={getRowCell(record) ?? record.value} />{' '}
            <span class="faint">{formatProgress(record.progress)}</span>
          </>
        )}
      </span>
      {output && <pre class="faint">{output}</pre>}
      {failure && <FailureView failure={failure} />}
    </li>
  );
}

/** Steps through the RecordReader and Mapper calls of one split. */
export function StepsView({ split }: { split: number }): ComponentChildren {
  const steps = stepped.value?.split === split ? stepped.value.steps : NO_STEPS;
  const setSteps = (next: MapperLoopStep[]): void => {
    stepped.value = { split, steps: next };
  };
  const [isBusy, setBusy] = useState(false);
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => list.current?.lastElementChild?.scrollIntoView({ block: 'nearest' }), [steps]);
  const hasMapper = summary.value?.mapperClass !== undefined;
  const hasEnded = steps.at(-1)?.call === 'close';
  const runCalls = async (callCount: number): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    const next = await queryPreview('step', split, callCount, steps.length === 0);
    if (next) setSteps([...steps, ...next].slice(-MAX_RETAINED_STEPS));
    setBusy(false);
  };
  return (
    <div class="steps">
      <div class="line sticky">
        <SplitChip split={split} />
        <button class="primary" disabled={hasEnded} onClick={() => void runCalls(1)}>
          {t('Next call')}
        </button>
        <button disabled={hasEnded} onClick={() => void runCalls(100)}>
          {t('Next 100')}
        </button>
        <button disabled={steps.length === 0} onClick={() => setSteps([])}>
          {t('Restart')}
        </button>
        {isDebuggable.value && (
          <button onClick={() => postToHost({ type: 'debug', split })}>{t('Debug this split')}</button>
        )}
      </div>
      {steps.length === 0 && (
        <p class="faint">
          {hasMapper
            ? t(
                'A task calls initialize and setup, then nextKeyValue and map for each record, then cleanup and close.',
              )
            : t('A map task calls initialize, then nextKeyValue until it returns false, then close.')}
        </p>
      )}
      <div role="log">
        <ol ref={list}>
          {steps.map((step) => (
            <StepLine step={step} />
          ))}
        </ol>
      </div>
    </div>
  );
}
