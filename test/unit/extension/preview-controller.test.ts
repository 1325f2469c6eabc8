import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Conf } from '../../../src/common/data/job';
import type { Failure } from '../../../src/common/failure';
import { GenerationSequence } from '../../../src/common/generation';
import type { PanelState } from '../../../src/common/protocol/messages';
import { RECORD_DELIMITER, SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import type {
  DisplayedPreview,
  DriverHandle,
  LoadOptions,
  PreviewHost,
} from '../../../src/extension/panel/controller/host';
import { PreviewController } from '../../../src/extension/panel/controller/preview-controller';
import { createMemoryStorage, SavedOptions } from '../../../src/extension/panel/saved-options';
import type { InitialPanelSettings } from '../../../src/extension/services';
import { PreviewSession } from '../../../src/worker/session';
import { createJobForPaths, RUNTIME_OPTIONS } from '../../support/jobs';
import { createTempDirectory, ROOT } from '../../support/tools';

const TEXT = 'TextInputFormat';
const SEQUENCE = 'SequenceFileInputFormat';

/**
 * Creates a controller over real files and a real worker session, with a mock host that records its calls.
 */
function createController(
  content: string | Buffer,
  initial: InitialPanelSettings = { format: TEXT },
  driver?: DriverHandle,
) {
  const directory = createTempDirectory({ input: content });
  const { paths } = createJobForPaths(directory, ['input']);
  const session = new PreviewSession({}, () => undefined);
  const generations = new GenerationSequence();
  const log = {
    loads: [] as LoadOptions[],
    previews: [] as DisplayedPreview[],
    failures: [] as unknown[][],
    states: [] as PanelState[],
  };
  const host: PreviewHost = {
    driver,
    savedOptions: new SavedOptions(createMemoryStorage(), paths, () => ({ conf: {} })),
    getInputUris: () => paths,
    getDisplayedPreview: () => log.previews.at(-1),
    getStoreDefaults: () => ({}),
    hideSecrets: (settings) => settings,
    async loadJob({ format, conf }, options) {
      log.loads.push(options);
      const generation = generations.begin();
      const runnable = { job: { paths, format, conf }, runtimeOptions: RUNTIME_OPTIONS };
      const openResult = await session.open({
        ...runnable,
        reload: false,
        ...options,
        generation: generation.id,
      });
      const toDisplayedPreview = ({ job, summary }): DisplayedPreview => ({
        generation,
        runnableJob: { ...runnable, job },
        summary,
      });
      if ('superseded' in openResult) return undefined;
      if ('failure' in openResult)
        return {
          failure: openResult.failure,
          lastValidPreview: openResult.previousPreview && toDisplayedPreview(openResult.previousPreview),
        };
      return 'summary' in openResult ? { preview: toDisplayedPreview(openResult), sources: [] } : openResult;
    },
    postMessage: (message) => message.type === 'state' && log.states.push(message.state),
    confirmTuningDownload: async () => true,
    showPreview: (preview) => log.previews.push(preview),
    showFailure: ({ key, message }, isPreviewRetained) =>
      log.failures.push([key ?? message, isPreviewRetained]),
    replaceWithPanel: () => assert.fail('Unexpected call of replaceWithPanel().'),
    showConsentPrompt: () => assert.fail('Unexpected call of showConsentPrompt() for a local file.'),
    auditAfterSave: () => assert.fail('Unexpected call of auditAfterSave() for a built-in format.'),
    onCodeChanged() {},
    onInvalidated() {},
    onLoadStarting() {},
    onDriverEnded() {},
  };
  const controller = new PreviewController(host, { uris: paths }, initial);
  cleanupCallbacks.push(() => (controller.dispose(), session.close()));
  return { controller, host, log, file: paths[0], getSummary: () => log.previews.at(-1)!.summary };
}

const cleanupCallbacks: (() => void)[] = [];
const LINES = '123456789\n'.repeat(120);
const SEQUENCE_FILE = fs.readFileSync(path.join(ROOT, 'test/fixtures/values/object-file.seq'));

describe('PreviewController', () => {
  afterEach(() => cleanupCallbacks.splice(0).forEach((runCleanup) => runCleanup()));

  it('switches to the format that it detects, and then stops detecting', async () => {
    const { controller, log } = createController(SEQUENCE_FILE, { detect: true });
    await controller.refreshPreview();
    assert.deepEqual(
      [controller.settings.format, log.loads.map(({ detect }) => detect)],
      [SEQUENCE, [true, false]],
    );
    assert.deepEqual([log.previews.length, log.states.at(-1)!.isDetecting], [1, undefined]);
    controller.detectFormat();
    assert.equal(log.loads.length, 2);
  });

  it('calls onUndetected once if detection does not identify the format', async () => {
    let callCount = 0;
    const { controller } = createController(LINES, { detect: true, onUndetected: () => callCount++ });
    await controller.refreshPreview();
    await controller.refreshPreview();
    assert.deepEqual([controller.settings.format, callCount], [TEXT, 1]);
  });

  it('lists the input again only if more than the split size changes', async () => {
    const { controller, log } = createController(LINES);
    await controller.changeSettings({ format: TEXT, conf: { [SPLIT_MAXSIZE]: '100' } });
    await controller.changeSettings({
      format: TEXT,
      conf: { [SPLIT_MAXSIZE]: '100', [RECORD_DELIMITER]: '5' },
    });
    controller.onInputChanged();
    await controller.changeSettings({
      format: TEXT,
      conf: { [SPLIT_MAXSIZE]: '200', [RECORD_DELIMITER]: '5' },
    });
    assert.deepEqual(
      log.loads.map(({ onlySplits }) => onlySplits),
      [true, false, false],
    );
  });

  it('keeps the last valid preview when an option is invalid', async () => {
    const { controller, log, getSummary } = createController(LINES);
    await controller.changeSettings({ format: TEXT, conf: { [SPLIT_MAXSIZE]: '100' } });
    await controller.changeSettings({ format: TEXT, conf: { [SPLIT_MAXSIZE]: 'many' } });
    assert.deepEqual(
      [log.failures, log.previews.length, getSummary().splitCount],
      [[[SPLIT_MAXSIZE, true]], 2, 12],
    );
  });

  it('saves the configuration that produces a requested number of splits', async () => {
    const { controller, host, getSummary } = createController(LINES);
    await controller.refreshPreview();
    await controller.resizeSplits({ count: 4 });
    assert.deepEqual(
      [getSummary().splitCount, host.savedOptions.load(TEXT).conf],
      [4, controller.settings.conf],
    );
    await controller.refreshPreview();
    assert.equal(getSummary().splitCount, 4);
  });

  it('loads only the first and the last of several concurrent resize requests', async () => {
    const { controller, log } = createController(LINES);
    await controller.refreshPreview();
    await Promise.all([100, 200, 300, 400].map((size) => controller.resizeSplits({ size })));
    assert.deepEqual(
      log.previews.map(({ summary }) => summary.splitCount),
      [1, 12, 3],
    );
  });

  it("uses a logged task's format only while the task is shown, and does not resize it", async () => {
    const { controller, file, getSummary } = createController(LINES);
    await controller.showTask({ parts: [{ path: file, start: 100, length: 100 }], reader: 'mapred' });
    assert.equal(controller.settings.format, `org.apache.hadoop.mapred.${TEXT}`);
    await controller.resizeSplits({ size: 10 });
    assert.deepEqual([getSummary().splitCount, getSummary().page.rows.length], [1, 10]);
    await controller.showTask(undefined);
    assert.deepEqual([controller.settings.format, controller.input.taskFormat], [TEXT, undefined]);
  });

  it('clears the JVM and Mapper options for a format that has no InputFormat', async () => {
    const { controller } = createController(LINES);
    await controller.changeSettings({ format: 'spark.read.text', conf: {}, jvm: true, mapper: 'WordCount' });
    assert.deepEqual(controller.settings, { format: 'spark.read.text', conf: {} });
  });

  it('shows nothing from a load that ends after it is disposed', async () => {
    const { controller, log } = createController(LINES);
    const load = controller.refreshPreview();
    controller.dispose();
    await load;
    assert.deepEqual([log.loads.length, log.previews, log.failures], [1, [], []]);
  });

  it("plans a driver's job again only if it has changed, and keeps the user's overrides", async () => {
    let nextRunResult: { conf?: Conf; failure?: Failure } = { conf: { [SPLIT_MAXSIZE]: '600' } };
    const driver = {
      hasJob: false,
      storedState: { program: 'Main' },
      getJobFingerprint: () => JSON.stringify(driver.submittedSettings),
      async run() {
        const { conf, failure } = nextRunResult;
        Object.assign(
          driver,
          { hasJob: !failure, failure },
          conf && { submittedSettings: { format: TEXT, conf } },
        );
        return true;
      },
      stop() {},
      clearCompileErrors() {},
    } as DriverHandle;
    const { controller, log, getSummary } = createController(LINES, {}, driver);
    await controller.refreshPreview();
    await controller.refreshPreview();
    assert.deepEqual([log.loads.length, getSummary().splitCount], [1, 2]);

    await controller.applyEdit({ format: TEXT, conf: { [SPLIT_MAXSIZE]: '300' } });
    nextRunResult = { conf: { [SPLIT_MAXSIZE]: '600', added: 'yes' } };
    await controller.refreshPreview();
    assert.deepEqual(controller.settings.conf, { [SPLIT_MAXSIZE]: '300', added: 'yes' });

    nextRunResult = { failure: { message: 'It threw.' } };
    await controller.refreshPreview();
    await controller.load();
    assert.deepEqual([log.failures, log.loads.length], [[['It threw.', false]], 3]);
  });
});
