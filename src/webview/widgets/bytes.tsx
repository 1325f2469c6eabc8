// Renders users' bytes as text nodes, never as markup.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { getCellBinarySlice } from '../../common/binary/cells';
import {
  type BinarySlice,
  getViewLabel,
  parseBinary,
  type BinaryTextView,
  createTextView,
} from '../../common/binary/decode';
import { toBytes } from '../../common/binary/strings';
import { type RecordCell, getRowCell, type RecordView } from '../../common/data/records';
import type { StructuredValue } from '../../common/data/value';
import { formatHexBytes, INVISIBLE_CHARACTER } from '../../common/formatting/escapes';
import { formatSize } from '../../common/formatting/sizes';
import { formatValue } from '../../common/formatting/values';
import { settings } from '../state/state';

/** Matches a run of well-formed UTF-8 in a string that has one character per byte. */
const WELL_FORMED_UTF8 =
  /((?:[\0-\x7f]|[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf])+)/;
const SPECIAL_CHARACTER = new RegExp(`(${INVISIBLE_CHARACTER.source}|\ufffd)`, 'u');

/** Many fonts lack Unicode's control pictures, so these characters are shown by name. */
const CONTROL_CHARACTER_NAMES = new Map([
  ['\n', 'LF'],
  ['\r', 'CR'],
  ['\ufeff', 'BOM'],
]);

function getDecoder(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset, { ignoreBOM: true });
  } catch {
    // A setting may name a charset that does not exist.
    return new TextDecoder();
  }
}

/**
 * Renders `text` with its control characters made visible. If `breaks` is true, a line feed also starts a new
 * line.
 */
export function EscapedText({ text, breaks }: { text: string; breaks?: boolean }): ComponentChildren {
  return text.split(SPECIAL_CHARACTER).map((run, index) => {
    if (index % 2 === 0) return run;
    if (run === '\ufffd') return <span class="malformed">{run}</span>;
    if (run === '\t') return <span class="invisible">→</span>;
    return (
      <>
        <span class="invisible named">
          {CONTROL_CHARACTER_NAMES.get(run) ?? formatHexBytes([run.charCodeAt(0)])}
        </span>
        {breaks && run === '\n' && '\n'}
      </>
    );
  });
}

/**
 * If `raw` is set, the bytes come from the file and are decoded with the display charset. If `isTruncated` is
 * set, `bytes` may end inside a character.
 */
export function DecodedBytes({
  bytes,
  raw = true,
  isTruncated,
  breaks,
}: {
  bytes: string;
  raw?: boolean;
  isTruncated?: boolean;
  breaks?: boolean;
}): ComponentChildren {
  const decoder = getDecoder(raw ? settings.value.charset : undefined);
  if (decoder.encoding !== 'utf-8')
    return <EscapedText text={decoder.decode(toBytes(bytes), { stream: isTruncated })} breaks={breaks} />;
  const runs = bytes.split(WELL_FORMED_UTF8);
  return runs.map((run, index) => {
    if (index % 2 === 1) return <EscapedText text={decoder.decode(toBytes(run))} breaks={breaks} />;
    if (run === '' || (isTruncated && index === runs.length - 1 && run.length < 4)) return undefined;
    return (
      <span class="malformed" title={t('Not UTF-8')}>
        {formatHexBytes(toBytes(run))}
      </span>
    );
  });
}

/**
 * Returns the start of the character that contains the byte at `index`. `bytes` must begin at a character
 * boundary.
 */
export function findCharacterStart(bytes: string, index: number): number {
  const isCharacterBoundary = (end: number): boolean =>
    !getDecoder(settings.value.charset)
      .decode(toBytes(bytes.slice(0, end)))
      .endsWith('\ufffd');
  return [0, 1, 2, 3].map((distance) => Math.max(0, index - distance)).find(isCharacterBoundary) ?? index;
}

export interface BinaryView {
  readable?: BinaryTextView;
  label: string;
  /** The total length in bytes. `isTruncated` is set if bytes follow the part that was analyzed. */
  length: number;
  isTruncated: boolean;
}

/** Returns undefined if the bytes have no better representation than hex. */
function createBinaryView(binary: BinarySlice | undefined): BinaryView | undefined {
  if (!binary) return undefined;
  const decoder = getDecoder(settings.value.charset);
  const readable = createTextView(
    binary,
    decoder.encoding === 'utf-8' ? undefined : (bytes): string => decoder.decode(bytes),
  );
  const label = getViewLabel(readable, binary.className);
  const { offset, bytes, length } = binary;
  const isTruncated = offset + bytes.length < length;
  if (readable && isTruncated) readable.text = readable.text.replace(/\ufffd$/, '');
  return label === undefined ? undefined : { readable, label, length, isTruncated };
}

export const createCellView = (cell: RecordCell, from = 0): BinaryView | undefined =>
  createBinaryView(getCellBinarySlice(cell, from));

export function DecodingTag({ label }: { label: string }): ComponentChildren {
  return (
    <span class="tag view" title={t('Decoded for display. Hadoop prints these bytes as hex.')}>
      <EscapedText text={label} />
    </span>
  );
}

/** Renders a field of a key or value. A Text field is decoded with the display charset. */
export function ValueText({ value }: { value: StructuredValue }): ComponentChildren {
  if (value.type === 'null') return <span class="null">{value.text}</span>;
  const view =
    value.type === 'bytes' &&
    createBinaryView(parseBinary('bytes', toBytes(value.text), 0, value.text.length));
  if (view)
    return (
      <>
        <DecodingTag label={view.label} />
        <EscapedText text={view.readable!.text} />
      </>
    );
  return 'bytes' in value && value.bytes ? (
    <DecodedBytes bytes={value.bytes} />
  ) : (
    <EscapedText text={formatValue(value)} />
  );
}

export function CellText({ cell }: { cell: RecordCell }): ComponentChildren {
  if (cell.length === 0) return <span class="faint">{t('(empty)')}</span>;
  const isTruncated = cell.bytes.length < cell.length;
  const view = createCellView(cell);
  return (
    <>
      {view && <DecodingTag label={view.label} />}
      {isTruncated && <span class="tag">{formatSize(view?.length ?? cell.length)}</span>}
      {view?.readable ? (
        <EscapedText text={view.readable.text} />
      ) : (
        <DecodedBytes bytes={cell.bytes} raw={cell.type === 'Text'} isTruncated={isTruncated} />
      )}
      {isTruncated && '…'}
    </>
  );
}

/** Renders a key and its value, or only the row of a row format. */
export function PairText({ record }: { record: Pick<RecordView, 'key' | 'value'> }): ComponentChildren {
  const row = getRowCell(record);
  if (row) return <CellText cell={row} />;
  return (
    <>
      <CellText cell={record.key} />
      <span class="invisible"> → </span>
      <CellText cell={record.value} />
    </>
  );
}
