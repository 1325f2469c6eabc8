import { t } from '@vscode/l10n';
import { decodeHex, getLengthPrefixSize } from '../../../common/binary/decode';
import {
  getFieldStart,
  isBinary,
  type PackedRecords,
  type KeyOrValueIndex,
} from '../../../common/data/records';
import type { SearchLiteral, SearchCriteria } from '../../../common/data/search';
import { InputError } from '../../../common/errors';
import { ByteBuffer } from '../../../engine/io/byte-buffer';
import { MAX_RECORD_BYTES } from '../../../engine/validation/limits';
import { decodeText } from '../../../engine/writables/text';
import { decodeBinaryField, hasBinaryFields, prependLabel } from '../binary-fields';
import {
  createDecoder,
  type FieldDecoder,
  decodeField,
  getFieldKind,
  getRowSide,
  isRowPlaceholder,
} from '../fields';
import { createJsonPrefilter, extractLiteral } from './literal';
import { isPatternBoundary } from './pattern-scope';
import { RowValueScanner } from './row-values';

const LF = 0x0a;

export function toRegExp({ text, regex, ignoreCase }: SearchCriteria): RegExp {
  try {
    return new RegExp(regex ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), ignoreCase ? 'i' : '');
  } catch (error) {
    throw new InputError((error as Error).message, { remedy: t('Correct the regular expression.') });
  }
}

export function getSearchLiteral(search: SearchCriteria): SearchLiteral | undefined {
  const isUtf8 = createDecoder(search.charset) === decodeText;
  return isUtf8 ? extractLiteral(toRegExp(search), search.regex ? undefined : search.text) : undefined;
}

function findRecordsContainingBytes(needle: Buffer, { count, bytes, fieldEnds }: PackedRecords): number[] {
  const matchIndexes: number[] = [];
  let field = 0;
  for (let offset = bytes.indexOf(needle); offset >= 0 && field < 2 * count;) {
    while (fieldEnds[field] < offset) field++;
    const isWithinOneField = offset + needle.length <= fieldEnds[field];
    if (isWithinOneField) matchIndexes.push(field >> 1);
    offset = bytes.indexOf(needle, isWithinOneField ? fieldEnds[field | 1] + 1 : offset + 1);
  }
  return matchIndexes;
}

function findMatchesPerField(pattern: RegExp, decode: FieldDecoder, records: PackedRecords): number[] {
  const { count, bytes, fieldEnds } = records;
  // If each byte decodes to one character, slicing one string for the batch is faster than decoding each
  // field.
  const batchText = decode === decodeText ? decodeText(bytes) : '';
  const canSlice = batchText.length === bytes.length;
  const matchesField = (field: number): boolean =>
    pattern.test(
      canSlice
        ? batchText.slice(getFieldStart(fieldEnds, field), fieldEnds[field])
        : decodeField(records, field, decode),
    );
  // A composite value can contain Java strings, which are UTF-8, as well as a Text in the search's charset.
  const matchesAsUtf8 = (field: number): boolean =>
    decode !== decodeText &&
    getFieldKind(records, field) === 'other' &&
    pattern.test(decodeField(records, field, decodeText));
  const matchIndexes: number[] = [];
  for (let recordIndex = 0; recordIndex < count; recordIndex++) {
    const [key, value] = [2 * recordIndex, 2 * recordIndex + 1];
    if (matchesField(key) || matchesField(value) || matchesAsUtf8(key) || matchesAsUtf8(value))
      matchIndexes.push(recordIndex);
  }
  return matchIndexes;
}

/** Returns a copy of the batch in which each key is followed by LF instead of a tab. */
function replaceKeyTabsWithNewlines({ count, bytes, fieldEnds }: PackedRecords): PackedRecords {
  const copy = Buffer.allocUnsafe(bytes.length);
  copy.set(bytes);
  for (let recordIndex = 0; recordIndex < count; recordIndex++) copy[fieldEnds[2 * recordIndex]] = LF;
  return { count, bytes: copy, fieldEnds };
}

/**
 * Returns a function that maps a record index to the record's end offset in `text`. Call it with ascending
 * indexes. Offsets are converted by pairing the LF bytes with the LF characters in `text`.
 */
