import type { FileOperation } from '../../common/data/file-operations';
import type { WorkerEvent } from '../../common/protocol/messages';

export interface RuntimeHooks {
  /** Allows Hadoop's client jars to be downloaded if no local copy is found. */
  fetchHadoop?: boolean;
  onStatus?: (text: string) => void;
  /** Called with the operations that the write sandbox has intercepted, and with a build tool's writes. */
  onFileOperations?: (operations: FileOperation[]) => void;
  onDebuggable?: (event: Extract<WorkerEvent, { type: 'debuggable' }>) => void;
}
