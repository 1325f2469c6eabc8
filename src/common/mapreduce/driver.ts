// Types for a driver program and the job that it submits.
import type { DriverLayer } from '../data/file-operations';
import type { Finding } from '../data/findings';
import type { Conf, Job } from '../data/job';

export interface DriverProgram {
  /** A class name, or the absolute path of a `.java` file. */
  program: string;
  args: string[];
  /**
   * Properties that override any value that the driver sets, both while the driver runs and in the submitted
   * job.
   */
  overrides?: Conf;
}

export interface JobSubmission {
  /**
   * The submitted job: its paths, format, Mapper and `project`, and the properties that differ from Hadoop's
   * defaults.
   */
  job: Job;
  /** The driver's qualified class name. `jobName` is the job name that the driver set. */
  javaClass: string;
  jobName?: string;
  /** Unset if the driver changed no file. */
  layer?: DriverLayer;
  /** The user's source files that the driver was built from. */
  sources: string[];
  /** The driver's console output. */
  output?: string;
  /** Findings about the driver, such as a warning that it may submit further jobs. */
  findings: Finding[];
}