function createRecordEndFinder(
  text: string,
  { bytes, fieldEnds }: PackedRecords,
): (recordIndex: number) => number {
  if (text.length === bytes.length) return (recordIndex) => fieldEnds[2 * recordIndex + 1];
  let byteOffset = -1;
  let textOffset = -1;
  return (recordIndex) => {
    while (byteOffset < fieldEnds[2 * recordIndex + 1]) {
      byteOffset = bytes.indexOf(LF, byteOffset + 1);
      textOffset = text.indexOf('\n', textOffset + 1);
    }
    return textOffset;
  };
}

/**
 * Returns the indexes of the matching records, in one pass over the batch. `pattern` must be global, and must
 * not match the separator after a field.
 */
function findMatchesInBatch(
  pattern: RegExp,
  records: PackedRecords,
  text = decodeText(records.bytes),
): number[] {
  const getRecordEnd = createRecordEndFinder(text, records);
  const matchIndexes: number[] = [];
  pattern.lastIndex = 0;
  for (let recordIndex = 0; recordIndex < records.count && pattern.test(text); recordIndex++) {
    while (recordIndex < records.count && getRecordEnd(recordIndex) < pattern.lastIndex) recordIndex++;
    if (recordIndex === records.count) break;
    matchIndexes.push(recordIndex);
    pattern.lastIndex = getRecordEnd(recordIndex) + 1;
  }
  return matchIndexes;
}

type RecordMatcher = (records: PackedRecords) => number[];

/** Returns a matcher that tests each field's text as Hadoop prints it. */
function createTextMatcher(search: SearchCriteria): RecordMatcher {
  const decode = createDecoder(search.charset);
  // Search for literal text directly in the bytes, without creating a string.
  const isCaseless = search.text.toLowerCase() === search.text.toUpperCase();
  if (
    !search.regex &&
    (!search.ignoreCase || isCaseless) &&
    decode === decodeText &&
    /^[^\ufffd\p{Cs}]+$/u.test(search.text)
  ) {
    const needle = Buffer.from(search.text);
    return (records) => findRecordsContainingBytes(needle, records);
  }
  const pattern = toRegExp(search);
  // A pattern that can match across fields would backtrack over the entire batch, so test each field
  // separately.
  if (decode !== decodeText || !isPatternBoundary(pattern, '\n'))
    return (records) => findMatchesPerField(pattern, decode, records);
  const globalPattern = new RegExp(pattern, `${pattern.flags}g`);
  if (isPatternBoundary(pattern, '\t')) return (records) => findMatchesInBatch(globalPattern, records);
  return (records) => findMatchesInBatch(globalPattern, replaceKeyTabsWithNewlines(records));
}

/** Returns a predicate that tests the decoded bytes of a field that is printed as hex. */
function createBytesMatcher(search: SearchCriteria): (records: PackedRecords, field: number) => boolean {
  const [pattern, decode] = [toRegExp(search), createDecoder(search.charset)];
  const content = new ByteBuffer();
  return (records, field) => {
    const kind = getFieldKind(records, field);
    if (!isBinary(kind)) return false;
    const [start, end] = [getFieldStart(records.fieldEnds, field), records.fieldEnds[field]];
    content.reserve(Math.min(MAX_RECORD_BYTES, Math.ceil((end - start) / 2)));
    const { bytes } = content;
    const length = decodeHex(records.bytes, start, end, bytes);
    const from = kind === 'serialized' && length > 0 ? getLengthPrefixSize(bytes, length) : 0;
    // Java and Python strings are UTF-8, regardless of the search's charset.
    return (
      pattern.test(decode(bytes, from, length)) ||
      (decode !== decodeText && pattern.test(decodeText(bytes, from, length)))
    );
  };
}

/**
 * A lookahead that matches at every offset inside a JSON value, and at no offset inside a member name that
 * consists of word characters.
 */
const NOT_IN_JSON_NAME = String.raw`(?!\w*(?<!\\)":)`;

/** Tests each value of a row separately. Rows are UTF-8, so `search.charset` does not apply. */
function createRowMatcher(
  search: SearchCriteria,
): (records: PackedRecords, rowSide: KeyOrValueIndex) => number[] {
  const pattern = toRegExp(search);
  const isMatch = (value: string): boolean => pattern.test(value);
  const prefilter = createJsonPrefilter(pattern, search.regex ? undefined : search.text);
  const [unrestrictedFilter, valuesOnlyFilter] = ['', NOT_IN_JSON_NAME].map((suffix) =>
    prefilter === undefined ? undefined : new RegExp(prefilter + suffix, 'g'),
  );
  return (records, rowSide) => {
    const scanner = new RowValueScanner(records);
    // Only the rows that pass the prefilter are parsed. Map keys are searchable but are JSON member names, so
    // a batch with maps needs the unrestricted filter.
    const filter = records.mapKeyOffsets ? unrestrictedFilter : valuesOnlyFilter;
    const candidates = filter
      ? findMatchesInBatch(filter, records, scanner.json)
      : [...Array<never>(records.count).keys()];
    return candidates.filter((index) => scanner.hasValue(2 * index + rowSide, isMatch));
  };
}

