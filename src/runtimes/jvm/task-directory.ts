// A temporary working directory for a job with cache files, so that their links are not created in the user's
// project.
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../common/data/job';
import { createTemporaryDirectory, type TemporaryDirectory } from '../../platform/cleanup';

const CACHE_KEY = /^(?:mapreduce\.job\.cache\.|mapred\.cache\.|tmp)(?:files|archives)$/;
const MAX_LINKS = 1000;

export function needsTaskDirectory({ mapper, conf }: Job): boolean {
  return Boolean(mapper) && Object.keys(conf).some((key) => CACHE_KEY.test(key));
}

/**
 * Creates a directory with a symbolic link to each entry of `projectDirectory`, so that relative paths still
 * resolve to the project's files.
 */
export function createTaskDirectory(projectDirectory: string): TemporaryDirectory {
  const directory = createTemporaryDirectory();
  try {
    for (const name of fs.readdirSync(projectDirectory).slice(0, MAX_LINKS))
      fs.symlinkSync(path.join(projectDirectory, name), path.join(directory.path, name));
  } catch {
    // On Windows, creating a symbolic link requires a privilege that most users lack. A task on a cluster
    // could not access the project's files either.
  }
  return directory;
}
