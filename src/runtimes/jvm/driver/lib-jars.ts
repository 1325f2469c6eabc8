import { fileURLToPath } from 'node:url';
import type { Job } from '../../../common/data/job';

/**
 * Returns the local jars of a driver's `-libjars` option, which Hadoop adds to the tasks' class path. Returns
 * an empty array unless the job has a `project`, since a job XML file is data and must not select code to
 * run.
 */
export function getLibJars({ project, conf: { tmpjars = '' } }: Job): string[] {
  if (project === undefined) return [];
  return tmpjars
    .split(',')
    .filter((uri) => /^file:(?:\/[^/]|\/\/\/)/.test(uri))
    .map((uri) => fileURLToPath(uri.replace(/%(?![\da-f]{2})/gi, '%25')));
}
