import { toFailure } from '../../../common/errors';
import type { Failure, SourceLocation } from '../../../common/failure';
import { setWaitListener } from '../../../platform/sync-thread';
import type { FormatSandbox } from '../../builtin/loaded-format';
import {
  createExitError,
  createOutputLimitError,
  createTimeoutError,
  MAX_OUTPUT_MB,
} from '../../process/reader-errors';
import { UnsetKeyTracker } from './unset-keys';
import { Watchdog } from './watchdog';

/**
 * Prevents a user's script from hanging or terminating this process, or exceeding the output limit. This
 * class is not a security boundary: Workspace Trust guards against malicious code.
 */
export class ScriptSandbox implements FormatSandbox {
  /** 0 disables the timeout. */
  timeoutMs = 0;
  /**
   * Returns the source line of a stack frame, or undefined if the frame is not in a user's file and should be
   * omitted.
   */
  getSourceLine?: (path: string, line: number, column: number) => number | undefined;
  readonly unsetKeyTracker = new UnsetKeyTracker();
  private output = '';
  private readonly watchdog: Watchdog;
  /** The error handler of the guarded call that is in progress. */
  private onError?: (error: unknown) => unknown;

  /** `onStall` receives a function that creates the result of the stalled call. `onStall` must not return. */
  constructor(onHeartbeat: () => void, onStall: (createResult: () => unknown) => never) {
    this.watchdog = new Watchdog(onHeartbeat, () => {
      const { onError } = this;
      const error = createTimeoutError(this.timeoutMs);
      if (onError) onStall(() => onError(error));
    });
    // Waiting for a remote store counts as progress, since those requests have a separate timeout.
    setWaitListener(() => this.reportHeartbeat());
    for (const stream of [process.stdout, process.stderr])
      stream.write = (chunk: string | Uint8Array): boolean => this.captureOutput(chunk);
    // Node's default console ignores stream errors, so it would not enforce the output limit.
    globalThis.console = new console.Console({
      stdout: process.stdout,
      stderr: process.stderr,
      ignoreErrors: false,
    });
    process.exit = (code): never => {
      throw createExitError(`process.exit(${code ?? 0})`);
    };
  }

  private captureOutput(chunk: string | Uint8Array): true {
    if (this.output.length > MAX_OUTPUT_MB * 2 ** 20) {
      this.output = `${this.output.slice(0, 2000)}…`;
      throw createOutputLimitError();
    }
    this.output += typeof chunk === 'string' ? chunk : Buffer.from(chunk).toString();
    return true;
  }

  guard<T>(action: () => T, onError: (error: unknown) => T): T {
    this.onError = onError;
    this.watchdog.setStallTimeout(this.timeoutMs);
    try {
      return action();
    } catch (error) {
      return onError(error);
    } finally {
      this.onError = undefined;
      this.watchdog.setStallTimeout(0);
    }
  }

  reportHeartbeat(): void {
    this.watchdog.reportHeartbeat();
  }

  takeOutput(): string | undefined {
    const { output } = this;
    this.output = '';
    return output || undefined;
  }

  describeError(error: unknown): Failure {
    const frames = Array.from(
      (error instanceof Error ? error.stack : '')?.matchAll(/^\s+at (?:(.*?) \()?(.+):(\d+):(\d+)\)?$/gm) ??
        [],
    ).flatMap(([, text = '', path, ...position]): SourceLocation[] => {
      const line = this.getSourceLine?.(path, Number(position[0]), Number(position[1]));
      return line === undefined ? [] : [{ path, line, text }];
    });
    const trace = error instanceof Error ? error.stack : undefined;
    return { ...toFailure(error), frames: frames.slice(0, 10), trace, unsetKeys: this.unsetKeyTracker.keys };
  }
}
