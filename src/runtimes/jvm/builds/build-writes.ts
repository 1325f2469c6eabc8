// Maven and Gradle run outside the write sandbox, since a job needs the sources and classes that they
// generate. Their writes are detected by comparing snapshots of the project from before and after the build.
import fs from 'node:fs';
import path from 'node:path';
import type { FileOperation } from '../../../common/data/file-operations';
import { toForwardSlashes } from '../../../platform/paths';

/**
 * Limits a snapshot, since a project may contain a large data set. The traversal is breadth-first, so the
 * deepest entries are omitted.
 */
const MAX_ENTRY_COUNT = 200_000;
const SKIPPED_DIRECTORIES = new Set(['.git', 'node_modules']);
/**
 * Matches a build output directory. Any change below such a directory is reported as a single write to the
 * directory.
 */
const OUTPUT_DIRECTORY = /^.*?(?:^|[\\/])(?:target|build|\.gradle|\.kotlin)(?=[\\/])/;
const DIRECTORY_MARKER = 'directory';

/**
 * Maps each path below `root`, relative to `root`, to `DIRECTORY_MARKER` or to a file's size and modification
 * time.
 */
type DirectorySnapshot = Map<string, string>;

function takeSnapshot(root: string): DirectorySnapshot {
  const snapshot: DirectorySnapshot = new Map();
  const directories = [''];
  for (const directory of directories) {
    if (snapshot.size > MAX_ENTRY_COUNT) break;
    try {
      for (const name of fs.readdirSync(path.join(root, directory))) {
        const entry = path.join(directory, name);
        const stats = fs.lstatSync(path.join(root, entry), { throwIfNoEntry: false });
        if (stats)
          snapshot.set(entry, stats.isDirectory() ? DIRECTORY_MARKER : `${stats.size} ${stats.mtimeMs}`);
        if (stats?.isDirectory() && !SKIPPED_DIRECTORIES.has(name)) directories.push(entry);
      }
    } catch {
      // Skip an unreadable directory, which the build tool cannot read either.
    }
  }
  return snapshot;
}

/** Removes the directories that the build created and left empty, as Maven does with `target`. */
function removeEmptyDirectories(root: string, before: DirectorySnapshot, after: DirectorySnapshot): void {
  for (const [entry, state] of [...after].reverse()) {
    if (state !== DIRECTORY_MARKER || before.has(entry)) continue;
    try {
      fs.rmdirSync(path.join(root, entry));
      after.delete(entry);
    } catch {
      // The directory is not empty.
    }
  }
}

function compareSnapshots(
  root: string,
  before: DirectorySnapshot,
  after: DirectorySnapshot,
): FileOperation[] {
  const operationNames = new Map<string, string>();
  for (const entry of new Set([...before.keys(), ...after.keys()])) {
    const parent = path.dirname(entry);
    // The creation or deletion of a directory is reported once, not for each of its entries.
    const isCoveredByParent = parent !== '.' && before.has(parent) !== after.has(parent);
    if (before.get(entry) === after.get(entry) || isCoveredByParent) continue;
    const outputDirectory = OUTPUT_DIRECTORY.exec(entry)?.[0];
    if (outputDirectory !== undefined) operationNames.set(outputDirectory, 'write');
    else if (!after.has(entry)) operationNames.set(entry, 'delete');
    else operationNames.set(entry, before.has(entry) ? 'write' : 'create');
  }
  return Array.from(operationNames, ([entry, name]) => ({
    outcome: 'performed',
    name,
    targets: [toForwardSlashes(path.join(root, entry))],
  }));
}

/**
 * Runs `runBuild`, and calls `onFileOperations` with the changes that occurred below `root` during the build.
 */
export async function reportBuildWrites<T>(
  root: string,
  onFileOperations: ((operations: FileOperation[]) => void) | undefined,
  runBuild: () => Promise<T>,
): Promise<T> {
  const before = takeSnapshot(root);
  try {
    return await runBuild();
  } finally {
    const after = takeSnapshot(root);
    // If `before` was truncated at `MAX_ENTRY_COUNT`, a directory that is missing from it may predate the
    // build.
    if (before.size <= MAX_ENTRY_COUNT) removeEmptyDirectories(root, before, after);
    const operations = compareSnapshots(root, before, after);
    if (operations.length > 0) onFileOperations?.(operations);
  }
}
