// Merges job XML, site XML and spark-defaults.conf into a panel's settings.
import type { Conf } from '../../../common/data/job';
import type { PanelSettings } from '../../../common/protocol/messages';
import { INPUT_DIR } from '../../../engine/conf/keys';
import { getConfiguredFormat, mergeLoadedConf } from '../../../engine/registry/configured-format';
import { convertConf, type SavedOptions } from '../saved-options';

/** Keys that a job sets and a site configuration does not. */
const JOB_KEYS = [INPUT_DIR, 'mapreduce.job.name', 'mapred.job.name', 'mapreduce.job.map.class'];

export interface LoadedConfFiles {
  fileNames: string[];
  /** The merged properties of all the files. */
  conf: Conf;
}

interface PanelSettingsOwner {
  readonly settings: PanelSettings;
  /** Must update `settings` synchronously, before returning the promise. */
  changeSettings(settings: PanelSettings): Promise<void>;
}

function isJobXml({ fileNames, conf }: LoadedConfFiles): boolean {
  return (
    getConfiguredFormat(conf) !== undefined ||
    JOB_KEYS.some((key) => Object.hasOwn(conf, key)) ||
    fileNames.some((name) => /job.*\.xml$/i.test(name))
  );
}

/**
 * Adds the properties of `files` to the panel's settings. A job XML first removes the properties of the
 * previous job XML.
 */
export function importConfFiles(
  files: LoadedConfFiles,
  panel: PanelSettingsOwner,
  savedOptions: SavedOptions,
): Promise<void> {
  // The panel keeps its own input paths.
  const { [INPUT_DIR]: _paths, ...loadedConf } = files.conf;
  // This call throws for an invalid format class, before any saved option is removed.
  mergeLoadedConf(panel.settings.conf, loadedConf);
  const replacesJob = isJobXml(files);
  const baseSettings = replacesJob ? savedOptions.removeJobXmlConf(panel.settings) : panel.settings;
  const { conf, format = baseSettings.format } = mergeLoadedConf(baseSettings.conf, loadedConf);
  const pendingChange = panel.changeSettings({
    ...baseSettings,
    format,
    conf: { ...convertConf(conf, baseSettings.format, format), ...loadedConf },
  });
  // The panel has replaced each secret with a reference to the secret storage.
  if (replacesJob) savedOptions.recordJobXmlConf(baseSettings, panel.settings);
  return pendingChange;
}
