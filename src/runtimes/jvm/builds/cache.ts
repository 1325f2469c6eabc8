// Caches project descriptions. A build tool takes seconds to produce a description, so each description is
// reused until one of its input files changes.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { getCachePath, getModificationTime, listPaths, writeFileAtomically } from '../tools';
import type { JvmProject } from './build';

/**
 * A description with a `problem` expires after this time, since an unreachable repository may become
 * available again.
 */
const FAILED_BUILD_CACHE_TTL_MS = 10 * 60_000;

/** Returns the files in `paths`, with each directory replaced by all the files below it. */
export const expandPaths = (paths: string[]): string[] =>
  paths
    .flatMap((entry) => [entry, ...listPaths(entry, true)])
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() !== true);

/**
 * Hashes the paths and contents of `files`. Modification times are unreliable, since a checkout or a copy can
 * set them earlier or later.
 */
export function hashFiles(files: string[]): string {
  const hash = createHash('sha256');
  for (const file of files) hash.update(file).update(fs.existsSync(file) ? fs.readFileSync(file) : '');
  return hash.digest('hex');
}

/**
 * The fingerprint includes the number of missing jars and source directories, since a `clean` task deletes
 * generated sources.
 */
function computeFingerprint({ buildFiles, classpath, sourceDirs }: JvmProject): string {
  const requiredPaths = [...classpath.filter((entry) => entry.endsWith('.jar')), ...sourceDirs];
  return hashFiles(expandPaths(buildFiles)) + requiredPaths.filter((entry) => !fs.existsSync(entry)).length;
}

export async function getCachedProject(
  keys: string[],
  loadProject: () => Promise<JvmProject>,
): Promise<JvmProject> {
  const cacheFile = getCachePath('project', ...keys);
  if (fs.existsSync(cacheFile)) {
    const cacheEntry = JSON.parse(fs.readFileSync(cacheFile, 'utf8')) as {
      project: JvmProject;
      fingerprint: string;
    };
    const isExpired =
      cacheEntry.project.problem && Date.now() - getModificationTime(cacheFile) > FAILED_BUILD_CACHE_TTL_MS;
    if (!isExpired && cacheEntry.fingerprint === computeFingerprint(cacheEntry.project))
      return cacheEntry.project;
  }
  const project = await loadProject();
  writeFileAtomically(cacheFile, JSON.stringify({ project, fingerprint: computeFingerprint(project) }));
  return project;
}
