import type { FileOperation } from '../../../common/data/file-operations';
import { CancelledError, toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import type { BackgroundJobName, MessageToWebview, WorkerEvent } from '../../../common/protocol/messages';
import type { WorkerSupervisor, WorkerProcessOptions } from '../../../worker/supervisor';
import { startWorker } from '../../services';

/**
 * The result of a background job. A job that is superseded by another job with the same name has no result.
 */
export type BackgroundJobResult<T> = { result: T } | { failure: Failure } | { cancelled: true };

/** Runs each background job in a separate process, and cancels a job by terminating its process. */
export class BackgroundJobRunner {
  private readonly workersByName = new Map<BackgroundJobName, WorkerSupervisor>();

  constructor(
    private readonly post: (message: MessageToWebview) => void,
    private readonly onFileOperations: (operations: FileOperation[]) => void,
    private readonly onFetched?: WorkerProcessOptions['onFetched'],
  ) {}

  get isBusy(): boolean {
    return this.workersByName.size > 0;
  }

  /** If `quiet` is set, a failure is not posted to the webview, and the caller must display the failure. */
  async run<T>(
    name: BackgroundJobName,
    runJob: (worker: WorkerSupervisor) => Promise<T>,
    { onEvent, quiet }: { onEvent?: (event: WorkerEvent) => void; quiet?: boolean } = {},
  ): Promise<BackgroundJobResult<T> | undefined> {
    this.workersByName.get(name)?.dispose();
    const worker = startWorker((event) => {
      if (event.type === 'progress') this.post(event);
      else if (event.type === 'fileOperations') this.onFileOperations(event.operations);
      else onEvent?.(event);
    }, this.onFetched);
    this.workersByName.set(name, worker);
    this.post({ type: 'progress', backgroundJob: name, fraction: 0 });
    const jobResult = await runJob(worker).then(
      (result): BackgroundJobResult<T> => ({ result }),
      (error: unknown): BackgroundJobResult<T> =>
        error instanceof CancelledError ? { cancelled: true } : { failure: toFailure(error) },
    );
    if (this.workersByName.get(name) !== worker) return undefined;
    this.workersByName.delete(name);
    worker.dispose();
    this.post({
      type: 'backgroundJobEnded',
      backgroundJob: name,
      failure: 'failure' in jobResult && !quiet ? jobResult.failure : undefined,
    });
    return jobResult;
  }

  cancel(name: BackgroundJobName): void {
    this.workersByName.get(name)?.dispose();
  }

  cancelAllJobs(): void {
    for (const worker of this.workersByName.values()) worker.dispose();
  }

  dispose(): void {
    this.cancelAllJobs();
    this.workersByName.clear();
  }
}
