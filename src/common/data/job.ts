// Types that describe a job's input, format and runtime options.
import type { DriverLayer } from './file-operations';
import type { SplitPart } from './splits';

// ---- The job

export type HadoopApi = 'mapreduce' | 'mapred';
/**
 * The algorithm that computes a format's splits: by size, by line count, by combining files, by Spark's file
 * packing, or the format's custom `getSplits`. Only engine/planners compares this name.
 */
export type PlannerName = 'size' | 'lines' | 'combine' | 'dataframe' | 'custom';
export type FormatFamilyName = 'hadoop' | 'spark';

export type Conf = Record<string, string>;

export interface JobOptions {
  /** A class name, or the absolute path of a `.ts`, `.js` or `.java` file. */
  format: string;
  conf: Conf;
  /** The layouts of custom Writables, by class name. */
  layouts?: Record<string, string>;
  /** Runs a built-in format on real Hadoop. */
  jvm?: boolean;
  /** A Mapper's class name, or the absolute path of its `.java` file. If set, the job runs on the JVM. */
  mapper?: string;
}

export interface Job extends JobOptions {
  /** Absolute glob patterns. */
  paths: string[];
  /**
   * The split of one logged task, which replaces the planned splits. `paths` then lists the files of that
   * split.
   */
  task?: SplitPart[];
  /** A source file, such as the driver's, whose project contains the classes that the job references. */
  project?: string;
}

/** The identity that is sent to a WebHDFS server. */
export interface WebHdfsCredentials {
  user?: string;
  /** Delegation tokens, keyed by the server or name service that each token is for. */
  tokens?: Record<string, string>;
}

/** Restrictions on the S3 properties that a job may set. */
export interface S3Access {
  /**
   * The configuration from the user's settings, present only in an untrusted workspace. A job property that
   * selects an endpoint or credentials must then equal its value in `trustedConf`.
   */
  trustedConf?: Conf;
}

/** The credentials and restrictions that remote stores need in addition to a job's configuration. */
export type StoreAccessOptions = Pick<RuntimeOptions, 'webhdfs' | 's3'>;

/** Options for running a job. They are never accepted from the webview. */
export interface RuntimeOptions {
  /** Whether a user's reader, a JVM or a build tool may be started. */
  allowCode: boolean;
  /** The number of seconds without progress after which a reader is stopped. */
  timeoutSeconds: number;
  /** Disables the write sandbox. */
  allowWrites?: boolean;
  /** The maximum number of bytes that one JVM may store in its write sandbox. */
  sandboxLimitBytes?: number;
  driverLayer?: DriverLayer;
  javaHome?: string;
  jvmOptions?: string[];
  /** Additional class path entries: jars, directories and Maven coordinates. */
  classpath?: string[];
  /** Includes stack traces in failures. */
  verbose?: boolean;
  /** The directory in which to search for a Maven or Gradle project, if the format is not a source file. */
  projectDir?: string;
  /** The text of unsaved editors by file path, which is read instead of the files on disk. */
  snapshots?: Record<string, string>;
  webhdfs?: WebHdfsCredentials;
  s3?: S3Access;
  /** Waits for a debugger before the reader runs. */
  debug?: boolean;
  sparkMaster?: string;
}

export interface FormatOption {
  key: string;
  label: string;
  type: 'size' | 'count' | 'bytes' | 'text' | 'boolean' | 'choice';
  default?: string;
  choices?: string[];
  /** Displays the option only under "More…". */
  isAdvanced?: boolean;
  isForDirectories?: boolean;
  /** Marks the block size option. A store with its own block size property replaces `key` and `default`. */
  isBlockSize?: boolean;
}

export interface FormatInfo {
  id: string;
  name: string;
  /** Unset for a custom format. */
  api?: HadoopApi;
  /**
   * `family` and `hasInputFormat` come from the format's `FormatFamily`. Both are unset for a custom format.
   */
  family?: FormatFamilyName;
  hasInputFormat?: boolean;
  summary: string;
  options: FormatOption[];
}

export type BlockSizeOption = Required<Pick<FormatOption, 'key' | 'default'>>;
