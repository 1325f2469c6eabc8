// A panel's settings across format switches, planner switches and imports.
import assert from 'node:assert/strict';
import type { PanelSettings } from '../../../src/common/protocol/messages';
import { panelStateSchema, tryParse } from '../../../src/common/protocol/schemas';
import * as keys from '../../../src/engine/conf/keys';
import { createMemoryStorage, SavedOptions } from '../../../src/extension/panel/saved-options';
import { getPlannerConfs } from '../../../src/extension/panel/settings/planner-settings';
import { importConfFiles } from '../../../src/extension/panel/settings/conf-import';
import stored from '../../fixtures/stored-1.json';

const TEXT = 'TextInputFormat';
const KEY_VALUE = 'KeyValueTextInputFormat';
const CSV = 'spark.read.csv';
const MAX_SIZE_KEY = keys.SPLIT_MAXSIZE;
const JOB_NAME_KEY = 'mapreduce.job.name';

/** Returns a mock panel that implements only the state and editing of its settings. */
function createPanel(format = TEXT, storage = createMemoryStorage()) {
  const savedOptions = new SavedOptions(storage, ['file:///a'], () => ({ conf: {} }));
  const panel = {
    settings: savedOptions.load(format),
    async changeSettings(settings: PanelSettings) {
      panel.settings = settings;
      savedOptions.save(settings);
    },
    applyEdit: (edit: Partial<PanelSettings>) =>
      panel.changeSettings(savedOptions.applyEdit(panel.settings, { ...panel.settings, ...edit })),
    importFile: (fileName: string, conf) =>
      importConfFiles({ fileNames: [fileName], conf }, panel, savedOptions),
    getPlannerConfs: () =>
      getPlannerConfs(panel.settings.format, savedOptions, async (otherFormat) => {
        return savedOptions.switchFormat(panel.settings.format, { ...panel.settings, format: otherFormat })
          .conf;
      }),
  };
  savedOptions.recordLastUsedFormat(panel.settings, false);
  return panel;
}

describe('A format switch', () => {
  for (const key of [MAX_SIZE_KEY, 'custom.key'])
    it(`does not restore ${key} after it was removed`, async () => {
      const panel = createPanel();
      for (const edit of [{ conf: { [key]: '9' } }, { format: KEY_VALUE }, { conf: {} }, { format: TEXT }])
        await panel.applyEdit(edit);
      assert.deepEqual(panel.settings.conf, {});
    });

  it('to a DataFrame and back restores the split size, the Mapper and the JVM option', async () => {
    const panel = createPanel();
    const options = {
      conf: { [MAX_SIZE_KEY]: '9' },
      mapper: 'a.WordMapper',
      project: '/Job.java',
      jvm: true,
    };
    await panel.applyEdit(options);
    await panel.applyEdit({ format: CSV });
    // The real panel clears `mapper` and `jvm` for a DataFrame format.
    await panel.changeSettings({ ...panel.settings, mapper: undefined, jvm: undefined });
    await panel.applyEdit({ format: TEXT });
    assert.deepEqual(panel.settings, { ...panel.settings, ...options });
  });

  it('through a DataFrame passes the latest split size to a third format', async () => {
    const panel = createPanel(KEY_VALUE);
    const edits = [
      { conf: { [MAX_SIZE_KEY]: '9' } },
      { format: TEXT },
      { conf: { [MAX_SIZE_KEY]: '5' } },
      { format: CSV },
    ];
    for (const edit of edits) await panel.applyEdit(edit);
    const confs = await panel.getPlannerConfs();
    await panel.applyEdit({ format: KEY_VALUE });
    assert.deepEqual(
      [confs.CombineTextInputFormat, panel.settings.conf],
      [{ [MAX_SIZE_KEY]: '5' }, { [MAX_SIZE_KEY]: '5' }],
    );
  });

  it("to a DataFrame and back keeps a driver's unedited configuration", async () => {
    const panel = createPanel();
    panel.settings = { format: TEXT, conf: { [MAX_SIZE_KEY]: '9' } };
    for (const format of [CSV, TEXT]) await panel.applyEdit({ format });
    assert.deepEqual(panel.settings.conf, { [MAX_SIZE_KEY]: '9' });
  });
});

