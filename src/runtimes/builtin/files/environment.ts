import type { Conf, Job, RuntimeOptions, StoreAccessOptions } from '../../../common/data/job';
import { Configuration, type EngineEnvironment, getLocalBlockSize } from '../../../engine/conf/configuration';
import { INPUT_DIR } from '../../../engine/conf/keys';
import type { FileSystem } from '../../../engine/fs/file-system';
import { formatInputDir } from '../../../engine/fs/input-paths';
import { getPathRoot, getScheme, Path } from '../../../engine/fs/path';
import { readRange } from '../../../engine/io/fs-data-input-stream';
import { toForwardSlashes } from '../../../platform/paths';
import { ChecksumFileSystem } from '../../../storage/local/checksum-file-system';
import { createMissingBucketError } from '../../../storage/providers/s3/endpoint';
import { createEndpoint, isBucketList } from '../../../storage/registry';
import { RemoteFileSystem } from '../../../storage/remote/file-system';
import { decodeAhead, HAS_SECOND_CORE } from '../bzip2-decode-ahead';
import type { JobFileSystem } from './job-file-system';
import { ListingSnapshot } from './listing-snapshot';
import type { RunningTask } from './running-task';

const LOCAL_ROOT = new Path('/');

export type FileAccessOptions = Pick<RuntimeOptions, 'snapshots' | 'projectDir'> & StoreAccessOptions;

/** The file systems of one job, and the task that is currently reading from them. */
export class JobEnvironment implements EngineEnvironment {
  readonly layouts: Job['layouts'];
  readonly workingDirectory: string;
  decodeAhead = HAS_SECOND_CORE ? decodeAhead : undefined;
  usesSubSplits = false;

  constructor(
    readonly job: Job,
    private readonly options: FileAccessOptions,
    readonly snapshot = new ListingSnapshot(),
  ) {
    this.layouts = job.layouts;
    this.workingDirectory = toForwardSlashes(options.projectDir ?? process.cwd());
  }

  /**
   * The task whose code is running. Stored in `snapshot`, because the file systems that use the task may
   * outlive this job.
   */
  get task(): RunningTask | undefined {
    return this.snapshot.task;
  }

  set task(task: RunningTask | undefined) {
    this.snapshot.task = task;
  }

  /** The remote file systems that have been created so far. */
  get remoteFileSystems(): FileSystem[] {
    return this.snapshot.remoteFileSystems;
  }

  createConfiguration(overrides: Conf = {}, paths = this.job.paths): Configuration {
    return new Configuration(this, {
      ...this.job.conf,
      ...overrides,
      [INPUT_DIR]: formatInputDir(paths),
    });
  }

  getFileSystem(path: Path, conf: Configuration): JobFileSystem {
    const scheme = getScheme(path.toString());
    const root = scheme ? getPathRoot(path.toString()) : '';
    const fileSystem = this.snapshot.getFileSystem(root, () => this.createFileSystem(scheme, path, conf));
    // An audit varies the block size between plans that share this file system.
    if (fileSystem.delegate instanceof ChecksumFileSystem)
      fileSystem.delegate.blockSize = getLocalBlockSize(conf);
    return fileSystem;
  }

  getLocalFileSystem(conf: Configuration): ChecksumFileSystem {
    return this.getFileSystem(LOCAL_ROOT, conf).delegate as ChecksumFileSystem;
  }

  readBytes(filePath: string, start: number, length: number): Buffer {
    this.task = undefined;
    const path = new Path(filePath);
    const fileSystem = path.getFileSystem(this.createConfiguration());
    if (fileSystem.getFileStatus(path)?.isDirectory() !== false) return Buffer.alloc(0);
    const source = fileSystem.openSource(path);
    try {
      return readRange(source, start, length);
    } finally {
      source.close();
    }
  }

  private createFileSystem(scheme: string | undefined, path: Path, conf: Configuration): FileSystem {
    if (scheme === undefined)
      return new ChecksumFileSystem(getLocalBlockSize(conf), this.options.snapshots, (diagnostic) =>
        this.task?.diagnostics.push(diagnostic),
      );
    const uri = path.toString();
    // The bucket list can be browsed, but is not a valid input path.
    if (isBucketList(getPathRoot(uri))) throw createMissingBucketError();
    return new RemoteFileSystem(createEndpoint(uri, conf, this.options), conf);
  }
}
