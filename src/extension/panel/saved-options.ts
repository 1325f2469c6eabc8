import { isDeepStrictEqual } from 'node:util';
import type * as vscode from 'vscode';
import type { Conf } from '../../common/data/job';
import type { PanelSettings } from '../../common/protocol/messages';
import { panelSettingsSchema, tryParse } from '../../common/protocol/schemas';
import { withoutS3Credentials } from '../../common/secrets';
import { sizePlanner } from '../../engine/planners/by-size';
import {
  BUILTIN_FORMATS,
  describeFormat,
  findBuiltinFormat,
  getFormatFamily,
} from '../../engine/registry/formats';
import { DEFAULT_FORMAT } from '../../features/detection/detect-format';
import { canHaveMapper } from './with-mapper';

const STORAGE_KEY = 'options';
const MAX_SAVED_INPUTS = 500;

interface InputHistory {
  input: string;
  /** The format that was used last. */
  format: string;
  /** The other formats that were used, most recent first. */
  earlierFormats?: string[];
  /** The properties that the last imported job XML added or changed. */
  jobXmlConf?: Conf;
  /** The previous values of the properties in `jobXmlConf`. */
  replacedConf?: Conf;
  /** The format that the last imported job XML selected, and the format that it replaced. */
  jobXmlFormat?: { selected: string; replaced: string };
}

interface StoredPanelOptions {
  version: 1;
  /** Most recent first. */
  entries: { input: string; settings: PanelSettings }[];
  /**
   * For an input that is missing from this list, the last format is the format of its first item in
   * `entries`.
   */
  lastFormats?: InputHistory[];
}

/** Returns the configuration keys that have a dedicated option field for `format`. */
function getOptionKeys(format: string): Set<string> {
  const builtinFormat = findBuiltinFormat(format);
  return new Set(
    (builtinFormat ? describeFormat(builtinFormat).options : sizePlanner.getOptions('mapreduce')).map(
      ({ key }) => key,
    ),
  );
}

const filterConf = (conf: Conf, isIncluded: (key: string) => boolean): Conf =>
  Object.fromEntries(Object.entries(conf).filter(([key]) => isIncluded(key)));

/** Converts `conf` for a format switch by removing the keys that are options of `from` but not of `to`. */
export function convertConf(conf: Conf, from: string, to: string): Conf {
  const [sourceKeys, targetKeys] = [getOptionKeys(from), getOptionKeys(to)];
  return filterConf(conf, (key) => targetKeys.has(key) || !sourceKeys.has(key));
}

type OptionStorage = Pick<vscode.Memento, 'get' | 'update'>;

/** Creates storage for a panel whose options must not be persisted for its input. */
export function createMemoryStorage(): OptionStorage {
  const values = new Map<string, unknown>();
  return {
    get: (key: string) => values.get(key),
    update: (key, value) => Promise.resolve(void values.set(key, value)),
  };
}

export function listSavedConfs(storage: OptionStorage): Conf[] {
  const storedOptions = storage.get<StoredPanelOptions>(STORAGE_KEY);
  const [entries, lastFormats] = [storedOptions?.entries ?? [], storedOptions?.lastFormats ?? []];
  return [
    ...entries.map(({ settings }) => tryParse(panelSettingsSchema, settings)?.conf ?? {}),
    ...lastFormats.map(({ replacedConf }) => replacedConf ?? {}),
  ];
}

/**
 * Applies `transformSettings` to each saved entry, and removes embedded credentials from the saved addresses.
 */
export function updateSavedConfs(
  storage: OptionStorage,
  transformSettings: (settings: PanelSettings) => PanelSettings,
): void {
  const storedOptions = storage.get<StoredPanelOptions>(STORAGE_KEY);
  if (!storedOptions) return;
  const updatedOptions: StoredPanelOptions = {
    ...storedOptions,
    entries: storedOptions.entries.flatMap(({ input, settings }) => {
      const validSettings = tryParse(panelSettingsSchema, settings);
      return validSettings
        ? { input: withoutS3Credentials(input), settings: transformSettings(validSettings) }
        : [];
    }),
    lastFormats: storedOptions.lastFormats?.map((history) => ({
      ...history,
      input: withoutS3Credentials(history.input),
    })),
  };
  if (JSON.stringify(updatedOptions) !== JSON.stringify(storedOptions))
    void storage.update(STORAGE_KEY, updatedOptions);
}

