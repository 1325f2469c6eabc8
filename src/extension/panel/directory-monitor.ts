import fs from 'node:fs';

const POLL_INTERVAL_MS = 1000;

type DirectoryStatus = fs.Stats | undefined;

function statDirectory(directory: string): Promise<DirectoryStatus> {
  return fs.promises.stat(directory).then(
    (status) => (status.isDirectory() ? status : undefined),
    () => undefined,
  );
}

function isSameDirectory(before: DirectoryStatus, after: DirectoryStatus): boolean {
  if (!before || !after) return before === after;
  // A new directory may reuse an inode number. Where the birth time is unknown, Node reports ctime as
  // `birthtimeMs`.
  const hasSameBirthTime = after.birthtimeMs === before.birthtimeMs || after.birthtimeMs === after.ctimeMs;
  return before.dev === after.dev && before.ino === after.ino && hasSameBirthTime;
}

/**
 * Polls paths for a directory that is created, deleted or replaced. A file system watcher is attached to the
 * directory that exists when the watcher starts, and gets no event when an ancestor directory is renamed.
 */
export class DirectoryMonitor {
  private readonly timer: NodeJS.Timeout;
  private statuses: Promise<DirectoryStatus[]>;
  private isPolling = false;
  private isDisposed = false;

  constructor(
    private readonly directories: string[],
    private readonly onChange: () => void,
  ) {
    this.statuses = Promise.all(directories.map(statDirectory));
    this.timer = setInterval(() => void this.pollDirectories(), POLL_INTERVAL_MS).unref();
  }

  async pollDirectories(): Promise<void> {
    if (this.isPolling) return;
    this.isPolling = true;
    const before = await this.statuses;
    this.statuses = Promise.all(this.directories.map(statDirectory));
    const after = await this.statuses;
    this.isPolling = false;
    if (!this.isDisposed && after.some((status, index) => !isSameDirectory(before[index], status)))
      this.onChange();
  }

  dispose(): void {
    this.isDisposed = true;
    clearInterval(this.timer);
  }
}
