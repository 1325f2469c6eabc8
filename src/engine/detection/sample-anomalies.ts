// Finds the anomalies that a record reader would report for a sample of a text file.
import type { ReaderDiagnostic } from '../../common/data/findings';
import type { FileSample } from '../../common/data/inspection';
import { AnomalyLog } from '../anomalies/log';
import { createMemorySource, FSDataInputStream } from '../io/fs-data-input-stream';
import { toDelimiter } from '../lines/delimiter';
import { LineReader } from '../lines/line-reader';
import { Text } from '../writables/text';
import { getAppliedCodec } from './format-mismatch';

export { MAX_QUOTED_BYTES as BOUNDARY_CONTEXT_BYTES } from '../anomalies/multi-line-rows';

const createLineReader = (bytes: Buffer, delimiter?: string): LineReader =>
  new LineReader(new FSDataInputStream(createMemorySource(bytes)), delimiter);

export function findSampleAnomalies(
  { file: { path }, format, content, isComplete }: FileSample,
  delimiter: string | undefined,
  separator: number,
): ReaderDiagnostic[] {
  const log = new AnomalyLog([]);
  // Exclude a truncated last line. If the sample has only one line, exclude only its last character, which
  // may be truncated.
  const terminator = Buffer.from(delimiter || '\n');
  const completeLength = content.includes(terminator)
    ? content.lastIndexOf(terminator) + terminator.length
    : content.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  const lineReader = createLineReader(
    isComplete ? content : content.subarray(0, Math.max(0, completeLength)),
    delimiter,
  );
  const isUncompressed = !getAppliedCodec(format, path);
  lineReader.enableAnomalyChecks({
    log,
    path,
    position: 0,
    isUncompressed,
    delimiter: toDelimiter(delimiter),
    separator,
  });
  lineReader.skipLines(Infinity);
  lineReader.close();
  return log.diagnostics;
}

/**
 * Returns the anomalies that make a split's first record the continuation of a row. In a full read, the
 * previous split reports these anomalies, because the row starts in that split. `bytes` starts at the file
 * offset `from` and extends past `start`, the split's start offset.
 */
export function findBoundaryAnomalies(
  path: string,
  bytes: Buffer,
  from: number,
  start: number,
): ReaderDiagnostic[] {
  const log = new AnomalyLog([]);
  const [lineReader, line] = [createLineReader(bytes), new Text()];
  lineReader.enableAnomalyChecks({ log, path, position: from, isUncompressed: true, separator: -1 });
  let [position, size] = [from, 1];
  while (position <= start && size > 0) {
    // Discard earlier diagnostics: only the last line before the split can continue into the split.
    lineReader.checkPendingLines();
    log.beginRange(path);
    log.diagnostics.length = 0;
    size = lineReader.readLine(line, 0);
    position += size;
  }
  lineReader.checkPendingLines();
  const loneCrDiagnostics = log.diagnostics
    .splice(0)
    .filter((diagnostic) => diagnostic.kind === 'anomaly' && diagnostic.anomaly === 'lone-cr');
  log.beginRange(path);
  lineReader.close();
  const location = {
    offset: position - 1,
    lastOffset: position - 1,
    recordIndexes: [0],
    offsets: [position],
  };
  return [...loneCrDiagnostics, ...log.diagnostics].map((diagnostic) => ({ ...diagnostic, ...location }));
}
