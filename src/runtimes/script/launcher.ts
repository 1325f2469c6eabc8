import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { RuntimeOptions } from '../../common/data/job';
import { startNode } from '../../platform/process';
import type { RuntimeHooks } from '../contract/hooks';
import type { ProcessLauncher } from '../process/launcher';
import { READER_HEAP_MB } from '../process/reader-errors';

export function createScriptLauncher(
  { debug, webhdfs, projectDir, allowWrites }: RuntimeOptions,
  { onDebuggable }: RuntimeHooks,
): ProcessLauncher {
  return {
    getRuntimeSpecificFields: () => ({ webhdfs }),
    async launch(): ReturnType<ProcessLauncher['launch']> {
      // Responses use a separate file descriptor, so that the reader's output cannot be mistaken for a
      // response.
      const readerProcess = startNode('reader-host.js', [`--max-old-space-size=${READER_HEAP_MB}`], {
        stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
        cwd: projectDir,
        env: { INPUTFORMAT_DEBUG: debug ? '1' : '', INPUTFORMAT_ALLOW_WRITES: allowWrites ? '1' : '' },
      });
      await once(readerProcess.child, 'spawn');
      readerProcess.child.stderr!.on('data', (chunk: Buffer) => {
        const port = debug && /listening on ws:\/\/127\.0\.0\.1:(\d+)/.exec(chunk.toString())?.[1];
        if (port) onDebuggable?.({ type: 'debuggable', kind: 'node', port: Number(port) });
      });
      return { ...readerProcess, responseStream: readerProcess.child.stdio[3] as Readable };
    },
  };
}
