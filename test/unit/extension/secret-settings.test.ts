import assert from 'node:assert/strict';
import { SavedOptions } from '../../../src/extension/panel/saved-options';
import { ConfSecretStore } from '../../../src/extension/panel/conf-secret-store';
import stored from '../../fixtures/stored-1.json';
import { assertNoSecrets, SECRET, SECRET_CONF } from '../../support/canaries';

function createMockEditor(state = {}) {
  const storedSecrets = new Map<string, string>();
  const secrets = {
    get: async (name) => storedSecrets.get(name),
    store: async (name, value) => void storedSecrets.set(name, value),
    delete: async (name) => void storedSecrets.delete(name),
  };
  const memento = {
    get: (key) => state[key],
    update: async (key, value) => {
      state[key] = JSON.parse(JSON.stringify(value));
    },
  };
  return {
    storedSecrets,
    secrets,
    state,
    memento,
    startSession: () => new ConfSecretStore(secrets, memento),
  };
}

describe('ConfSecretStore', () => {
  const conf = { ...SECRET_CONF, 'fs.s3a.endpoint': 'here' };

  it('replaces secrets with placeholders that the next session can resolve', async () => {
    const { startSession, state } = createMockEditor();
    const firstSession = startSession();
    const redactedSettings = firstSession.hideSecrets({ conf });
    assert.equal(redactedSettings.conf['fs.s3a.endpoint'], 'here');
    assert.deepEqual(
      [firstSession.hideSecrets(redactedSettings), firstSession.hideSecrets({ conf })],
      [redactedSettings, redactedSettings],
    );
    assert.equal(firstSession.getPlaceholder(SECRET), redactedSettings.conf['fs.s3a.secret.key']);
    await firstSession.deleteUnusedSecrets([redactedSettings.conf]);
    assertNoSecrets(JSON.stringify([redactedSettings, state]));
    const secondSession = startSession();
    assert.deepEqual(await secondSession.revealSecrets(redactedSettings.conf), conf);
    assert.deepEqual(secondSession.hideSecrets({ conf }), redactedSettings);
  });

  it("removes the secrets from version 1's saved options, which still load completely", async () => {
    const originalState = structuredClone(stored.workspaceState);
    const { settings } = originalState.options.entries[0];
    Object.assign(settings.conf, conf);
    const { startSession, state, memento } = createMockEditor(structuredClone(originalState));
    await startSession().deleteUnusedSecrets([]);
    assertNoSecrets(JSON.stringify(state));
    const options = new SavedOptions(memento, stored.panelState.uris, () => ({ conf: {} }));
    const loadedSettings = options.load(undefined);
    assert.deepEqual(
      { ...loadedSettings, conf: await startSession().revealSecrets(loadedSettings.conf) },
      settings,
    );
    assert.deepEqual(options.load('TextInputFormat'), originalState.options.entries[1].settings);
  });

  it('deletes unreferenced secrets, but keeps those of a hidden tab or of another workspace', async () => {
    const { startSession, storedSecrets } = createMockEditor();
    storedSecrets.set('setting of-another-workspace', 'theirs');
    const firstSession = startSession();
    await firstSession.deleteUnusedSecrets([firstSession.hideSecrets({ conf: { password: 'old' } }).conf]);
    const secondSession = startSession();
    secondSession.hideSecrets({ conf: { password: 'replaced' } });
    const currentConf = secondSession.hideSecrets({ conf: { password: 'new' } }).conf;
    await secondSession.deleteUnusedSecrets([currentConf], { shouldRetainInherited: true });
    assert.deepEqual([...storedSecrets.values()], ['theirs', 'old', 'new']);
    await secondSession.deleteUnusedSecrets([]);
    assert.deepEqual([...storedSecrets.values()], ['theirs']);
  });

  it('throws an error that names the key if the secret storage fails or lacks the value', async () => {
    const { startSession, secrets } = createMockEditor();
    secrets.store = () => Promise.reject(new Error('No key ring'));
    const firstSession = startSession();
    const redactedConf = firstSession.hideSecrets({ conf }).conf;
    await firstSession.deleteUnusedSecrets([redactedConf]);
    assert.deepEqual(await firstSession.revealSecrets(redactedConf), conf);
    await assert.rejects(
      startSession().revealSecrets(redactedConf),
      /value of fs\.s3a\.access\.key is missing from VS Code's secret storage/,
    );
  });
});
