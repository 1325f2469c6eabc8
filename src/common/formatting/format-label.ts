import type { FormatInfo } from '../data/job';

/** Returns a format's name for a list, marked with the old API (mapred) unless the name already says so. */
export const getFormatLabel = ({ name, api }: FormatInfo): string =>
  api === 'mapred' && !name.startsWith('mapred.') ? `${name} (mapred)` : name;
