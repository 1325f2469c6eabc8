import type { Configuration } from '../conf/configuration';
import type { FileStatus } from '../fs/file-system';
import type { JobContext } from '../mapreduce/context';
import type { PartitionColumn } from './partition-values';

/** Decides which files a DataFrame reads, and supplies the metadata that their rows need. */
export interface FileSource {
  /**
   * Returns the files to read. Adds excluded entries to `job.skippedFiles`, and stores the properties that
   * the readers need in `job.sharedConf`.
   */
  listFiles(job: JobContext): FileStatus[];
  /** Returns the partition columns that are added to each row of the file at `path`. */
  getPartitionValues(path: string, conf: Configuration): PartitionColumn[];
}
