// Decodes bzip2 blocks ahead on a second core. A bzip2 split cannot be divided among workers, because its
// keys depend on the split's start offset.
import os from 'node:os';
import type { PendingThreadResult } from '../../engine/conf/configuration';
import type { CompressedBzip2Block } from '../../engine/io/compressed-block';
import { SyncThread } from '../../platform/sync-thread';

/**
 * The decoded block, or undefined if decoding failed. The reader then decodes the block itself and reports
 * the error.
 */
export type DecodedBzip2Block = Uint8Array<ArrayBuffer> | undefined;

export const HAS_SECOND_CORE = os.availableParallelism() > 1;

let sharedDecoderThread: SyncThread<CompressedBzip2Block, DecodedBzip2Block> | undefined;

export function decodeAhead(block: CompressedBzip2Block): PendingThreadResult<DecodedBzip2Block> {
  sharedDecoderThread ??= new SyncThread('bzip2-thread.js');
  const decoderThread = sharedDecoderThread;
  const requestId = decoderThread.postRequest(block);
  return {
    wait: () => decoderThread.waitForResult(requestId),
    discard: () => decoderThread.discardResult(requestId),
  };
}
