// Helpers for the names and strings that are extracted from binary data. A "byte string" has one character
// per byte.

/** A class or function name, or a string value. */
export type BinaryToken = { name: string } | { string: string };

export type BytesDecoder = (bytes: Uint8Array) => string;

const UTF8_DECODER = new TextDecoder('utf-8', { ignoreBOM: true });
/** The number of bytes per `String.fromCharCode` call, since a call's argument count is limited. */
const CHUNK_SIZE = 8192;

export const decodeUtf8: BytesDecoder = (bytes) => UTF8_DECODER.decode(bytes);

export function toBytes(byteString: string): Uint8Array {
  const bytes = new Uint8Array(byteString.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = byteString.charCodeAt(index);
  return bytes;
}

export function toByteString(bytes: Uint8Array): string {
  let text = '';
  for (let offset = 0; offset < bytes.length; offset += CHUNK_SIZE)
    text += Reflect.apply(
      String.fromCharCode,
      undefined,
      bytes.subarray(offset, offset + CHUNK_SIZE),
    ) as string;
  return text;
}

/**
 * Reads an unsigned integer of `size` bytes at `offset`. Returns NaN if it extends past the end of `bytes`.
 */
export function readUnsigned(bytes: string, offset: number, size: number, littleEndian = false): number {
  let sum = 0;
  for (let i = 0; i < size; i++)
    sum = 256 * sum + bytes.charCodeAt(offset + (littleEndian ? size - 1 - i : i));
  return sum;
}

export const formatTokens = (tokens: BinaryToken[]): string =>
  tokens.map((token) => ('name' in token ? token.name : JSON.stringify(token.string))).join(' ');
