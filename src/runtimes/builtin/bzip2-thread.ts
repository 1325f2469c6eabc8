import { decodeBlock } from '../../engine/codecs/bzip2-block';
import { serveThread } from '../../platform/sync-thread';

serveThread(decodeBlock, (decodedBlock) => (decodedBlock ? [decodedBlock.buffer] : []));