describe('The Planners tab', () => {
  it("compares each planner's last format using that format's saved options", async () => {
    const panel = createPanel(KEY_VALUE);
    for (const edit of [{ conf: { [MAX_SIZE_KEY]: '9' } }, { format: CSV }]) await panel.applyEdit(edit);
    assert.deepEqual((await panel.getPlannerConfs())[KEY_VALUE], { [MAX_SIZE_KEY]: '9' });
  });

  it('includes a format that was opened with no option set', async () => {
    const panel = createPanel(CSV);
    await panel.applyEdit({ format: TEXT });
    assert.equal(Object.keys(await panel.getPlannerConfs()).at(-1), CSV);
  });
});

describe('A second job XML', () => {
  it("removes the first XML's keys from every format, also in a reopened panel", async () => {
    const storage = createMemoryStorage();
    const firstPanel = createPanel(TEXT, storage);
    await firstPanel.importFile('a.xml', { [JOB_NAME_KEY]: 'a', [MAX_SIZE_KEY]: '9', 'first.only': '1' });
    await firstPanel.applyEdit({ format: KEY_VALUE });
    const panel = createPanel(KEY_VALUE, storage);
    await panel.importFile('job_2_conf.xml', { 'second.only': '2' });
    await panel.applyEdit({ format: TEXT });
    assert.deepEqual(panel.settings.conf, { 'second.only': '2' });
  });

  it('restores the format and the values that the first XML replaced', async () => {
    const panel = createPanel();
    await panel.importFile('core-site.xml', { 'dfs.blocksize': '900' });
    await panel.applyEdit({ conf: { ...panel.settings.conf, [MAX_SIZE_KEY]: '250' } });
    await panel.importFile('a.xml', {
      'mapreduce.job.inputformat.class': `org.apache.hadoop.mapreduce.lib.input.${KEY_VALUE}`,
      'dfs.blocksize': '300',
      [MAX_SIZE_KEY]: '9',
    });
    assert.equal(panel.settings.format, KEY_VALUE);
    await panel.importFile('b.xml', { [JOB_NAME_KEY]: 'b' });
    assert.deepEqual(
      [panel.settings.format, panel.settings.conf],
      [TEXT, { 'dfs.blocksize': '900', [MAX_SIZE_KEY]: '250', [JOB_NAME_KEY]: 'b' }],
    );
  });

  it("keeps the user's keys and those of site files", async () => {
    const panel = createPanel();
    await panel.importFile('core-site.xml', { 'site.before': '1' });
    await panel.importFile('a.xml', {
      [JOB_NAME_KEY]: 'a',
      [MAX_SIZE_KEY]: '9',
      'site.before': '1',
      'first.only': '1',
    });
    await panel.importFile('hdfs-site.xml', { 'site.after': '2' });
    assert.equal(panel.settings.conf['first.only'], '1');
    await panel.applyEdit({ conf: { ...panel.settings.conf, [MAX_SIZE_KEY]: '5' } });
    await panel.importFile('b.xml', { [JOB_NAME_KEY]: 'b' });
    assert.deepEqual(panel.settings.conf, {
      'site.before': '1',
      'site.after': '2',
      [MAX_SIZE_KEY]: '5',
      [JOB_NAME_KEY]: 'b',
    });
  });
});

describe('Stored panel state', () => {
  it('keeps the format that a task replaced', () => {
    const state = { ...stored.panelState, taskFormat: { adopted: CSV, before: TEXT } };
    assert.deepEqual(tryParse(panelStateSchema, state), state);
  });
});
