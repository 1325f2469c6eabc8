import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { RecordView } from '../../common/data/records';
import { getBaseName } from '../../common/formatting/paths';
import { type FindingContext, getSampleText } from './context';

const decodeExcerpt = (bytes: string): string => Buffer.from(bytes, 'latin1').toString().slice(0, 60);
const getRecordLocation = ({ range }: RecordView): { path?: string; offset?: number } => ({
  path: range?.path,
  offset: range?.start,
});

/**
 * Reports a record that equals the previous record, and contains a word that occurs in the previous record's
 * input bytes but not in its own input bytes.
 */
export function* findStaleRecord({ records, samples }: FindingContext): Generator<Finding, void, void> {
  const getRecordInput = ({ range }: RecordView): string | undefined => {
    const content = samples.find(({ file }) => file.path === range?.path)?.content;
    return range && content && range.end <= content.length
      ? content.toString('latin1', range.start, range.end)
      : undefined;
  };
  for (let index = 1; index < records.length; index++) {
    const [previous, record] = [records[index - 1], records[index]];
    if (previous.key.bytes !== record.key.bytes || previous.value.bytes !== record.value.bytes) continue;
    const [previousInput, input] = [getRecordInput(previous), getRecordInput(record)];
    const words = `${record.key.bytes} ${record.value.bytes}`.match(/[\w\x80-\xff]{2,}/g) ?? [];
    if (
      input === undefined ||
      !words.some(
        (word) => previousInput?.includes(word) && !input.toLowerCase().includes(word.toLowerCase()),
      )
    )
      continue;
    const message = t(
      'Record {0} duplicates the previous record, although its input is "{1}". nextKeyValue probably returned true without setting the key and value.',
      index,
      decodeExcerpt(input.trimEnd()),
    );
    return yield { id: 'stale-record', severity: 'warning', message, ...getRecordLocation(record) };
  }
}

/**
 * Returns the bytes in `text` that follow the end of a line and match the remainder of a longer, earlier
 * line. Returns undefined if `text` occurs in the file's `content`.
 */
function findStaleTail(text: string, content: string, lines: string[]): string | undefined {
  if (content.includes(text)) return undefined;
  for (let index = 1; index < lines.length; index++) {
    const line = lines[index];
    const lineSuffix = line.slice(-12);
    const suffixIndex = text.lastIndexOf(lineSuffix);
    const tail =
      suffixIndex < 0 || lineSuffix === ''
        ? ''
        : text.slice(suffixIndex + lineSuffix.length).replace(/\0+$/, '');
    if (
      tail.length >= 2 &&
      !content.includes(lineSuffix + tail) &&
      lines
        .slice(0, index)
        .findLast(({ length }) => length > line.length)
        ?.startsWith(tail.slice(0, 2), line.length)
    )
      return tail;
  }
  return undefined;
}

export function* findStaleBytes({ records, samples }: FindingContext): Generator<Finding, void, void> {
  if (samples.length === 0) return;
  const content = getSampleText(samples[0]);
  const lines = content.split(/\r\n|\r|\n/, records.length + 1);
  for (const [index, record] of records.entries()) {
    const tail =
      findStaleTail(record.value.bytes, content, lines) ?? findStaleTail(record.key.bytes, content, lines);
    if (tail === undefined) continue;
    const message = t(
      'Record {0} ends with "{1}", which remains in the buffer from a longer, earlier line. The reader probably calls getBytes() without limiting the result to getLength().',
      index,
      decodeExcerpt(tail),
    );
    return yield { id: 'stale-bytes', severity: 'warning', message, ...getRecordLocation(record) };
  }
}

export function* checkProgress({ records }: FindingContext): Generator<Finding, void, void> {
  const progress = records.map((record) => Number(record.progress));
  // Progress restarts at 0 in each split.
  const getPreviousProgress = (recordIndex: number): number =>
    recordIndex > 0 && records[recordIndex - 1].split === records[recordIndex].split
      ? progress[recordIndex - 1]
      : 0;
  const index = progress.findIndex(
    (value, recordIndex) => !(value >= getPreviousProgress(recordIndex) && value <= 1),
  );
  if (index < 0) return;
  const message = t(
    'getProgress returned {0} at record {1}. Progress must stay between 0 and 1, and must not decrease within a split.',
    records[index].progress,
    index,
  );
  yield { id: 'bad-progress', severity: 'warning', message, ...getRecordLocation(records[index]) };
}

export function* checkSplitCoverage({ splits, plan }: FindingContext): Generator<Finding, void, void> {
  if (!splits) return;
  const partsByPath = Map.groupBy(
    splits.flatMap(({ parts }) => parts),
    ({ path }) => path,
  );
  const filesByPath = Map.groupBy(plan.files, ({ path }) => path);
  for (const { path, length } of plan.files) {
    const parts = partsByPath.get(path)?.sort((a, b) => a.start - b.start);
    // A file that appears twice in the input paths is correctly read twice.
    if (!parts || filesByPath.get(path)!.length > 1) continue;
    let coveredEnd = 0;
    // Line-based splits, such as those of NLineInputFormat, end one byte before the end of the file.
    for (const { start, length: size } of [...parts, { start: length - 1, length: Infinity }]) {
      const hasGap = start > coveredEnd;
      if (hasGap || (start < coveredEnd && size !== Infinity)) {
        const [from, to] = hasGap
          ? [coveredEnd, size === Infinity ? length : start]
          : [start, Math.min(coveredEnd, start + size)];
        const message = hasGap
          ? t('No split covers bytes {0} to {1} of {2}.', from, to, getBaseName(path))
          : t('Two splits cover bytes {0} to {1} of {2}.', from, to, getBaseName(path));
        return yield { id: 'split-gap', severity: 'warning', message, path, offset: from };
      }
      coveredEnd = start + size;
    }
  }
}
