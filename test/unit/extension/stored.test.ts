// Tests the state that the extension stores in VS Code. fixtures/stored-1.json is the editor's storage after
// a version 1 panel was used. stored-1-optional-fields.json was written by the storage classes of a later
// release with the same state version.
import assert from 'node:assert/strict';
import { panelStateSchema, tryParse } from '../../../src/common/protocol/schemas';
import * as keys from '../../../src/engine/conf/keys';
import { SavedDrivers } from '../../../src/extension/panel/driver/saved-drivers';
import { SavedOptions } from '../../../src/extension/panel/saved-options';
import extended from '../../fixtures/stored-1-optional-fields.json';
import stored from '../../fixtures/stored-1.json';
import { createJobForContent, runJob } from '../../support/jobs';

const TEXT = 'TextInputFormat';
const KEY_VALUE = 'KeyValueTextInputFormat';
const SEPARATOR = 'mapreduce.input.keyvaluelinerecordreader.key.value.separator';

function createMemento(initialValues = {}) {
  const values = structuredClone(initialValues);
  return {
    values,
    get: (key) => values[key],
    update: async (key, value) => {
      values[key] = JSON.parse(JSON.stringify(value));
    },
  };
}

const createSavedOptions = (storage, uris, conf = {}) => new SavedOptions(storage, uris, () => ({ conf }));

describe('Version 1 stored state', () => {
  it('restores a complete panel state that runs the same job', async () => {
    const state = tryParse(panelStateSchema, stored.panelState)!;
    assert.deepEqual(state, stored.panelState);
    const { records } = await runJob(
      createJobForContent('a,1\nb,2\nc,3\nd,4\n', state.settings.format, state.settings.conf),
    );
    assert.deepEqual(
      records.map(({ split, key, value }) => `${split} ${key} ${value}`),
      ['0 a 1', '0 b 2', '0 c 3', '1 d 4'],
    );
  });

  it("loads each format's options, and keeps them when another input's options are saved", () => {
    const storage = createMemento(stored.workspaceState);
    const { entries } = stored.workspaceState.options;
    const options = createSavedOptions(storage, stored.panelState.uris);
    assert.deepEqual(
      [undefined, KEY_VALUE, TEXT].map((format) => options.load(format)),
      [entries[0].settings, entries[0].settings, entries[1].settings],
    );
    createSavedOptions(storage, ['file:///other']).save({ format: TEXT, conf: {} });
    assert.deepEqual(storage.values.options.entries.slice(1), entries);
  });
});

describe('Version 1 stored state with optional fields', () => {
  it('restores complete panel states with a Mapper, a driver and a task', () => {
    for (const state of extended.panelStates) assert.deepEqual(tryParse(panelStateSchema, state), state);
  });

  it('loads all saved options and driver arguments', () => {
    const storage = createMemento(extended.workspaceState);
    const {
      options: { entries },
      drivers,
    } = extended.workspaceState;
    const options = createSavedOptions(storage, extended.panelStates[0].uris);
    assert.equal(options.load(undefined).format, 'NLineInputFormat');
    for (const { settings } of entries) assert.deepEqual(options.load(settings.format), settings);
    const [{ program, args }] = drivers.entries;
    assert.deepEqual(new SavedDrivers(storage).getArguments(program), args);
  });
});

describe('SavedOptions', () => {
  it('starts with only the defaults that apply to the format', () => {
    const defaults = { [SEPARATOR]: ',', [keys.SPLIT_MAXSIZE]: '9', custom: 'x' };
    const options = createSavedOptions(createMemento(), ['a'], defaults);
    assert.deepEqual(options.load(KEY_VALUE).conf, defaults);
    assert.deepEqual(options.load(TEXT).conf, { [keys.SPLIT_MAXSIZE]: '9', custom: 'x' });
  });

  it('copies shared keys on a format switch, and restores the format-specific keys', () => {
    const options = createSavedOptions(createMemento(), ['a']);
    const keyValueSettings = { format: KEY_VALUE, conf: { [SEPARATOR]: ',', [keys.SPLIT_MAXSIZE]: '9' } };
    options.save(keyValueSettings);
    const textSettings = options.switchFormat(KEY_VALUE, { ...keyValueSettings, format: TEXT });
    assert.deepEqual(textSettings.conf, { [keys.SPLIT_MAXSIZE]: '9' });
    const restoredSettings = options.switchFormat(TEXT, {
      format: KEY_VALUE,
      conf: { [keys.SPLIT_MAXSIZE]: '5' },
    });
    assert.deepEqual(restoredSettings.conf, { [SEPARATOR]: ',', [keys.SPLIT_MAXSIZE]: '5' });
  });

  it("restores a format's options after a switch to another format and back", () => {
    const options = createSavedOptions(createMemento(), ['a']);
    const sequenceSettings = {
      format: 'SequenceFileInputFormat',
      conf: { [keys.SPLIT_MAXSIZE]: '9' },
      layouts: { Bean: 'name:UTF' },
    };
    options.save(sequenceSettings);
    options.save({ format: TEXT, conf: {} });
    assert.deepEqual(
      options.switchFormat(TEXT, { format: sequenceSettings.format, conf: {} }),
      sequenceSettings,
    );
  });

  it('records the last used format, even if no option was set for it', () => {
    const options = createSavedOptions(createMemento(), ['a']);
    options.save({ format: TEXT, conf: { custom: '1' } });
    options.recordLastUsedFormat(options.load(KEY_VALUE), false);
    assert.equal(options.load(undefined).format, KEY_VALUE);
  });

  it('evicts the least recently used input', () => {
    const storage = createMemento();
    for (let index = 0; index <= 500; index++)
      createSavedOptions(storage, [`${index}`]).save({ format: TEXT, conf: { index: `${index}` } });
    assert.deepEqual(
      ['0', '1'].map((uri) => createSavedOptions(storage, [uri]).load(TEXT).conf),
      [{}, { index: '1' }],
    );
  });

  it('ignores a corrupt entry', () => {
    const storage = createMemento({
      options: { version: 1, entries: [{ input: 'a', settings: { format: TEXT, conf: 3 } }] },
    });
    assert.deepEqual(createSavedOptions(storage, ['a']).load(TEXT).conf, {});
  });
});
