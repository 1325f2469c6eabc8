// Computes the bytes that Hadoop Streaming writes to a mapper's standard input for one record.
import { toByteString } from '../binary/strings';
import type { JobOptions } from '../data/job';
import type { ByteExcerpt, MapperView } from '../data/records';

/**
 * Streaming resolves the short name to the old API (mapred) class. By default it omits the key only for that
 * exact class, not for a subclass.
 */
const TEXT_INPUT_FORMAT = /^(?:org\.apache\.hadoop\.(?:mapred|mapreduce\.lib\.input)\.)?TextInputFormat$/;

export type StreamingInput =
  /** Text input, including the final LF. `lineCount` is the number of lines that start within `bytes`. */
  | (ByteExcerpt & { kind: 'lines'; lineCount: number; hasKey: boolean })
  /** `stream.map.input` selects a binary protocol, which has no lines. */
  | { kind: 'binary'; protocol: string }
  /** The text comes from a `toString()` that the preview does not implement. */
  | { kind: 'unknown' };

const createCompleteExcerpt = (text: string): ByteExcerpt => {
  const bytes = toByteString(new TextEncoder().encode(text));
  return { bytes, length: bytes.length };
};

function isKeyOmitted({ format, conf }: JobOptions): boolean {
  const ignoreKey = conf['stream.map.input.ignoreKey']?.trim().toLowerCase();
  return ignoreKey === 'true' || (ignoreKey !== 'false' && TEXT_INPUT_FORMAT.test(format));
}

export function getStreamingInput(job: JobOptions, { key, value }: MapperView): StreamingInput {
  const protocol = job.conf['stream.map.input']?.toLowerCase();
  if (protocol === 'rawbytes' || protocol === 'typedbytes') return { kind: 'binary', protocol };
  const isKeyOnly = protocol === 'keyonlytext';
  const hasKey = isKeyOnly || !isKeyOmitted(job);
  const separator = createCompleteExcerpt(job.conf['stream.map.input.field.separator'] ?? '\t');
  const parts = [
    ...(hasKey ? [key.streamingText] : []),
    ...(hasKey && !isKeyOnly ? [separator] : []),
    ...(isKeyOnly ? [] : [value.streamingText]),
    createCompleteExcerpt('\n'),
  ];
  let bytes = '';
  let length = 0;
  for (const part of parts) {
    if (!part) return { kind: 'unknown' };
    if (bytes.length === length) bytes += part.bytes;
    length += part.length;
  }
  const lineCount = bytes.split('\n').length - Number(bytes.length === length);
  return { kind: 'lines', bytes, length, lineCount, hasKey };
}
