import { t } from '@vscode/l10n';
import { getCellBinarySlice } from '../../common/binary/cells';
import { type BinaryTextView, createTextView } from '../../common/binary/decode';
import type { Finding } from '../../common/data/findings';
import type { FindingContext } from './context';

const MAX_EXCERPT_LENGTH = 120;
/**
 * Matches the description of a pickle file record: a batch of Python pickles that the JVM has serialized as
 * `byte[][]`.
 */
const PICKLE_FILE_PATTERN = /^byte\[]\[] byte\[] pickle\b/;

function describeSerialization({ contentType, text }: BinaryTextView): string | undefined {
  const excerpt = text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
  if (contentType === 'pickle')
    return t(
      'The records contain Python pickles, which Hadoop returns as raw bytes. The first such record contains: {0}',
      excerpt,
    );
  if (contentType !== 'java-serialization') return undefined;
  return PICKLE_FILE_PATTERN.test(text)
    ? t(
        "The records contain Python pickles wrapped in Java serialization, as written by PySpark's saveAsPickleFile. Read them with sc.pickleFile. The first such record contains: {0}",
        excerpt,
      )
    : t(
        "The records contain serialized Java objects, which Hadoop returns as raw bytes. If Spark's saveAsObjectFile wrote them, read them with sc.objectFile. The first such record contains: {0}",
        excerpt,
      );
}

/**
 * Reports Java serialization or Python pickles in the first records, which piped output shows only as hex.
 */
export function* findSerializedObjects({ records }: FindingContext): Generator<Finding, void, void> {
  for (const { key, value, path, range } of records)
    for (const cell of [value, key]) {
      const binary = getCellBinarySlice(cell);
      const readable = binary && createTextView(binary);
      const message = readable && describeSerialization(readable);
      if (message)
        return yield { id: 'serialized-objects', severity: 'note', message, path, offset: range?.start };
    }
}
