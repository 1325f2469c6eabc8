// Quoting and formula escaping for CSV cells.
import { t } from '@vscode/l10n';
import { formatCount } from '../../../common/formatting/sizes';
import type { LineSyntax } from '../encoders/text-writer';

const APOSTROPHE = 0x27;

/**
 * Returns whether the cell needs an apostrophe prefix. A spreadsheet evaluates a cell that starts like a
 * formula, even if quoted, unless an apostrophe precedes it. A cell that already has apostrophes before the
 * formula gets another apostrophe, so that distinct cells stay distinct.
 */
function isFormulaLike(bytes: Buffer): boolean {
  const to = bytes.length;
  let from = 0;
  while (from < to && bytes[from] === APOSTROPHE) from++;
  if (from === to) return false;
  const leadingText = bytes.toString('utf8', from, Math.min(to, from + 256));
  return (
    /^(?:[\t\r\n]|\s*(?:[=+\-@＝＋－＠]|$))/.test(leadingText) &&
    (to - from > 256 || !/^(?:[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?|-Infinity| *)$/i.test(leadingText))
  );
}

/** Chooses the apostrophe prefix for each cell of one CSV writer, and counts the prefixed cells. */
export class FormulaGuard {
  prefixedCellCount = 0;

  /** If `isExact` is true, no cell is prefixed. */
  constructor(readonly isExact = false) {}

  selectEscapePrefix(cell: Buffer): string {
    if (this.isExact || !isFormulaLike(cell)) return '';
    this.prefixedCellCount++;
    return "'";
  }
}

export const describePrefixedCells = (count: number): string =>
  t(
    'CSV cells prefixed with an apostrophe, so that a spreadsheet does not evaluate them: {0}.',
    formatCount(count),
  );

export const CSV_SYNTAX = {
  escapeChar: (char): string | undefined => (char === '"' ? '""' : undefined),
  needsQuotes: (char): boolean => '",;\t\r\n'.includes(char),
  // The last five bytes are the UTF-8 lead bytes of Unicode spaces and full-width signs.
  needsFallback: (char): boolean => /['=+\-@\t-\r \xc2\xe1-\xe3\xef]/.test(char),
  formatLineStart: (split): string => `${split},`,
  separator: ',',
  terminator: '\r\n',
} satisfies LineSyntax;

export function createCsvSyntax(guard: FormulaGuard): LineSyntax {
  return guard.isExact
    ? { ...CSV_SYNTAX, needsFallback: undefined }
    : { ...CSV_SYNTAX, selectEscapePrefix: (field) => guard.selectEscapePrefix(field) };
}

export function formatCsvCell(text: string, guard: FormulaGuard): string {
  const quote = text === '' || Array.from(text).some(CSV_SYNTAX.needsQuotes) ? '"' : '';
  return quote + guard.selectEscapePrefix(Buffer.from(text)) + text.replaceAll('"', '""') + quote;
}
