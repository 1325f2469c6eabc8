import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { PreviewRow, PreviewSummary } from '../../common/data/preview';
import { isSameAddress, page } from '../state/records';
import {
  matches,
  auditReport,
  selectedRecord,
  selectedSplit,
  showTab,
  tab,
  type DetailsTab,
  taskParts,
} from '../state/state';
import { useQuery } from '../state/use-query';
import { FailureView } from '../widgets/common';
import { AuditView } from './audit-view';
import { BoundaryView, LoggedTaskBoundaries } from './boundary-view';
import { FileView } from './file-view';
import { MapperTab } from './mapper/mapper-view';
import { PlannerComparisonView } from './plans/alternatives-view';
import { PackingView } from './plans/packing-view';
import { RecordView } from './record-view';
import { StepsView } from './steps-view';
import { MatchesView } from './table/finder';

function SelectedRecord(): ComponentChildren {
  // Keeps the selected row after the table has scrolled away from it.
  const lastRow = useRef<PreviewRow | undefined>(undefined);
  const { rows } = page.value;
  const address = selectedRecord.value;
  const cachedRow = [...rows, lastRow.current].find((candidate) => isSameAddress(candidate, address));
  const fetchedRow = useQuery('page', address && !cachedRow ? [address, 0, 1] : undefined).response?.rows.at(
    0,
  );
  const row = cachedRow ?? (isSameAddress(fetchedRow, address) ? fetchedRow : undefined);
  lastRow.current = row;
  if (row) return <RecordView key={`${row.split} ${row.ordinal}`} row={row} />;
  const failure = rows.find((candidate) => candidate.failure)?.failure;
  return failure ? (
    <FailureView failure={failure} />
  ) : (
    <p class="faint">{t('Select a record to see its full content.')}</p>
  );
}

export function DetailsTabs({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const verdictMarks = { consistent: ' ✓', inconsistent: ' ⚠', inconclusive: ' ?' };
  const task = taskParts.value;
  const tabs: [DetailsTab, string, () => ComponentChildren][] = [
    [
      'boundary',
      t('Boundary'),
      (): ComponentChildren => (task ? <LoggedTaskBoundaries /> : <BoundaryView summary={summary} />),
    ],
    ['record', t('Record'), (): ComponentChildren => <SelectedRecord />],
    [
      'file',
      summary.skippedCount > 0 ? t('Files ({0} skipped)', summary.skippedCount) : t('File'),
      (): ComponentChildren => <FileView summary={summary} />,
    ],
    [
      'steps',
      t('Step through'),
      (): ComponentChildren => summary.splitCount > 0 && <StepsView split={selectedSplit.value} />,
    ],
  ];
  if (summary.mapperClass)
    tabs.splice(2, 0, ['mapper', 'Mapper', (): ComponentChildren => <MapperTab summary={summary} />]);
  // These tabs analyze the splits of an entire input, so they do not apply to a logged task.
  if (!task)
    tabs.push(
      [
        'audit',
        t('Audit') + (auditReport.value ? verdictMarks[auditReport.value.verdict] : ''),
        (): ComponentChildren => <AuditView />,
      ],
      ['plans', t('Planners'), (): ComponentChildren => <PlannerComparisonView />],
    );
  if (!task && summary.packsFiles && summary.splitCount > 0)
    tabs.push(['packing', t('Packing'), (): ComponentChildren => <PackingView summary={summary} />]);
  const currentMatches = matches.value;
  if (currentMatches)
    tabs.push([
      'matches',
      t('Matches'),
      (): ComponentChildren => <MatchesView searchMatches={currentMatches} />,
    ]);
  const selectedIndex = Math.max(
    0,
    tabs.findIndex(([name]) => name === tab.value),
  );

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step === undefined) return;
    [tab.value] = tabs.at((selectedIndex + step) % tabs.length)!;
    document.getElementById(`tab-${tab.value}`)!.focus();
  };
  return (
    <section class="details" aria-label={t('Details')}>
      <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
        {tabs.map(([name, label], index) => (
          <button
            id={`tab-${name}`}
            role="tab"
            aria-selected={index === selectedIndex}
            aria-controls="pane"
            tabIndex={index === selectedIndex ? 0 : -1}
            onClick={() => showTab(name)}
          >
            {label}
          </button>
        ))}
      </div>
      <div
        id="pane"
        class="pane"
        role="tabpanel"
        tabIndex={0}
        aria-labelledby={`tab-${tabs[selectedIndex][0]}`}
      >
        {tabs[selectedIndex][2]()}
      </div>
    </section>
  );
}
