// Detects changes to local input files for a format that runs in another process.
import fs from 'node:fs';
import type { InputFile } from '../../common/data/splits';
import { getScheme } from '../../engine/fs/path';
import { FileVersions } from '../../storage/local/file-versions';

/**
 * Records the versions of the planned files. The guard outlives the reader's process, which would otherwise
 * plan with the changed files after a restart.
 */
export class InputGuard {
  private readonly versions: FileVersions;

  constructor(files: InputFile[], snapshots?: Record<string, string>) {
    this.versions = new FileVersions(snapshots);
    for (const { path } of files) {
      // A file that exists only in a driver's sandbox cannot change.
      const stats =
        !getScheme(path) && fs.statSync(this.versions.resolveFile(path), { throwIfNoEntry: false });
      if (stats) this.versions.recordVersion(path, stats);
    }
  }

  /**
   * Call before a read. Returns a function that throws if one of the files has changed. `listFiles` selects
   * the files to check, and is called only if the job has several local files; without `listFiles`, all files
   * are checked.
   */
  async createVerifier(listFiles?: () => Promise<{ path: string }[]>): Promise<() => void> {
    const { versions } = this;
    versions.startReading();
    const paths =
      listFiles && versions.size > 1 ? (await listFiles()).map(({ path }) => path) : [...versions.keys()];
    if (listFiles) for (const path of paths) versions.addFingerprint(path);
    return () => paths.forEach((path) => versions.verifyVersion(path));
  }
}
