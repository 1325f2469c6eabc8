// Detects rows that span several lines. The first line of such a row is reported as an anomaly only after a
// later line confirms the continuation.
import {
  CLOSES_QUOTE,
  CLOSES_FIELD,
  ODD_QUOTES,
  OPENS_QUOTE,
  OPENS_FIELD,
  OPENS_JSON,
} from '../kernel/line-flags';
import type { AnomalyLog, RecordLocation } from './log';
import { countTabs } from './profile';

/**
 * The maximum length of a quoted field, in bytes. A quote that stays open for more bytes is treated as
 * unmatched.
 */
export const MAX_QUOTED_BYTES = 64 * 1024;
const JSON_MEMBER_PATTERN = /^\s*"[^"]*"\s*:/;
const JSON_ELEMENT_PATTERN = /^(?:[ \t]+["{[\d-]|["{])/;
/**
 * Matches the line after a line break inside a JSON string: any line that does not start a new JSON object.
 */
const STRING_CONTINUATION_PATTERN = /^(?!\{")/;

function getContinuationPattern(line: Buffer, flags: number): RegExp {
  if (flags & OPENS_QUOTE) return STRING_CONTINUATION_PATTERN;
  // A line with only `{` can also open a block of source code, so the next line must be a JSON member.
  return line.toString('latin1', 0, 80).trim() === '{' ? JSON_MEMBER_PATTERN : JSON_ELEMENT_PATTERN;
}

export class MultiLineRowDetector {
  private openQuote?: RecordLocation & { opensField: boolean; isCompleteRow: boolean };
  private openJson?: RecordLocation & { continuationPattern: RegExp };

  /**
   * If `path` has a CSV or TSV extension, a quote with no adjacent separator is treated as a single-column
   * field, not as prose.
   */
  constructor(
    private readonly log: AnomalyLog,
    private readonly path: string,
    private readonly getTabsPerRow: () => number,
  ) {}

  get hasOpenRow(): boolean {
    return this.openQuote !== undefined || this.openJson !== undefined;
  }

  /** Whether the next line must be passed to `resolveOpenRow()` even if that line has no flags. */
  get needsNextLine(): boolean {
    return this.openJson !== undefined;
  }

  /** Records the anomaly that `line` confirms, if any. Returns whether `line` closes an open quote. */
  resolveOpenRow(line: Buffer, flags: number, position: number): boolean {
    const { openQuote, openJson } = this;
    if (openJson?.continuationPattern.test(line.toString('latin1', 0, 80)))
      this.log.recordAnomaly('json-break', openJson);
    this.openJson = undefined;
    if (!openQuote || !(flags & ODD_QUOTES)) return false;
    this.openQuote = undefined;
    if (!(flags & CLOSES_QUOTE) || position - openQuote.position > MAX_QUOTED_BYTES) return false;
    // Tab-separated files rarely use quoting, so two complete rows are not treated as one quoted field.
    if (openQuote.isCompleteRow && this.isCompleteRow(line)) return false;
    if (openQuote.opensField || flags & CLOSES_FIELD || /\.[ct]sv(?:\.\w+)?$/i.test(this.path))
      this.log.recordAnomaly('quoted-break', openQuote);
    return true;
  }

  /**
   * Starts tracking the quote or JSON value that `line` leaves open. `lineEnd` is the location of its line
   * break.
   */
  openRow(line: Buffer, flags: number, lineEnd: RecordLocation): void {
    if (flags & OPENS_JSON)
      this.openJson = { ...lineEnd, continuationPattern: getContinuationPattern(line, flags) };
    else if (flags & OPENS_QUOTE)
      this.openQuote = {
        ...lineEnd,
        opensField: (flags & OPENS_FIELD) !== 0,
        isCompleteRow: this.isCompleteRow(line),
      };
  }

  private isCompleteRow(line: Buffer): boolean {
    return this.getTabsPerRow() > 0 && countTabs(line) === this.getTabsPerRow();
  }
}