/** The options that were last used for an input, under each format. */
export class SavedOptions {
  private readonly input: string;

  constructor(
    private readonly storage: OptionStorage,
    uris: string[],
    private readonly getDefaults: () => Pick<PanelSettings, 'conf' | 'charset'>,
  ) {
    this.input = uris.join('\n');
  }

  private get entries(): StoredPanelOptions['entries'] {
    return this.storage.get<StoredPanelOptions>(STORAGE_KEY)?.entries ?? [];
  }

  private get lastFormats(): NonNullable<StoredPanelOptions['lastFormats']> {
    return this.storage.get<StoredPanelOptions>(STORAGE_KEY)?.lastFormats ?? [];
  }

  private get history(): InputHistory | undefined {
    return this.lastFormats.find(({ input }) => input === this.input);
  }

  /** The formats that this input was previewed with, most recent first. */
  getRecentFormats(): string[] {
    const { format = [], earlierFormats = [] } = this.history ?? {};
    const savedFormats = this.entries.flatMap(({ input, settings }) =>
      input === this.input ? settings.format : [],
    );
    return [...new Set([format, earlierFormats, savedFormats].flat())];
  }

  private getSavedSettings(format: string | undefined): PanelSettings | undefined {
    const entry = this.entries.find(
      ({ input, settings }) => input === this.input && (format === undefined || settings.format === format),
    );
    return tryParse(panelSettingsSchema, entry?.settings);
  }

  /**
   * Returns the saved options for `requestedFormat`, or else the defaults that apply to that format. If
   * `requestedFormat` is undefined, the input's last format is used.
   */
  load(requestedFormat: string | undefined): PanelSettings {
    const format = requestedFormat ?? this.history?.format;
    const savedSettings = this.getSavedSettings(format);
    if (savedSettings) return savedSettings;
    const formatOptionKeys = getOptionKeys(format ?? DEFAULT_FORMAT);
    const allOptionKeys = new Set(BUILTIN_FORMATS.flatMap(({ id }) => [...getOptionKeys(id)]));
    const { conf, charset } = this.getDefaults();
    return {
      format: format ?? DEFAULT_FORMAT,
      conf: filterConf(conf, (key) => formatOptionKeys.has(key) || !allOptionKeys.has(key)),
      charset,
    };
  }

  /** Returns the most recently saved value of each format option key, across all formats of `this.input`. */
  private getLatestOptions(): Conf {
    const chronologicalEntries = this.entries.filter(({ input }) => input === this.input).reverse();
    return Object.fromEntries(
      chronologicalEntries.flatMap((entry) => {
        const { format = '', conf = {} } = tryParse(panelSettingsSchema, entry.settings) ?? {};
        const keys = getOptionKeys(format);
        return Object.entries(conf).filter(([key]) => keys.has(key));
      }),
    );
  }

  /**
   * Returns the saved options of the format in `to`, overridden by the current properties that also apply to
   * that format.
   */
  switchFormat(from: string, to: PanelSettings): PanelSettings {
    const savedSettings = this.getSavedSettings(to.format);
    const [sourceKeys, targetKeys] = [getOptionKeys(from), getOptionKeys(to.format)];
    const targetConf =
      savedSettings?.conf ??
      filterConf(this.load(to.format).conf, (key) => targetKeys.has(key) && !sourceKeys.has(key));
    const latestOptions = filterConf(
      this.getLatestOptions(),
      (key) => targetKeys.has(key) && !sourceKeys.has(key),
    );
    const layouts = (savedSettings?.layouts ?? to.layouts) && { ...savedSettings?.layouts, ...to.layouts };
    const settings = {
      ...to,
      conf: { ...targetConf, ...latestOptions, ...convertConf(to.conf, from, to.format) },
      layouts,
    };
    // If the format `from` does not support `jvm` or `mapper`, that option's absence was not selected by the
    // user.
    if (savedSettings?.jvm && !getFormatFamily(from).hasInputFormat) settings.jvm ??= true;
    return savedSettings?.mapper && !canHaveMapper(from)
      ? { ...settings, mapper: savedSettings.mapper, project: savedSettings.project }
      : settings;
  }

