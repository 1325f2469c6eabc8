import type { ReaderDiagnostic } from '../../common/data/findings';
import type { Conf } from '../../common/data/job';
import type { ByteRange } from '../../common/data/records';
import type { SkippedFile } from '../../common/data/splits';
import type { AnomalyLog } from '../anomalies/log';
import type { Configuration } from '../conf/configuration';
import type { FileStatus } from '../fs/file-system';

/** @internal */
export interface FileLister {
  listStatus(job: JobContext): FileStatus[];
}

export class JobContext {
  readonly #conf: Configuration;
  /**
   * @internal The files that the listing included, for display in the preview. `skippedFiles` has the
   * excluded files.
   */
  files: FileStatus[] = [];
  /**
   * @internal If set, this function is called instead of the format's `listStatus`, and may return an earlier
   * result.
   */
  listingCache?: (format: FileLister, context: JobContext) => FileStatus[];
  /** @internal */
  readonly skippedFiles: SkippedFile[] = [];

  /** @internal Properties that planning computes and that the job's readers need, in any thread. */
  readonly sharedConf: Conf = {};

  constructor(conf: Configuration) {
    this.#conf = conf;
  }

  getConfiguration(): Configuration {
    return this.#conf;
  }

  /** @internal */
  setSharedProperty(key: string, value: string): void {
    this.sharedConf[key] = value;
    this.#conf.set(key, value);
  }
}

/** A built-in reader that reports the byte ranges of its records. */
interface RecordRangeProvider {
  getRange(): ByteRange | undefined;
  /** Returns the file offset up to which records have been read, or undefined if the file is compressed. */
  getFileOffset(): number | undefined;
}

export class TaskAttemptContext extends JobContext {
  /** @internal The diagnostics that readers reported for this split. Findings are derived from them. */
  readonly diagnostics: ReaderDiagnostic[] = [];
  /**
   * @internal The log in which built-in readers record anomalies. Undefined if anomaly checks are disabled.
   */
  anomalyLog?: AnomalyLog;
  /** @internal Called with each record of a custom reader. */
  onRecord?: (key: unknown, value: unknown) => void;
  /**
   * @internal The most recently initialized built-in reader. Supplies the byte ranges for a custom reader
   * that wraps the built-in reader.
   */
  builtinReader?: RecordRangeProvider;
  /** @internal The path of the file that is being read. */
  inputFile?: string;
}
