import type { Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { toError } from '../../common/errors';
import type { Configuration } from '../../engine/conf/configuration';
import { selectPlanner, FileInputFormat, planSplits } from '../../engine/formats/file-input-format';
import type { FileStatus } from '../../engine/fs/file-system';
import { Path } from '../../engine/fs/path';
import { JobContext } from '../../engine/mapreduce/context';
import type { InputFormat } from '../../engine/mapreduce/input-format';
import type { SplitList } from '../../engine/mapreduce/split';
import { WritableFactory } from '../../engine/writables/factory';
import { clearPageCache } from '../../storage/remote/page-cache';
import type { RuntimeHooks } from '../contract/hooks';
import { AbortableResource } from '../contract/abortable-resource';
import type { InputFiles, PlannedJob, PlanOptions, Runtime } from '../contract/runtime';
import { JobEnvironment } from './files/environment';
import { createBuiltinInputFiles, toInputFile } from './files/input-files';
import { getListingSnapshot } from './files/listing-snapshot';
import { runWithPlanDiagnosis, getPathFindings } from './input-failures';
import {
  loadBuiltinFormat,
  type LoadedFormat,
  NO_SANDBOX,
  type ReadContext,
  runGuarded,
  type FormatSandbox,
} from './loaded-format';
import { planLoggedTask } from './logged-task-splits';
import { BuiltinPlannedJob } from './planned-job';
import { ContentPacker, RecordPacker } from './records/record-packer';
import { getSplitParts } from './split-info';

/** Loads a format that is not built in. */
export interface UserFormatLoader {
  sandbox: FormatSandbox;
  load(job: Job, reload: boolean): Promise<LoadedFormat>;
  /** Returns the paths of the source files that have been loaded. */
  getSourcePaths(): string[];
}

/**
 * Returns the statuses of the files that `splits` refer to, for a format that does not use FileInputFormat's
 * listing.
 */
function getSplitFileStatuses(splits: SplitList, conf: Configuration): FileStatus[] {
  const parts = Array.from({ length: splits.length }, (_, index) => getSplitParts(splits.at(index)!)).flat();
  return [...new Set(parts.map(({ path }) => path))].flatMap(
    (filePath) => new Path(filePath).getFileSystem(conf).getFileStatus(new Path(filePath)) ?? [],
  );
}

/** The runtime that runs the built-in engine in the current process. */
export class BuiltinRuntime extends AbortableResource implements Runtime {
  private readonly plannedJobs = new Set<BuiltinPlannedJob>();
  private readonly packer = new RecordPacker();
  private readonly contentPacker = new ContentPacker();
  private readonly sandbox: FormatSandbox;

  constructor(
    readonly options: RuntimeOptions = { allowCode: false, timeoutSeconds: 0 },
    readonly hooks: RuntimeHooks = {},
    private readonly userFormatLoader?: UserFormatLoader,
  ) {
    super();
    this.sandbox = userFormatLoader?.sandbox ?? NO_SANDBOX;
  }

  private createEnvironment(job: Job, { listingId }: PlanOptions): JobEnvironment {
    // Each plan gets a new temporary file for an unsaved editor's text, so `snapshots` is part of the cache
    // key.
    const snapshot =
      listingId === undefined
        ? undefined
        : getListingSnapshot(JSON.stringify([listingId, this.options.snapshots]));
    return new JobEnvironment(job, { ...this.options }, snapshot);
  }

  openInputFiles(job: Job, options: PlanOptions = {}): InputFiles & Disposable {
    const environment = this.createEnvironment(job, options);
    const inputFiles = createBuiltinInputFiles(environment, this.sandbox, () =>
      options.signal?.throwIfAborted(),
    );
    return { ...inputFiles, [Symbol.dispose]: () => undefined };
  }

  private async loadFormat(job: Job, reload: boolean): Promise<LoadedFormat> {
    try {
      const loadedFormat = (await this.userFormatLoader?.load(job, reload)) ?? loadBuiltinFormat(job);
      await loadedFormat.prepare?.();
      return loadedFormat;
    } catch (error) {
      throw toError(this.sandbox.describeError(error));
    }
  }

  async planJob(job: Job, options: PlanOptions = {}): Promise<PlannedJob> {
    const { userFormatLoader, sandbox, packer, plannedJobs } = this;
    options.signal?.throwIfAborted();
    if (options.reload) clearPageCache();
    const loadedFormat = await this.loadFormat(job, options.reload === true);
    options.signal?.throwIfAborted();
    const planningResult = runGuarded(sandbox, () => {
      const { format } = loadedFormat.instantiate();
      const factory = new WritableFactory(job.layouts);
      for (const name of Object.keys(job.layouts ?? {})) factory.parseLayout(name);
      const environment = this.createEnvironment(job, options);
      const conf = environment.createConfiguration();
      const context = { ...loadedFormat, isBuiltin: !userFormatLoader, conf, environment, sandbox, packer };
      return { context, ...this.createPlan(format, context) };
    });
    const digestPacker = userFormatLoader ? this.contentPacker : packer;
    const plannedJob: BuiltinPlannedJob = new BuiltinPlannedJob(this, options, {
      ...planningResult,
      digestPacker,
      onDispose: () => plannedJobs.delete(plannedJob),
    });
    plannedJobs.add(plannedJob);
    return plannedJob;
  }

  private createPlan(
    format: InputFormat<unknown, unknown>,
    { conf, environment }: ReadContext,
  ): { plan: SplitPlan; splits: SplitList; files: FileStatus[] } {
    const { job } = environment;
    const jobContext = new JobContext(conf);
    if (!this.userFormatLoader) jobContext.listingCache = environment.snapshot.getListingCache(job);
    const splits = runWithPlanDiagnosis(environment, () =>
      job.task ? planLoggedTask(format, jobContext, job.task) : planSplits(format, jobContext),
    );
    const { files, skippedFiles, sharedConf } = jobContext;
    const findings = getPathFindings(environment);
    const fileFormat = format instanceof FileInputFormat ? format : undefined;
    const plan: SplitPlan = {
      splitCount: splits.length,
      files: (files.length > 0 ? files : getSplitFileStatuses(splits, conf)).map(toInputFile),
      skippedFiles,
      ...(Object.keys(sharedConf).length > 0 && { addedConf: sharedConf }),
      ...(findings.length > 0 && { findings }),
      planner: selectPlanner(format).name,
      ...(job.task && { task: job.task }),
      api: fileFormat?.hadoopApi ?? 'mapreduce',
      formatMinSize: fileFormat?.getFormatMinSplitSize() ?? 1,
      sources: this.userFormatLoader?.getSourcePaths() ?? [],
      output: this.sandbox.takeOutput(),
    };
    return { plan, splits, files };
  }

  protected releaseResources(): void {
    for (const plannedJob of this.plannedJobs) plannedJob.dispose();
  }
}
