// Selects the Mapper that the `map` command runs.
import type { Job } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { getConfiguredMapper } from '../../engine/registry/configured-format';
import { resolveMapper } from '../../runtimes/create-runtime';

/**
 * Returns `job` with its Mapper set. `mapperFlag` is a class name, `FILE.java`, or `FILE.java#NAME` to select
 * one of several classes in a file. If `mapperFlag` is undefined, the job's configured Mapper is used.
 */
export function withMapper(job: Job, mapperFlag: string | undefined): Job {
  if (mapperFlag === undefined) {
    const mapper = job.mapper ?? getConfiguredMapper(job.conf);
    if (mapper) return { ...job, mapper };
  }
  if (!mapperFlag?.trim())
    throw new InputError('No Mapper is specified.', {
      remedy: "Pass --mapper with FILE.java or a class name, --conf with a job's XML file, or --driver.",
    });
  const fileAndClassMatch = /^(.+\.java)#([^#/\\]+)$/.exec(mapperFlag);
  if (!fileAndClassMatch) return { ...job, mapper: resolveMapper(mapperFlag, process.cwd()) };
  return {
    ...job,
    project: resolveMapper(fileAndClassMatch[1], process.cwd()),
    mapper: fileAndClassMatch[2],
  };
}
