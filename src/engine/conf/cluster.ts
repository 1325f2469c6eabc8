import type { Conf, Job } from '../../common/data/job';
import { getScheme } from '../fs/path';
import { toHadoopKey } from './keys';

/** The keys of the default file system and the working directory, with their Hadoop 1 aliases. */
const CLUSTER_KEYS = new Set([
  'fs.defaultFS',
  'fs.default.name',
  'mapreduce.job.working.dir',
  'mapred.working.dir',
]);

/**
 * Returns the job's configuration, without `CLUSTER_KEYS` if all input paths are local. Otherwise Hadoop
 * would connect to the default file system only to set the input paths.
 */
export function withoutUnusedClusterKeys({ conf, paths }: Job): Conf {
  if (paths.some((pattern) => getScheme(pattern) !== undefined)) return conf;
  return Object.fromEntries(Object.entries(conf).filter(([key]) => !CLUSTER_KEYS.has(toHadoopKey(key))));
}
