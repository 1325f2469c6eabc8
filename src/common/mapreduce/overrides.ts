// The user's overrides in a panel, which apply on top of the job that the driver submits.
import type { Conf, JobOptions } from '../data/job';
import type { JobSubmission } from './driver';

/** The status of a panel's driver, for display in the banner. */
export interface DriverStatus extends Partial<Pick<JobSubmission, 'jobName' | 'findings' | 'output'>> {
  program: string;
  /** The driver's arguments, with secrets masked. */
  arguments: string;
  isRunning: boolean;
  hasFailed: boolean;
  /** Set once the driver has submitted a job. */
  submittedJob?: JobOptions;
}

/** Returns the keys that were added, changed or removed in `currentConf`, relative to `submittedConf`. */
export function getOverriddenKeys(submittedConf: Conf, currentConf: Conf): string[] {
  return Object.keys({ ...submittedConf, ...currentConf }).filter(
    (key) => submittedConf[key] !== currentConf[key],
  );
}

/**
 * Returns `newSubmission` with the user's overrides applied. The overrides are the differences between
 * `editedJob` and `previousSubmission`.
 */
export function applyOverrides<Options extends JobOptions & { project?: string }>(
  editedJob: Options,
  previousSubmission: Options | undefined,
  newSubmission: Options,
): Options {
  const base = previousSubmission ?? editedJob;
  const overriddenKeys = new Set(getOverriddenKeys(base.conf, editedJob.conf));
  const conf = Object.fromEntries([
    ...Object.entries(newSubmission.conf).filter(([key]) => !overriddenKeys.has(key)),
    ...Object.entries(editedJob.conf).filter(([key]) => overriddenKeys.has(key)),
  ]);
  const { format } = editedJob.format === base.format ? newSubmission : editedJob;
  const { jvm } = !editedJob.jvm === !base.jvm ? newSubmission : editedJob;
  const { mapper, project } = editedJob.mapper === base.mapper ? newSubmission : editedJob;
  return { ...editedJob, format, conf, jvm, mapper, project };
}
