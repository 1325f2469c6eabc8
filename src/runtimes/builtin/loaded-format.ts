import type { Job } from '../../common/data/job';
import { toError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { Configuration } from '../../engine/conf/configuration';
import type { InputFormat } from '../../engine/mapreduce/input-format';
import { findBuiltinFormat } from '../../engine/registry/formats';
import type { JobEnvironment } from './files/environment';
import type { RecordPacker } from './records/record-packer';

/**
 * The duration of one time slice. A read returns after approximately this duration, so that its caller can
 * report progress or cancel.
 */
export const TIME_SLICE_MS = 50;

/**
 * Supervises calls from the runtime into the format's code. Built-in formats use `NO_SANDBOX`, which only
 * catches errors.
 */
export interface FormatSandbox {
  /**
   * Runs `action`. If `action` throws or is interrupted as stuck, returns the result of `onError` instead.
   */
  guard<T>(action: () => T, onError: (error: unknown) => T): T;
  /** Reports that the format's code is making progress. */
  reportHeartbeat(): void;
  /** Returns and clears the output that has been printed since the previous call. */
  takeOutput(): string | undefined;
  describeError(error: unknown): Failure;
}

export const NO_SANDBOX: FormatSandbox = {
  guard(action, onError) {
    try {
      return action();
    } catch (error) {
      return onError(error);
    }
  },
  reportHeartbeat: () => undefined,
  takeOutput: () => undefined,
  describeError: toFailure,
};

/** Runs `action` under the guard of `sandbox`, and throws any failure as an InputError. */
export function runGuarded<Result>(sandbox: FormatSandbox, action: () => Result): Result {
  return sandbox.guard(action, (error) => {
    throw toError(sandbox.describeError(error));
  });
}

/** An instance of a format, used by one task or by the client that plans the job. */
export interface FormatInstance {
  format: InputFormat<unknown, unknown>;
  /** Must be called before this instance's code runs, if another instance may have run in the meantime. */
  resume?(): void;
  /**
   * Signals that this instance finished without failure, so that its unmodified modules can be reused by
   * another instance.
   */
  release?(): void;
}

export interface LoadedFormat {
  /**
   * Creates an instance that shares no state with other instances, since each task on a cluster has a
   * separate process.
   */
  instantiate: () => FormatInstance;
  /**
   * If present, must be awaited before each `instantiate()` call. Set for modules with a top-level `await`.
   */
  prepare?: () => Promise<void>;
}

export function loadBuiltinFormat({ format }: Job): LoadedFormat {
  const { registration, api } = findBuiltinFormat(format)!;
  const instance = { format: registration.createFormat(api) };
  return { instantiate: () => instance };
}

/** A loaded format, with the job state that is needed to read a split. */
export interface ReadContext extends LoadedFormat {
  /** Whether the format is built in, so that its reader's fast paths can be used. */
  isBuiltin: boolean;
  conf: Configuration;
  environment: JobEnvironment;
  sandbox: FormatSandbox;
  packer: RecordPacker;
  /**
   * The maximum number of bytes that one read from a file returns. An audit sets this limit to force short
   * reads.
   */
  maxReadBytes?: number;
}
