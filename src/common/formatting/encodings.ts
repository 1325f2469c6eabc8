// Decoders that follow the WHATWG Encoding Standard, like the panel's browser. Node's TextDecoder deviates
// from that standard for windows-1252 and most East Asian charsets. The tables are large, so this module is
// bundled as a separate file.
export { TextDecoder } from '@exodus/bytes/encoding.js';
export { decodeBuffer } from 'encoding-sniffer';
