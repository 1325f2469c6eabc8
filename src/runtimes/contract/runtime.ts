// The interfaces between the features and the runtimes that run a format.
import type { Cursor } from '../../common/data/batch';
import type { RecordDigest, DigestRequest } from '../../common/data/digest';
import type { FileInspection, FileRangeReader, FileSample } from '../../common/data/inspection';
import type { Conf, Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { FileVersion, InputFile, SplitInfo, SplitPart } from '../../common/data/splits';
import type { Failure } from '../../common/failure';
import type { MapCursor, MapTaskOptions } from '../../common/mapreduce/map-task';
import type { RuntimeHooks } from './hooks';

export interface PlanOptions {
  /** When this signal is aborted, the result is disposed. */
  signal?: AbortSignal;
  /** Whether to reload the user's code. */
  reload?: boolean;
  /** The built-in engine lists the input only once for consecutive calls that have the same id. */
  listingId?: string;
}

/** Runs formats: the built-in engine in this process, a script in another process, or Hadoop on a JVM. */
export interface Runtime extends Disposable {
  /**
   * Each plan copies these options, so a later change to `snapshots` or `driverLayer` affects only later
   * plans.
   */
  readonly options: RuntimeOptions;
  readonly hooks: RuntimeHooks;
  /** Computes the splits of `job`. Existing plans remain valid. */
  planJob(job: Job, options?: PlanOptions): Promise<PlannedJob>;
  /** Opens the file systems of `job`, without loading its format or computing splits. */
  openInputFiles(job: Job, options?: PlanOptions): InputFiles & Disposable;
  dispose(): void;
}

/** Overrides the input paths of a job, and adds to its configuration. */
export interface FileListingRequest {
  paths?: string[];
  conf?: Conf;
}

export type FileListing = Pick<SplitPlan, 'files' | 'skippedFiles'>;

/** The files of a job, read with its configuration and credentials. */
export interface InputFiles {
  /**
   * Lists files as TextInputFormat does. A subdirectory that is not listed recursively is reported in
   * `skippedFiles`.
   */
  listFiles(request?: FileListingRequest): Promise<FileListing>;
  readBytes: FileRangeReader;
  inspectFile(file: InputFile): Promise<FileInspection>;
  sampleFile(file: InputFile): Promise<FileSample>;
}

/** The part of a planned job that reads its splits and files. */
export interface JobReader {
  readonly job: Job;
  readonly plan: SplitPlan;
  readonly inputFiles: InputFiles;
  /** If `omitHosts` is true, `hosts` may be empty, which avoids a request to a remote store. */
  getSplits(firstIndex: number, count: number, omitHosts?: boolean): Promise<SplitInfo[]>;
  /**
   * Opens a RecordReader for a split. If `parts` is set, reads `parts` instead of the split's parts. The JVM
   * runtime accepts only one part.
   */
  openReader(splitIndex: number, parts?: SplitPart[]): Promise<Cursor>;
  /**
   * Runs the job's Mapper on a split, with a separate reader. Rejects unless the plan has a `mapperClass`.
   */
  openMapper(splitIndex: number, options?: MapTaskOptions): Promise<MapCursor>;
}

/** An immutable plan. Once it is disposed, its cursors are closed and every call rejects. */
export interface PlannedJob extends JobReader, Disposable {
  readonly runtime: Runtime;
  readonly runtimeOptions: RuntimeOptions;
  readonly options: PlanOptions;
  computeDigests(request: DigestRequest): Promise<RecordDigest[]>;
  /**
   * Returns the version of a local input file at planning time, for the threads that read the file.
   * `isShared` is true if several threads will read the file. Only the in-process built-in engine implements
   * this method.
   */
  getFileVersion?(path: string, isShared: boolean): FileVersion | undefined;
  /**
   * Runs a test of the job's format, and returns its failure, if any. Only runtimes that run a user's code
   * implement this method.
   */
  runTest?(test: TestSources): Promise<Failure | undefined>;
  dispose(): void;
}

export interface TestSources {
  /** A script's path, or a Java class's name. */
  name: string;
  source: string;
  /** The sources of stubs for the Java test framework, by class name. */
  stubs?: Record<string, string>;
}
