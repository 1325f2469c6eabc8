import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { PreviewSummary } from '../../../common/data/preview';
import { formatRecordCount } from '../../../common/formatting/counts';
import { formatCount } from '../../../common/formatting/sizes';
import type { HadoopCounter } from '../../../common/mapreduce/map-task';
import { mapperRun, mapTasks } from '../../state/mapper-output';
import { selectedSplit } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { FailureView } from '../../widgets/common';
import { MapperOutputView, hasOutput, MapperDownload, JAVA_PACKAGE_PREFIX } from './emitted';
import { isRunComplete, FullMapperRun } from './mapper-failures';
import { useMapperOutput } from './use-mapper-output';

interface CounterColumn {
  name: string;
  counters: HadoopCounter[];
  /** Describes how many records the counters cover. Unset if the counters are final. */
  coverageNote?: string;
}

function CounterCell({
  column,
  counter,
}: {
  column: CounterColumn;
  counter: HadoopCounter;
}): ComponentChildren {
  const { value = '0' } =
    column.counters.find(({ group, name }) => group === counter.group && name === counter.name) ?? {};
  const text = formatCount(BigInt(value));
  return (
    <td class={`number data ${column.coverageNote ? 'null' : ''}`}>
      {column.coverageNote ? `${text}…` : text}
    </td>
  );
}

function Counters({ columns }: { columns: CounterColumn[] }): ComponentChildren {
  const countersByKey = new Map(
    columns
      .flatMap(({ counters }) => counters)
      .map((counter) => [`${counter.group}\n${counter.name}`, counter]),
  );
  if (countersByKey.size === 0) return undefined;
  return (
    <table class="schema counters" aria-label={t('Counters')}>
      <tr>
        <th>{t('Counter')}</th>
        {columns.map(({ name, coverageNote }) => (
          <th class="number">
            {name}
            {coverageNote && <small class="faint">{coverageNote}</small>}
          </th>
        ))}
      </tr>
      {[...countersByKey.values()].map((counter) => (
        <tr>
          <td title={counter.group}>
            <span class="faint">
              <EscapedText text={counter.group.replace(JAVA_PACKAGE_PREFIX, '')} />
            </span>{' '}
            <EscapedText text={counter.name} />
          </td>
          {columns.map((column) => (
            <CounterCell column={column} counter={counter} />
          ))}
        </tr>
      ))}
    </table>
  );
}

export function MapperTab({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const split = selectedSplit.value;
  const download = useMapperOutput(summary.splitCount > 0 ? split : undefined)?.download;
  const task = mapTasks.value.get(split);
  const run = mapperRun.value;
  const formatCoverage = (recordCount: number): string => t('after {0}', formatRecordCount(recordCount));
  const columns: CounterColumn[] = [];
  if (task)
    columns.push({
      name: t('Split {0}', split),
      counters: task.counters,
      coverageNote: task.done && !task.failure ? undefined : formatCoverage(task.recordCount),
    });
  if (run)
    columns.push({
      name: t('All splits'),
      counters: run.counters,
      coverageNote: isRunComplete(run) ? undefined : formatCoverage(run.recordCount),
    });
  const { setup, cleanup, failure } = task ?? {};
  const isLifecycleFailure = [setup, cleanup].some((call) => call?.failure?.message === failure?.message);
  return (
    <div class="mapper-view">
      <section>
        <h2 class="data">
          <EscapedText text={summary.mapperClass!} />
        </h2>
        {summary.splitCount > 0 && <FullMapperRun />}
      </section>
      <section aria-label={t('Counters')}>
        {download && <MapperDownload download={download} />}
        <Counters columns={columns} />
        {hasOutput(setup) && (
          <MapperOutputView title={t('{0} of split {1} emits', 'setup()', split)} emitted={setup} />
        )}
        {failure && !isLifecycleFailure && !run?.failureCount && <FailureView failure={failure} />}
        {hasOutput(cleanup) && (
          <MapperOutputView title={t('{0} of split {1} emits', 'cleanup()', split)} emitted={cleanup} />
        )}
      </section>
    </div>
  );
}
