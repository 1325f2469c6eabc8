import type { Conf } from './data/job';
import type { CsvColumn } from './data/records';

export interface SourceLocation {
  path: string;
  /** `line` and `column` are 1-based. */
  line: number;
  column?: number;
  text: string;
}

/** The prefix of `Failure.key` if a Writable layout caused the failure. The class name follows the prefix. */
export const LAYOUT_KEY_PREFIX = 'layout:';

/**
 * The unset configuration keys that a custom format requested. A value is true if the format passed no
 * default for that key.
 */
export type UnsetKeys = Record<string, boolean>;

/** The location of a failure. */
interface FailureLocation {
  path?: string;
  split?: number;
  /** The number of records in the split before the failure. */
  record?: number;
  offset?: number;
  /** The input that the reader was processing. */
  input?: string;
  /** The stack frames that are in the user's source files. */
  frames?: SourceLocation[];
  /**
   * The Mapper method that failed. Unset if the reader failed. If set, `record` is the index of the Mapper's
   * input record.
   */
  inMapper?: 'setup' | 'map' | 'cleanup';
}

/** The diagnostic details of a failure, and the suggested fix. */
interface FailureHint {
  remedy?: string;
  /** The exception that Hadoop throws for the same input. */
  hadoop?: string;
  /** The complete stack trace, or a build's log. */
  trace?: string;
  /** The configuration key that caused the failure. */
  key?: string;
  /** Configuration that would avoid the failure. */
  fix?: Conf;
  /** The id of the finding that explains the cause. */
  finding?: string;
  unsetKeys?: UnsetKeys;
  /** @internal The button that the panel offers. */
  action?: 'trust' | 'fetchHadoop' | 'setToken' | 'chooseCredentials' | 'allowWrites';
  /** @internal The failures of later files in the same split, which the task would not reach. */
  laterFailures?: Failure[];
}

/** The kind of a failure, which determines whether reading continues and whether it may be retried. */
export type FailureKind =
  /** A deterministic failure that is caused by the input, the configuration or the user's code. */
  | { kind?: undefined }
  /** The user's sources do not compile. */
  | { kind: 'compile'; compileErrors?: SourceLocation[] }
  /**
   * The reader was terminated, or exited its own process. `endless` means that it produced records
   * indefinitely.
   */
  | { kind: 'stopped'; endless?: boolean }
  /** A server did not respond, and a retry may succeed. */
  | { kind: 'transient' }
  /**
   * A record does not match an export's header. `widened` (key and value classes) or `columns` describes a
   * header that would match.
   */
  | { kind: 'header-mismatch'; widened?: string[]; columns?: CsvColumn[] };

export type FailureDetails = FailureLocation & FailureHint & FailureKind;

export type Failure = FailureDetails & { message: string };

export function getCompileErrors(failure: FailureDetails | undefined): SourceLocation[] | undefined {
  return failure?.kind === 'compile' ? failure.compileErrors : undefined;
}

/** The number of failed files, and a truncated list with one failure per file. */
export interface FailedFileSummary {
  count: number;
  firstFailures: Failure[];
}
