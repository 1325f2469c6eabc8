// Constants of the SequenceFile format, shared by the reader and the writer.
export const SEQUENCE_FILE_MAGIC = Buffer.from('SEQ');
export const SEQUENCE_FILE_VERSION = 6;
export const SYNC_ESCAPE = -1;
export const SYNC_HASH_BYTES = 16;
export const SYNC_ENTRY_BYTES = 4 + SYNC_HASH_BYTES;
export const SYNC_INTERVAL = 100 * 1024;
