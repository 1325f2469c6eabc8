// Standard output and standard error. For a command that runs in a worker thread, the main thread performs
// the writes.
import fs from 'node:fs';
import { InputError } from '../common/errors';
import type { ChunkWriter } from '../features/export/output';
import type { Redactor } from '../storage/redaction';

export interface CliStreams {
  writeOutput: ChunkWriter;
  writeError(text: string): void;
  /** Whether each stream is a TTY. */
  isOutputTerminal: boolean;
  isErrorTerminal: boolean;
  /**
   * Whether standard output is a pipe or socket, whose reader may print to the terminal of standard error.
   */
  isOutputPiped: boolean;
}

/**
 * Writes all of `chunk` to a standard output that is a file. `process.stdout.write()` would treat a partial
 * write as complete.
 */
function writeToFile(chunk: Uint8Array | string): void {
  fs.writeFileSync(process.stdout.fd, chunk);
}

function writeToStream(chunk: Uint8Array | string): Promise<void> {
  return new Promise((resolve, reject) =>
    process.stdout.write(chunk, (error) => (error ? reject(error) : resolve())),
  );
}

export function withRedaction(streams: CliStreams, redactor: Redactor): CliStreams {
  return { ...streams, writeError: (text) => streams.writeError(redactor.redactText(text)) };
}

export function createProcessStreams(): CliStreams {
  // Ignore `error` events: the caller of a failed write to standard output handles the error, and a failed
  // write to standard error cannot be reported.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const stdoutStats = fs.fstatSync(process.stdout.fd);
  const writeChunk: ChunkWriter = stdoutStats.isFile() ? writeToFile : writeToStream;
  return {
    async writeOutput(chunk): Promise<void> {
      try {
        await writeChunk(chunk);
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code === 'EPIPE') throw error;
        throw new InputError(`The output cannot be written: ${message}`, {
          remedy: 'Redirect the output to another location, or free disk space.',
        });
      }
    },
    writeError: (text) => void process.stderr.write(text),
    isOutputTerminal: process.stdout.isTTY === true,
    isOutputPiped: stdoutStats.isFIFO() || stdoutStats.isSocket(),
    isErrorTerminal: process.stderr.isTTY === true,
  };
}
