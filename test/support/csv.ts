import assert from 'node:assert/strict';

/** Parses `text` as strict RFC 4180 CSV. An empty unquoted cell is returned as null. */
export function parseCsv(text: string) {
  const lines: (string | null)[][] = [[]];
  const cellPattern = /(?:"([^"]*(?:""[^"]*)*)"|([^",\r\n]*))(,|\r\n)/y;
  while (cellPattern.lastIndex < text.length) {
    const [, quotedText, unquotedText, terminator] =
      cellPattern.exec(text) ?? assert.fail(`Invalid CSV: ${text.slice(0, 200)}`);
    lines.at(-1)!.push(quotedText?.replaceAll('""', '"') ?? (unquotedText || null));
    if (terminator !== ',') lines.push([]);
  }
  return lines.slice(0, -1);
}
