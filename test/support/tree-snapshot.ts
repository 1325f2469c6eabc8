import fs from 'node:fs';
import path from 'node:path';

/**
 * Returns the names, metadata and contents of all entries under `directory`, without following symbolic
 * links.
 */
export function captureTree(directory: string): unknown[] {
  return fs
    .readdirSync(directory)
    .sort()
    .map((name) => {
      const file = path.join(directory, name);
      const stats = fs.lstatSync(file);
      const metadata = [name, stats.mode, stats.nlink, stats.mtimeMs];
      if (stats.isSymbolicLink()) return [...metadata, fs.readlinkSync(file)];
      return [...metadata, stats.isDirectory() ? captureTree(file) : fs.readFileSync(file, 'latin1')];
    });
}
