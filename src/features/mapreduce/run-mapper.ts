// Runs the Mapper over the entire input, to find every record on which it fails.
import { sumFileLengths } from '../../common/data/splits';
import type { Failure } from '../../common/failure';
import type { MapperFailureGroup, MapperRun } from '../../common/mapreduce/map-results';
import type { JobReader } from '../../runtimes/contract/runtime';
import { isFatalFailure } from '../scan/continue-on-error';
import { runMapTasks } from './run-map-tasks';

const MAX_LISTED_CAUSES = 20;
export const MAX_FAILURES_PER_CAUSE = 100;
const MAX_RETAINED_CHARACTERS = 300;

/**
 * Returns the key by which failures are grouped. The key omits the text after the exception name in
 * `message`, which often contains the record's text.
 */
function getFailureCauseKey({ inMapper, message, frames }: Failure): string {
  const [frame] = frames ?? [];
  return JSON.stringify([inMapper, message.split(/[:\n]/, 1)[0], frame?.path, frame?.line]);
}

function truncateFailure({
  message,
  input,
  path,
  split,
  record,
  offset,
  inMapper,
  frames,
}: Failure): Failure {
  const [shortMessage, shortInput] = [
    message.slice(0, MAX_RETAINED_CHARACTERS),
    input?.slice(0, MAX_RETAINED_CHARACTERS),
  ];
  return {
    message: shortMessage,
    input: shortInput,
    path,
    split,
    record,
    offset,
    inMapper,
    frames: frames?.slice(0, 1),
  };
}

/** `onProgress` receives the current state of the run, which is valid only during the call. */
export async function runMapper(
  plannedJob: JobReader,
  onProgress: (run: MapperRun, fraction: number) => void,
): Promise<MapperRun> {
  const { plan } = plannedJob;
  const { splitCount } = plan;
  const run: MapperRun = {
    state: 'running',
    splitCount,
    completedSplitCount: 0,
    recordCount: 0,
    counters: [],
    failureCount: 0,
    failedRecordCount: 0,
    failureGroups: [],
  };
  const causes = new Map<string, MapperFailureGroup>();
  const recordFailure = (failure: Failure): void => {
    run.failureCount++;
    if (failure.inMapper === 'map') run.failedRecordCount++;
    const causeKey = getFailureCauseKey(failure);
    const cause = causes.get(causeKey);
    if (cause) {
      cause.count++;
      if (cause.firstFailures.length < MAX_FAILURES_PER_CAUSE)
        cause.firstFailures.push(truncateFailure(failure));
    } else if (causes.size < MAX_LISTED_CAUSES) {
      causes.set(causeKey, { count: 1, firstFailures: [failure] });
      run.failureGroups = [...causes.values()];
    }
  };
  const totalBytes = sumFileLengths(plan.task ?? plan.files) || Infinity;
  const tasks = runMapTasks(plannedJob, [0, splitCount], 'skip', { continuesOnError: true });
  for await (const { split, batch, counters, bytesRead } of tasks) {
    const { failure } = batch;
    batch.failures?.forEach(recordFailure);
    if (failure) recordFailure(failure);
    run.recordCount += batch.count;
    run.counters = counters;
    onProgress(run, Math.min(1, Math.max(split / splitCount, bytesRead / totalBytes)));
    if (batch.done && (!failure || failure.inMapper === 'cleanup')) run.completedSplitCount++;
    if (failure && isFatalFailure(failure)) break;
  }
  return { ...run, state: 'ended' };
}
