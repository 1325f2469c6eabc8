import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { getCellBinarySlice } from '../../common/binary/cells';
import { toBytes } from '../../common/binary/strings';
import type { PreviewRow } from '../../common/data/preview';
import { type ByteRange, type RecordCell, getRowCell, isRecordTruncated } from '../../common/data/records';
import { formatByteCount } from '../../common/formatting/counts';
import { formatHexBytes } from '../../common/formatting/escapes';
import { formatCount } from '../../common/formatting/sizes';
import { getCellMembers } from '../../common/formatting/values';
import { revealRecordInEditor, toAddress } from '../state/records';
import { format, recordMode, summary, toDisplayPath } from '../state/state';
import { useQuery } from '../state/use-query';
import { DecodedBytes, CellText, createCellView, DecodingTag, EscapedText } from '../widgets/bytes';
import { FailureView, formatProgress, SplitChip } from '../widgets/common';
import { ValueTree } from '../widgets/value-tree';
import { MappedRecord } from './mapper/mapped-record';
import { MapperInputView } from './mapper-facts';

const HEX_BYTES_PER_ROW = 16;

type RecordViewMode = typeof recordMode.value;

/** Whether the cell's text is its raw bytes, rather than a formatted value. */
const isText = ({ type }: RecordCell): boolean => /^(?:Text|[sS]tring)$/.test(type);

function formatHexDump(bytes: string, from: number): string {
  return Array.from({ length: Math.ceil(bytes.length / HEX_BYTES_PER_ROW) }, (_, row) => {
    const part = bytes.slice(row * HEX_BYTES_PER_ROW, (row + 1) * HEX_BYTES_PER_ROW);
    return `${(from + row * HEX_BYTES_PER_ROW).toString(16).padStart(8, '0')}  ${formatHexBytes(toBytes(part)).padEnd(3 * HEX_BYTES_PER_ROW)} ${part.replace(/[^ -~]/g, '.')}`;
  }).join('\n');
}

interface CellProps {
  cell: RecordCell;
  mode: RecordViewMode;
  /** The offset in the cell's text at which `cell.bytes` starts. */
  from: number;
}

function CellContent({ cell, mode, from }: CellProps): ComponentChildren {
  if (mode === 'fields' && cell.structure) return <ValueTree value={cell.structure} />;
  if (mode === 'hex') {
    const raw = cell.raw ?? (isText(cell) ? { bytes: cell.bytes, offset: from } : undefined);
    return raw ? (
      <pre class="hex">{formatHexDump(raw.bytes, raw.offset)}</pre>
    ) : (
      <p class="faint">{t('This value is not a serializable Writable, so it has no bytes to show.')}</p>
    );
  }
  const view = createCellView(cell, from);
  if (view?.readable)
    return (
      <pre>
        <DecodingTag label={view.label} />
        <EscapedText text={view.readable.text} breaks />
      </pre>
    );
  const isTruncated = from + cell.bytes.length < cell.length;
  return (
    <pre>
      <DecodedBytes bytes={cell.bytes} raw={cell.type === 'Text'} isTruncated={isTruncated} breaks />
    </pre>
  );
}

function CellView({ name, cell, mode, from }: CellProps & { name: string }): ComponentChildren {
  const length = cell.raw?.length ?? (isText(cell) ? cell.length : undefined);
  return (
    <>
      <h3>
        {name}{' '}
        <span class="faint">
          {cell.type}
          {length !== undefined && ` · ${formatByteCount(length)}`}
        </span>
      </h3>
      <CellContent cell={cell} mode={mode} from={from} />
    </>
  );
}

function formatRange({ kind, start, end }: ByteRange): string {
  const [from, to] = [formatCount(start), formatCount(end)];
  switch (kind) {
    case 'exact':
      return t('bytes {0} to {1}', from, to);
    case 'block':
      return t('in the block at bytes {0} to {1}', from, to);
    case 'read':
      return t('produced while reading bytes {0} to {1}', from, to);
  }
}

