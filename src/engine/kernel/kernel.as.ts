// The entry point of the AssemblyScript kernel. Pointer arguments are addresses in the instance's memory,
// whose layout the caller defines. The functions may read and write up to `KERNEL_PADDING_BYTES` bytes past
// the end of a range.
export { countLines, indexDelimiters, indexLines, packLines, serializeLines } from './lines.as';
export { inflateShortStream } from './inflate.as';
export { decodeLz4 } from './lz4.as';
export { decodeLzo } from './lzo.as';
export { findLiteral } from './search.as';
export { frameRecords, packSequenceRecords } from './sequence.as';
export { decodeSnappy } from './snappy.as';
export { profileText } from './profile.as';
export { scanByteFlags, checkLine, checkLines, hasControlBytes, hasLoneCr, hasLineWithoutByte, findCandidateFlags } from './anomalies.as';
export { encodeRecords, encodeRows, escapeRange, needsQuotes } from './text.as';
