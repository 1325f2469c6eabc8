import type { ReaderBatch, Cursor } from '../../common/data/batch';
import type { MapperLoopStep } from '../../common/data/preview';
import { MAX_TABLE_PAIRS } from '../../common/mapreduce/map-results';
import type { MapperCallOutput, MapRequest } from '../../common/mapreduce/map-task';
import type { JobReader } from '../../runtimes/contract/runtime';
import { MapTaskExecution } from '../mapreduce/map-task-execution';
import { MAX_TABLE_CELL_BYTES, truncateOutput } from './pager';

const createStepRequest = (limit: number): MapRequest => ({
  mode: 'view',
  limit,
  maxCellBytes: MAX_TABLE_CELL_BYTES,
  maxPairs: MAX_TABLE_PAIRS,
});

function createReaderStep(
  call: MapperLoopStep['call'],
  { views, output, failure }: ReaderBatch,
): MapperLoopStep {
  const record = views?.at(0);
  return {
    call,
    record: record && { ...record, output: undefined },
    output: truncateOutput(record?.output ?? output),
    failure,
  };
}

function createMapperStep(
  call: MapperLoopStep['call'],
  { output, failure, pairs, pairCount }: MapperCallOutput,
): MapperLoopStep {
  return { call, emitted: { pairs, pairCount }, output: truncateOutput(output), failure };
}

/**
 * Returns the output of the Mapper's next `setup` or `map` call. If the task fails without reporting that
 * call, the result contains only the failure.
 */
async function readMapperCall(
  run: MapTaskExecution,
  call: 'setup' | 'map',
): Promise<MapperCallOutput | undefined> {
  while (!run.task.done) {
    const { views, setup } = await run.read(createStepRequest(call === 'map' ? 1 : 0));
    const emitted = call === 'map' ? views?.at(0) : setup;
    if (emitted) return emitted;
  }
  const { failure, cleanup } = run.task;
  return failure && !cleanup ? { pairs: [], pairCount: 0, failure } : undefined;
}

/**
 * Yields the calls between `initialize` and `close`. The Mapper has a separate reader, which advances in
 * lockstep with `cursor`.
 */
async function* iterateReadLoop(
  cursor: Cursor,
  run: MapTaskExecution | undefined,
): AsyncGenerator<MapperLoopStep> {
  const setup = run && (await readMapperCall(run, 'setup'));
  if (setup) yield createMapperStep('setup', setup);
  let shouldContinue = !setup?.failure;
  while (shouldContinue) {
    const batch = await cursor.read({
      mode: 'view',
      limit: 1,
      textOffset: 0,
      maxCellBytes: MAX_TABLE_CELL_BYTES,
    });
    yield createReaderStep('nextKeyValue', batch);
    const emitted = run && batch.count > 0 ? await readMapperCall(run, 'map') : undefined;
    if (emitted) yield createMapperStep('map', emitted);
    // A Mapper that overrides `run` can stop before the last record.
    const hasStopped = run !== undefined && batch.count > 0 && !emitted;
    shouldContinue = !batch.done && !emitted?.failure && !hasStopped;
  }
  while (run && !run.task.done) await run.read(createStepRequest(1));
  if (run?.task.cleanup) yield createMapperStep('cleanup', run.task.cleanup);
}

/** Executes the RecordReader and Mapper calls of a map task one at a time. */
export class MapTaskStepper {
  private current?: { split: number; calls: AsyncGenerator<MapperLoopStep> };

  constructor(
    private readonly plannedJob: JobReader,
    private readonly hasMapper = false,
  ) {}

  private async *iterateCalls(split: number): AsyncGenerator<MapperLoopStep> {
    const cursor = await this.plannedJob.openReader(split);
    let run: MapTaskExecution | undefined;
    let closeBatch: ReaderBatch;
    let lastReaderStep = createReaderStep('initialize', cursor.openResult);
    try {
      yield lastReaderStep;
      if (this.hasMapper && !lastReaderStep.failure)
        run = await MapTaskExecution.open(this.plannedJob, split);
      if (run || !cursor.openResult.done)
        for await (const step of iterateReadLoop(cursor, run)) {
          if (step.call === 'nextKeyValue') lastReaderStep = step;
          yield step;
        }
    } finally {
      await run?.close();
      closeBatch = await cursor.close();
    }
    // `close()` repeats the failure that has already been shown, unless closing fails with a different error.
    const isNewFailure = closeBatch.failure?.message !== lastReaderStep.failure?.message;
    yield createReaderStep('close', {
      ...closeBatch,
      failure: isNewFailure ? closeBatch.failure : undefined,
    });
  }

  async runSteps(split: number, callCount: number, shouldRestart: boolean): Promise<MapperLoopStep[]> {
    if (shouldRestart || this.current?.split !== split) {
      await this.current?.calls.return(undefined);
      this.current = { split, calls: this.iterateCalls(split) };
    }
    const { current } = this;
    const steps: MapperLoopStep[] = [];
    while (steps.length < callCount) {
      const next = await current.calls.next();
      if (next.done) break;
      steps.push(next.value);
    }
    return steps;
  }
}
