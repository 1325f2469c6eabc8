import type { ReaderDiagnostic } from '../../../common/data/findings';
import type { Path } from '../../../engine/fs/path';
import type { ByteSource } from '../../../engine/io/fs-data-input-stream';

/** The per-task state that a file system updates when the task opens and reads files. */
export interface RunningTask {
  /** The task's open streams. A stream is removed when it is closed. */
  streams: Map<ByteSource, Path>;
  diagnostics: ReaderDiagnostic[];
  maxReadBytes?: number;
  onRead(byteCount: number, fileLength: number): void;
}
