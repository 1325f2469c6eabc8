// Stores the values of secret properties. Panels, webviews and saved options contain only placeholders for
// these values.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import type * as vscode from 'vscode';
import type { Conf } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { createPlaceholder, parsePlaceholderId } from '../../common/secrets';
import { getSecretKeys } from '../../engine/conf/secrets';
import type { SecretStorageApi } from '../../storage/providers/webhdfs/stored-tokens';
import { SavedDrivers } from './driver/saved-drivers';
import { listSavedConfs, updateSavedConfs } from './saved-options';

/** The state key for the ids of this workspace's secrets. The secret storage is shared by all workspaces. */
const STORAGE_KEY = 'secretSettings';
/**
 * A value that equals a stored secret of at least this length is hidden under any key, because a match is
 * unlikely to be accidental.
 */
const MIN_VALUE_MATCH_LENGTH = 12;

const getStorageKey = (id: string): string => `setting ${id}`;

const mapValues = (conf: Conf, transformValue: (value: string, key: string) => string): Conf =>
  Object.fromEntries(Object.entries(conf).map(([key, value]) => [key, transformValue(value, key)]));

export class ConfSecretStore {
  private readonly valuesById = new Map<string, string>();
  private readonly idsByValue = new Map<string, string>();
  private readonly storedIds: Set<string>;
  /** The secret ids from earlier sessions, to which a restored tab that has not been shown yet may refer. */
  private readonly inheritedIds: ReadonlySet<string>;
  private pendingWrites = Promise.resolve();

  constructor(
    private readonly secrets: SecretStorageApi,
    private readonly state: Pick<vscode.Memento, 'get' | 'update'>,
  ) {
    this.inheritedIds = new Set(state.get<string[]>(STORAGE_KEY));
    this.storedIds = new Set(this.inheritedIds);
    // Earlier releases saved secrets in plain text.
    updateSavedConfs(state, (settings) => this.hideSecrets(settings));
  }

  /** Returns `settings` with a placeholder for each secret. Equal values always get the same placeholder. */
  hideSecrets<Settings extends { conf: Conf }>(settings: Settings): Settings {
    // Resolve placeholders first, because a hidden secret may include the value of another key.
    const resolvedConf = mapValues(
      settings.conf,
      (value) => this.valuesById.get(parsePlaceholderId(value) ?? '') ?? value,
    );
    const secretKeys = new Set(getSecretKeys(resolvedConf));
    const conf = mapValues(settings.conf, (value, key) => {
      const isSecret =
        secretKeys.has(key) || (value.length >= MIN_VALUE_MATCH_LENGTH && this.idsByValue.has(value));
      return isSecret && !parsePlaceholderId(value) ? this.replaceWithPlaceholder(value) : value;
    });
    return { ...settings, conf };
  }

  replaceWithPlaceholder(secret: string): string {
    return createPlaceholder(this.storeSecret(secret));
  }

  /** Returns the placeholder for `value` if it is a stored secret. Otherwise returns `value`. */
  getPlaceholder(value: string): string {
    const id = this.idsByValue.get(value);
    return id ? createPlaceholder(id) : value;
  }

  async revealSecrets(conf: Conf): Promise<Conf> {
    const revealedConf = { ...conf };
    for (const [key, value] of Object.entries(conf)) {
      const id = parsePlaceholderId(value);
      if (id) revealedConf[key] = await this.resolveSecret(id, key);
    }
    return revealedConf;
  }

  /** Deletes the secrets that are not referenced by `activeConfs`, the saved options or the saved drivers. */
  deleteUnusedSecrets(
    activeConfs: Conf[],
    { shouldRetainInherited = false }: { shouldRetainInherited?: boolean } = {},
  ): Promise<void> {
    const values = [...activeConfs, ...listSavedConfs(this.state)].flatMap((conf) => Object.values(conf));
    const referencedIds = new Set(
      [...values, ...new SavedDrivers(this.state).argumentValues].map(parsePlaceholderId),
    );
    for (const id of this.storedIds) {
      if (referencedIds.has(id) || (shouldRetainInherited && this.inheritedIds.has(id))) continue;
      this.storedIds.delete(id);
      this.enqueueWrite(() => this.secrets.delete(getStorageKey(id)));
    }
    return this.pendingWrites;
  }

  private storeSecret(value: string): string {
    const id = this.idsByValue.get(value) ?? randomUUID();
    this.cacheSecret(id, value);
    this.writeSecret(id, value);
    return id;
  }

  private cacheSecret(id: string, value: string): void {
    this.valuesById.set(id, value);
    if (!this.idsByValue.has(value)) this.idsByValue.set(value, id);
  }

  private writeSecret(id: string, value: string): void {
    if (this.storedIds.has(id)) return;
    this.storedIds.add(id);
    this.enqueueWrite(() => this.secrets.store(getStorageKey(id), value));
  }

  private async resolveSecret(id: string, key: string): Promise<string> {
    const readSecret = async (): Promise<string | undefined> => this.secrets.get(getStorageKey(id));
    // A locked keyring is treated as empty.
    const value = this.valuesById.get(id) ?? (await readSecret().catch(() => undefined));
    if (value === undefined)
      throw new InputError(t("The value of {0} is missing from VS Code's secret storage.", key), {
        key,
        remedy: t(
          'Under "More…", enter the value again or remove the key. Alternatively, reload the configuration file.',
        ),
      });
    this.cacheSecret(id, value);
    // `deleteUnusedSecrets()` may have deleted the secret while a dialog or a message referenced its
    // placeholder.
    this.writeSecret(id, value);
    return value;
  }

  /**
   * Ignores storage errors: the value remains available in this session, and the next session reports it as
   * missing.
   */
  private enqueueWrite(writeChange: () => PromiseLike<void>): void {
    this.pendingWrites = this.pendingWrites
      .then(writeChange)
      .then(() => this.state.update(STORAGE_KEY, [...this.storedIds]))
      .catch(() => undefined);
  }
}
