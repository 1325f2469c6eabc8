// The formats and settings that the Planners tab compares.
import type { Conf } from '../../../common/data/job';
import { selectFormatPerFamily } from '../../../features/tuning/alternatives';
import type { SavedOptions } from '../saved-options';

/**
 * Returns the configuration of one format per planner: the format that the input last used with that planner.
 * `resolveConf` returns the configuration that a switch to a format applies, so each plan in the tab matches
 * the result of its Switch button.
 */
export async function getPlannerConfs(
  currentFormat: string,
  savedOptions: SavedOptions,
  resolveConf: (format: string) => Promise<Conf>,
): Promise<Record<string, Conf>> {
  const confByFormat: Record<string, Conf> = {};
  for (const [, format] of selectFormatPerFamily(currentFormat, savedOptions.getRecentFormats()))
    if (format && format !== currentFormat) confByFormat[format] = await resolveConf(format);
  return confByFormat;
}
