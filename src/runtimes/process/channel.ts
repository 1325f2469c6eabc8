import type { Readable } from 'node:stream';
import { t } from '@vscode/l10n';
import type { FileOperation } from '../../common/data/file-operations';
import { InputError, toError } from '../../common/errors';
import type { OwnedProcess } from '../../platform/process';
import {
  encodeFrame,
  type ProtocolFrame,
  FrameDecoder,
  type ProcessResponse,
  type ProcessRequest,
} from './frames';
import { createExitError, createOutOfMemoryError, createTimeoutError } from './reader-errors';

/**
 * The extra time to wait for an unresponsive process after its timeout, so that the process can first report
 * the stall itself, with more detail.
 */
const TIMEOUT_GRACE_MS = 3000;
const MAX_STDERR_TAIL_LENGTH = 4096;

export interface LaunchedProcess extends OwnedProcess {
  responseStream: Readable;
}

export class ProcessEndedError extends InputError {}

/** Sends requests to a reader's process, one at a time. Every request ends with a response or an error. */
export class ProcessChannel {
  private endError?: InputError;
  private pendingRequest?: {
    resolve(frame: ProtocolFrame<unknown>): void;
    reject(error: InputError): void;
    timer?: NodeJS.Timeout;
  };
  private stderrTail = '';

  constructor(
    private readonly launchedProcess: LaunchedProcess,
    private readonly onFileOperations: (operations: FileOperation[]) => void,
  ) {
    const { child, responseStream } = launchedProcess;
    const decoder = new FrameDecoder<ProcessResponse>();
    responseStream
      .on('data', (chunk: Buffer) => {
        try {
          for (const frame of decoder.push(chunk)) this.handleFrame(frame);
        } catch (error) {
          this.end(error as InputError);
        }
      })
      .resume();
    child.stderr!.on('data', (chunk: Buffer) => {
      this.stderrTail = (this.stderrTail + chunk.toString()).slice(-MAX_STDERR_TAIL_LENGTH);
    });
    // A broken pipe is ignored, because the `close` handler reports a more specific error.
    child.stdin!.on('error', () => undefined);
    child.once('close', (code, signal) => this.end(this.createProcessEndedError(code, signal)));
  }

  get isAlive(): boolean {
    return this.endError === undefined;
  }

  /** `timeoutMs` is the maximum time between frames, not for the whole request; 0 disables the timeout. */
  sendRequest<T>(request: ProcessRequest, timeoutMs: number): Promise<ProtocolFrame<T>> {
    if (this.endError) return Promise.reject(this.endError);
    return new Promise((resolve, reject) => {
      const timer =
        timeoutMs > 0
          ? setTimeout(
              () => this.end(createTimeoutError(timeoutMs)),
              Math.min(2 ** 31 - 1, timeoutMs + TIMEOUT_GRACE_MS),
            )
          : undefined;
      this.pendingRequest = { resolve: resolve as (frame: ProtocolFrame<unknown>) => void, reject, timer };
      this.launchedProcess.child.stdin!.write(encodeFrame(request)[0]);
    });
  }

  end(cause: InputError = new InputError(t('The reader was stopped.'), { kind: 'stopped' })): void {
    this.endError ??= cause;
    this.launchedProcess.kill();
    this.takePendingRequest()?.reject(this.endError);
  }

  private takePendingRequest(): ProcessChannel['pendingRequest'] {
    const { pendingRequest } = this;
    clearTimeout(pendingRequest?.timer);
    this.pendingRequest = undefined;
    return pendingRequest;
  }

  private handleFrame({ header, payload }: ProtocolFrame<ProcessResponse>): void {
    if (header.fileOperations) this.onFileOperations(header.fileOperations);
    if (header.failure) this.takePendingRequest()?.reject(toError(header.failure));
    else if ('result' in header) this.takePendingRequest()?.resolve({ header: header.result, payload });
    else this.pendingRequest?.timer?.refresh();
  }

  private createProcessEndedError(code: number | null, signal: string | null): InputError {
    const lastStderrLines = this.stderrTail
      .trim()
      .split('\n')
      .filter((line) => !/^\s+at /.test(line))
      .slice(-4)
      .join('\n');
    const { message, details } = /out of memory|OutOfMemoryError|invalid size error|allocation fail/i.test(
      this.stderrTail,
    )
      ? createOutOfMemoryError()
      : createExitError(signal ?? `status ${code}`, lastStderrLines);
    return new ProcessEndedError(message, details);
  }
}
