// Parses and formats the column selection property, a comma-separated list of names. A backslash escapes a
// comma, a space or a backslash.

/** A configuration key that only the preview reads. A real job ignores it. */
export const COLUMNS_KEY = 'inputformat.columns';

export function parseColumns(list: string): string[] {
  const names = list.match(/(?:\\.|[^,\s])(?:\s*(?:\\.|[^,\s]))*/gs) ?? [];
  return names.map((name) => name.replace(/\\([\\,\s])/g, '$1'));
}

export function formatColumns(names: string[]): string {
  return names.map((name) => name.replace(/[\\,]|^\s|\s$/g, '\\$&')).join(',');
}
