// Tests the webview's state against a real session and a real channel, without a browser.
import assert from 'node:assert/strict';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { WebviewChannel } from '../../../src/extension/panel/webview-channel';
import { connectToHost, postToHost } from '../../../src/webview/state/host';
import { receiveMessage } from '../../../src/webview/state/receive';
import {
  seekToLocator,
  navigateToRecord,
  page,
  scrollBy,
  isSeeking,
  topRowIndex,
} from '../../../src/webview/state/records';
import * as state from '../../../src/webview/state/state';
import { PreviewSession } from '../../../src/worker/session';
import { createJobForContent, RUNTIME_OPTIONS } from '../../support/jobs';
import { waitUntil } from '../../support/tools';

const cloneAsJson = (message) => JSON.parse(JSON.stringify(message));
const getTopRowValue = () => page.value.rows[topRowIndex.value]?.record?.value.bytes;

describe("The webview's state", () => {
  const job = createJobForContent(Array.from({ length: 5000 }, (_, index) => `line ${index}\n`).join(''));
  const requests = [];
  let [generation, savedState] = [0, undefined];
  const session = new PreviewSession({}, (event) => channel.postMessage(event));
  const channel = new WebviewChannel((message) => receiveMessage(cloneAsJson(message)), {
    query: (...args) => session.runQuery(...args),
    handleRequest: async (request) => requests.push(request),
    onFailure: assert.fail,
  });

  async function openJob(conf = {}, format = job.format) {
    const request = {
      job: { ...job, conf, format },
      runtimeOptions: RUNTIME_OPTIONS,
      generation: ++generation,
      reload: false,
    };
    const openResult = await session.open(request);
    const { summary } = openResult.previousPreview ?? openResult;
    if (summary) channel.postMessage({ type: 'preview', summary });
    if (openResult.failure)
      channel.postMessage({
        type: 'failed',
        failure: openResult.failure,
        hasPreviousPreview: summary !== undefined,
      });
  }

  before(() =>
    connectToHost({
      postMessage: (message) => void channel.handleMessage(cloneAsJson(message)),
      getState: () => savedState,
      setState(value) {
        savedState = value;
      },
    }),
  );
  beforeEach(async () => {
    await openJob();
    await seekToLocator({ record: 0 });
  });
  after(() => session.close());

  it('scrolls beyond the fetched rows', async () => {
    scrollBy(700);
    await waitUntil('line 700', () => getTopRowValue() === 'line 700', 5000);
    assert.ok(page.value.rows.length < 300);
  });

  it('keeps its scroll position when the splits change, and clears the selection', async () => {
    await navigateToRecord({ record: 4000 }, false);
    const previousTopValue = getTopRowValue();
    await openJob({ [SPLIT_MAXSIZE]: '1000' });
    await waitUntil('the new splits', () => page.value.rows[topRowIndex.value].split > 0, 5000);
    assert.deepEqual([getTopRowValue(), state.selectedRecord.value], [previousTopValue, undefined]);
  });

  it('restores its scroll position after a format that returns no records', async () => {
    await seekToLocator({ record: 4000 });
    await openJob({}, 'SequenceFileInputFormat');
    await waitUntil('the failure', () => getTopRowValue() === undefined && !isSeeking.value, 5000);
    await openJob();
    await waitUntil('the restored scroll position', () => getTopRowValue() === 'line 4000', 5000);
    assert.equal(page.value.rows[topRowIndex.value].globalIndex, 4000);
  });

  it('applies only the last of two concurrent seeks', async () => {
    const rows = await Promise.all([seekToLocator({ record: 4000 }), seekToLocator({ record: 10 })]);
    assert.deepEqual([rows[0], getTopRowValue()], [undefined, 'line 10']);
  });

  it('ignores counts and query responses from an earlier generation', async () => {
    await waitUntil('the count', () => state.counts.value?.recordCount === 5000, 5000);
    const summary = state.summary.value!;
    const pendingQuery = state.queryPreview('splits', 0, 1);
    receiveMessage({ type: 'preview', summary: { ...summary, generation: ++generation } });
    receiveMessage({
      type: 'counts',
      generation: summary.generation,
      counts: { recordCount: 1, countedSplitCount: 1 },
    });
    assert.deepEqual([await pendingQuery, state.counts.value], [undefined, undefined]);
  });

  it('queries the last valid preview after an invalid option', async () => {
    await openJob({ [SPLIT_MAXSIZE]: 'many' });
    await seekToLocator({ record: 3000 });
    assert.deepEqual([state.loadFailure.value?.hasPreviousPreview, getTopRowValue()], [true, 'line 3000']);
  });

  it('saves the state that the host sends, and delivers only messages that match the schema', async () => {
    const panelState = {
      version: 1,
      uris: ['file:///a'],
      settings: { format: 'TextInputFormat', conf: { a: '1' } },
    };
    channel.postMessage({ type: 'state', state: panelState });
    postToHost({ type: 'debug', split: -1 });
    state.changeConf({ a: null, b: '2' });
    assert.deepEqual(
      [savedState, requests],
      [
        { ...panelState, view: undefined },
        [{ type: 'settings', settings: { format: 'TextInputFormat', conf: { b: '2' } } }],
      ],
    );
  });
});
