import type { MapTaskStatus } from '../../common/mapreduce/map-results';
import type {
  MapperCallOutput,
  MapBatch,
  MapCursor,
  MapTaskOptions,
  MapRequest,
} from '../../common/mapreduce/map-task';
import type { JobReader } from '../../runtimes/contract/runtime';
import { truncateOutput } from '../preview/pager';

export const truncateMapOutput = (emitted: MapperCallOutput): MapperCallOutput => ({
  ...emitted,
  output: truncateOutput(emitted.output),
});

/** Wraps the cursor of a map task, and tracks the task's position, counters and result. */
export class MapTaskExecution {
  task: MapTaskStatus = { recordCount: 0, done: false, counters: [] };

  private constructor(
    readonly split: number,
    private readonly cursor: MapCursor,
  ) {}

  /** Starts the map task of `split`. The plan must have a `mapperClass`. */
  static async open(
    plannedJob: JobReader,
    split: number,
    options?: MapTaskOptions,
  ): Promise<MapTaskExecution> {
    return new MapTaskExecution(split, await plannedJob.openMapper(split, options));
  }

  async read(request: MapRequest): Promise<MapBatch> {
    const batch = await this.cursor.read(request);
    const { task } = this;
    this.task = {
      recordCount: task.recordCount + batch.count,
      done: batch.done,
      counters: batch.counters,
      setup: task.setup ?? (batch.setup && truncateMapOutput(batch.setup)),
      cleanup: task.cleanup ?? (batch.cleanup && truncateMapOutput(batch.cleanup)),
      failure: task.failure ?? batch.failure,
    };
    return batch;
  }

  async close(): Promise<void> {
    await this.cursor.close();
  }
}