/** Shows one record. The parent passes a new `key` for each record, which resets the paging. */
export function RecordView({ row }: { row: PreviewRow }): ComponentChildren {
  const selectedMode = recordMode.value;
  const setMode = (mode: RecordViewMode): void => {
    recordMode.value = mode;
  };
  const [paging, setPaging] = useState({ from: 0, step: 0 });
  const isRecordClipped = row.record && isRecordTruncated(row.record);
  const hasMapper = row.record && !getRowCell(row.record) && format.value?.hasInputFormat !== false;
  const { response, pending } = useQuery(
    'record',
    isRecordClipped || hasMapper ? [toAddress(row), paging.from] : undefined,
  );
  if (!row.record) return <FailureView failure={row.failure!} />;

  const { path, key, value, range, progress, output } = (isRecordClipped && response) || row.record;
  const rowCell = getRowCell({ key, value });
  const modes: [RecordViewMode, string][] = [
    ['text', t('Text')],
    ...(getCellMembers(key) || getCellMembers(value)
      ? [['fields', t('Fields')] as [RecordViewMode, string]]
      : []),
    ...(rowCell ? [] : [['hex', t('Hex')] as [RecordViewMode, string]]),
  ];
  const mode = modes.some(([name]) => name === selectedMode) ? selectedMode : 'text';
  const maxLength = Math.max(key.length, value.length);
  const step = paging.step || Math.max(key.bytes.length, value.bytes.length);
  const showPart = (from: number): void => setPaging({ from, step });
  // Hex text has several characters per byte, so text offsets are scaled to byte offsets.
  const binary = getCellBinarySlice(key.length > value.length ? key : value);
  const formatByteOffset = (textOffset: number): string =>
    formatCount(binary ? Math.round((textOffset * binary.length) / maxLength) : textOffset);
  const { previousRecord } = row.change ?? {};
  const cells = (
    <>
      {rowCell !== value && <CellView name={t('Key')} cell={key} mode={mode} from={paging.from} />}
      {rowCell !== key && <CellView name={t('Value')} cell={value} mode={mode} from={paging.from} />}
    </>
  );
  return (
    <div class={`record-view ${pending && isRecordClipped ? 'seeking' : ''}`}>
      <div class="line">
        <SplitChip split={row.split} />
        <h2>{row.globalIndex === undefined ? t('Record') : t('Record {0}', formatCount(row.globalIndex))}</h2>
        <span class="faint grow">
          {path && (
            <>
              <EscapedText text={toDisplayPath(path)} /> ·{' '}
            </>
          )}
          {[range && formatRange(range), formatProgress(progress)].filter(Boolean).join(' · ')}
        </span>
        {modes.map(([name, label]) => (
          <button class="toggle" aria-pressed={name === mode} onClick={() => setMode(name)}>
            {label}
          </button>
        ))}
        {range && range.kind !== 'block' && (
          <button onClick={() => revealRecordInEditor(row, true)}>{t('Show in editor')}</button>
        )}
      </div>
      {response && step < maxLength && !(rowCell && mode === 'fields') && (
        <div class="line">
          <button
            aria-label={t('Previous part')}
            disabled={paging.from === 0}
            onClick={() => showPart(paging.from - step)}
          >
            ‹
          </button>
          <button
            aria-label={t('Next part')}
            disabled={paging.from + step >= maxLength}
            onClick={() => showPart(paging.from + step)}
          >
            ›
          </button>
          <input
            type="range"
            class="grow"
            aria-label={t('Part of the record')}
            min={0}
            max={maxLength - 1}
            step={step}
            value={paging.from}
            onChange={(event) => showPart(event.currentTarget.valueAsNumber)}
          />
          <span>
            {t(
              'bytes {0} to {1}',
              formatByteOffset(paging.from),
              formatByteOffset(Math.min(maxLength, paging.from + step)),
            )}
          </span>
        </div>
      )}
      {summary.value?.mapperClass ? (
        <div class="beside">
          <div>{cells}</div>
          <div>
            <MappedRecord address={toAddress(row)} />
          </div>
        </div>
      ) : (
        cells
      )}
      {hasMapper && response && !pending && paging.from === 0 && <MapperInputView mapper={response.mapper} />}
      {previousRecord && (
        <>
          <h3>{t('Before the last save')}</h3>
          <pre>
            <CellText cell={previousRecord.key} />
            {'\n'}
            <CellText cell={previousRecord.value} />
          </pre>
        </>
      )}
      {output && (
        <>
          <h3>{t('Console output')}</h3>
          <pre>{output}</pre>
        </>
      )}
    </div>
  );
}
