import { isDeepStrictEqual } from 'node:util';
import type { Job } from '../../../common/data/job';
import type { FileStatus, FileSystem } from '../../../engine/fs/file-system';
import { JobContext } from '../../../engine/mapreduce/context';
import { isSplitOnlyChange } from '../../../engine/registry/planners';
import { LocalFileSystem } from '../../../storage/local/local-file-system';
import { CachingFileSystem, JobFileSystem } from './job-file-system';
import type { RunningTask } from './running-task';

function hasSameListing(a: Job, b: Job): boolean {
  // Block size properties affect each file's status as well as the split boundaries, so these properties are
  // compared too.
  const getListingInputs = ({ format, paths, conf }: Job): unknown => [
    format,
    paths,
    Object.entries(conf).filter(([key]) => /block/i.test(key)),
  ];
  return isSplitOnlyChange(a.conf, b.conf) && isDeepStrictEqual(getListingInputs(a), getListingInputs(b));
}

/**
 * The file systems of one plan. If the snapshot has an `id`, the file systems cache their metadata and are
 * shared by several plans.
 */
export class ListingSnapshot {
  /** The task whose code is running. */
  task?: RunningTask;
  readonly remoteFileSystems: FileSystem[] = [];
  private readonly fileSystems = new Map<string, JobFileSystem>();
  /** The last result of a built-in format's `listStatus`. */
  private cachedListing?: { job: Job; files: FileStatus[]; context: JobContext };

  constructor(readonly id?: string) {}

  /**
   * Returns a cache through which jobs that differ only in split size share one `listStatus` call, or
   * undefined if the snapshot has no `id`.
   */
  getListingCache(job: Job): JobContext['listingCache'] {
    if (this.id === undefined) return undefined;
    return (format, context) => {
      if (!this.cachedListing || !hasSameListing(this.cachedListing.job, job)) {
        const listingContext = new JobContext(context.getConfiguration());
        this.cachedListing = { job, files: format.listStatus(listingContext), context: listingContext };
      }
      const { skippedFiles, sharedConf } = this.cachedListing.context;
      for (const file of skippedFiles) context.skippedFiles.push(file);
      for (const [key, value] of Object.entries(sharedConf)) context.setSharedProperty(key, value);
      return [...this.cachedListing.files];
    };
  }

  getFileSystem(root: string, createFileSystem: () => FileSystem): JobFileSystem {
    const existingFileSystem = this.fileSystems.get(root);
    if (existingFileSystem) return existingFileSystem;
    const FileSystemClass = this.id === undefined ? JobFileSystem : CachingFileSystem;
    const fileSystem = new FileSystemClass(createFileSystem(), () => this.task);
    this.fileSystems.set(root, fileSystem);
    if (!(fileSystem.delegate instanceof LocalFileSystem)) this.remoteFileSystems.push(fileSystem);
    return fileSystem;
  }
}

/**
 * Only the latest snapshot is retained: a process serves one panel or command, which never reuses an earlier
 * snapshot.
 */
let latestSnapshot: ListingSnapshot | undefined;

export function getListingSnapshot(id: string): ListingSnapshot {
  if (latestSnapshot?.id !== id) latestSnapshot = new ListingSnapshot(id);
  return latestSnapshot;
}