  /**
   * Returns the settings that result when the user edits `previous` into `edited`. A key that the edit
   * removes is also removed from the input's other formats, so that a later format switch does not restore
   * the key.
   */
  applyEdit(previous: PanelSettings, edited: PanelSettings): PanelSettings {
    const isSwitch = previous.format !== edited.format;
    // A driver's settings are not stored until they are edited.
    if (isSwitch && !isDeepStrictEqual(previous.conf, this.load(previous.format).conf)) this.save(previous);
    this.removeProperties((key) => Object.hasOwn(previous.conf, key) && !Object.hasOwn(edited.conf, key));
    return isSwitch ? this.switchFormat(previous.format, edited) : edited;
  }

  /**
   * Reverts the format and each key that the last job XML set, except values edited since the import, and
   * returns the resulting settings. Also removes the imported keys from the other formats of this input.
   */
  removeJobXmlConf(settings: PanelSettings): PanelSettings {
    const { jobXmlConf: importedConf = {}, replacedConf = {}, jobXmlFormat } = this.history ?? {};
    const isImported = (key: string, value: string): boolean => importedConf[key] === value;
    this.removeProperties(isImported);
    const conf = {
      ...filterConf(settings.conf, (key) => !isImported(key, settings.conf[key])),
      ...filterConf(replacedConf, (key) => isImported(key, settings.conf[key])),
    };
    const format = jobXmlFormat?.selected === settings.format ? jobXmlFormat.replaced : settings.format;
    return { ...settings, format, conf: convertConf(conf, settings.format, format) };
  }

  /** Records the differences between `before` and `after` as the properties of the last job XML. */
  recordJobXmlConf(before: PanelSettings, after: PanelSettings): void {
    const jobXmlConf = filterConf(after.conf, (key) => after.conf[key] !== before.conf[key]);
    this.saveHistory({
      input: this.input,
      format: after.format,
      jobXmlConf,
      replacedConf: filterConf(before.conf, (key) => Object.hasOwn(jobXmlConf, key)),
      jobXmlFormat: { selected: after.format, replaced: before.format },
    });
  }

  /** Removes every key from every format of this input. */
  clearConfs(): void {
    this.removeProperties(() => true);
  }

  private removeProperties(isRemoved: (key: string, value: string) => boolean): void {
    const storedOptions = this.storage.get<StoredPanelOptions>(STORAGE_KEY);
    if (!storedOptions) return;
    const entries = storedOptions.entries.map((entry) => {
      const settings = entry.input === this.input && tryParse(panelSettingsSchema, entry.settings);
      if (!settings) return entry;
      const conf = filterConf(settings.conf, (key) => !isRemoved(key, settings.conf[key]));
      return { ...entry, settings: { ...settings, conf } };
    });
    void this.storage.update(STORAGE_KEY, { ...storedOptions, entries });
  }

  /**
   * Records `settings.format` as the input's last format. Default values are not saved, so that later changes
   * to the defaults still apply to this input.
   */
  recordLastUsedFormat(settings: PanelSettings, isUserSelected: boolean): void {
    if (isUserSelected || this.getSavedSettings(settings.format)) this.save(settings);
    else this.saveHistory({ input: this.input, format: settings.format });
  }

  save(settings: PanelSettings): void {
    this.saveHistory({ input: this.input, format: settings.format }, settings);
  }

  private saveHistory(history: InputHistory, settings?: PanelSettings): void {
    const otherEntries = this.entries.filter(
      (entry) => entry.input !== history.input || entry.settings.format !== settings?.format,
    );
    const lastFormats = this.lastFormats.filter(({ input }) => input !== history.input);
    const earlierFormats = this.getRecentFormats().filter((format) => format !== history.format);
    const storedOptions: StoredPanelOptions = {
      version: 1,
      entries: [...(settings ? [{ input: history.input, settings }] : []), ...otherEntries].slice(
        0,
        MAX_SAVED_INPUTS,
      ),
      lastFormats: [{ ...this.history, ...history, earlierFormats }, ...lastFormats].slice(
        0,
        MAX_SAVED_INPUTS,
      ),
    };
    void this.storage.update(STORAGE_KEY, storedOptions);
  }
}