/**
 * Returns a function that finds the indexes of the records whose key or value matches `search`. A field that
 * is printed as hex also matches by its bytes. A row matches if any of its values matches.
 */
export function createMatcher(search: SearchCriteria): RecordMatcher {
  const [findTextMatches, matchesBytes] = [createTextMatcher(search), createBytesMatcher(search)];
  let matchRows: ReturnType<typeof createRowMatcher> | undefined;
  return (records) => {
    const rowSide = getRowSide(records);
    if (rowSide !== undefined) {
      matchRows ??= createRowMatcher(search);
      return matchRows(records, rowSide);
    }
    const textMatches = findTextMatches(records);
    if (!hasBinaryFields(records)) return textMatches;
    const matchIndexes: number[] = [];
    for (let recordIndex = 0, textMatchIndex = 0; recordIndex < records.count; recordIndex++) {
      const isTextMatch = textMatches[textMatchIndex] === recordIndex;
      if (isTextMatch) textMatchIndex++;
      if (isTextMatch || matchesBytes(records, 2 * recordIndex + 1) || matchesBytes(records, 2 * recordIndex))
        matchIndexes.push(recordIndex);
    }
    return matchIndexes;
  };
}

const EXCERPT_CONTEXT_LENGTH = 30;
const EXCERPT_LENGTH = 160;
const MAX_EXCERPT_SOURCE_BYTES = 2 ** 20;

function extractExcerpt(text: string, matchOffset: number): string {
  const from = Math.max(0, matchOffset - EXCERPT_CONTEXT_LENGTH);
  return (from > 0 ? '…' : '') + text.slice(from, from + EXCERPT_LENGTH);
}

/** Joins the values of a row with tabs, and returns the excerpt around the first match. */
function extractRowExcerpt(values: string[], pattern: RegExp): string {
  let valueOffset = 0;
  for (const value of values) {
    const matchOffset = value.search(pattern);
    if (matchOffset >= 0) return extractExcerpt(values.join('\t'), valueOffset + matchOffset);
    valueOffset += value.length + 1;
  }
  return extractExcerpt(values.join('\t'), 0);
}

/**
 * Returns a function that extracts the excerpt around a record's match. Call it with the records of a batch
 * in ascending order.
 */
export function createExcerptExtractor(
  search: SearchCriteria,
): (records: PackedRecords, index: number) => string {
  const [pattern, decode] = [toRegExp(search), createDecoder(search.charset)];
  /**
   * Returns the text of `field` for an excerpt. For a binary field this is the readable view, unless only the
   * hex or the raw bytes match.
   */
  const getFieldText = (records: PackedRecords, field: number): { label?: string; text: string } => {
    const printedText = { text: decodeField(records, field, decode, MAX_EXCERPT_SOURCE_BYTES) };
    const view = decodeBinaryField(records, field, decode, MAX_EXCERPT_SOURCE_BYTES);
    if (!view) return printedText;
    const { readable, label, bytes } = view;
    const representations = [
      ...(readable ? [{ label, text: readable.text }] : []),
      printedText,
      { label: t('as text'), text: decode(bytes, 0, bytes.length) },
    ];
    return representations.find(({ text }) => pattern.test(text)) ?? representations[0];
  };
  const scanners = new WeakMap<PackedRecords, RowValueScanner>();
  return (records, index) => {
    const rowSide = getRowSide(records);
    if (rowSide !== undefined) {
      if (!scanners.has(records)) scanners.set(records, new RowValueScanner(records));
      return extractRowExcerpt(scanners.get(records)!.listValues(2 * index + rowSide), pattern);
    }
    const fieldTexts = [2 * index, 2 * index + 1]
      .filter((field) => !isRowPlaceholder(records, field))
      .map((field) => getFieldText(records, field));
    const text = fieldTexts.map((fieldText) => fieldText.text).join('\t');
    // Prepend the label to the excerpt, because the excerpt can start in the middle of the field.
    const label = fieldTexts.findLast((fieldText) => fieldText.label)?.label;
    return prependLabel(label, extractExcerpt(text, text.search(pattern)));
  };
}
