// The plain data that describes a planned job.
import type { UnsetKeys } from '../failure';
import type { Finding } from './findings';
import type { HadoopApi, Conf, PlannerName } from './job';
import type { InputFile, SkippedFile, SplitPart } from './splits';

export interface SplitPlan {
  splitCount: number;
  files: InputFile[];
  skippedFiles: SkippedFile[];
  planner: PlannerName;
  /** The job's `task`, if it has one. */
  task?: SplitPart[];
  api: HadoopApi;
  formatMinSize: number;
  /** The properties that planning has added to the job's configuration. */
  addedConf?: Conf;
  /** The user's source files that the format was built from. */
  sources: string[];
  /** The format's qualified name, if it runs on the JVM. */
  javaClass?: string;
  /** The qualified name of the job's Mapper, if it has one. */
  mapperClass?: string;
  /** The format's console output during loading and planning. */
  output?: string;
  unsetKeys?: UnsetKeys;
  /** The build files of the format's project. A change to any of these files triggers a reload. */
  buildFiles?: string[];
  /** Findings about the build of the format. */
  findings?: Finding[];
}
