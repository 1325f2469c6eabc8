// Tests how the panel reports failures outside the visible records, and how it restores its view after being
// hidden.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { createTempDirectory, waitUntil, ROOT, skipUnlessAvailable } from '../../support/tools';
import { isReadRequest, sendRemoteException, startMockWebHdfs, stopServers } from '../../support/webhdfs';
import { type PanelPageObject, waitUntilEqual, Workbench } from '../../support/workbench';

const createLines = (count: number, prefix = 'line') =>
  Array.from({ length: count }, (_, index) => `${prefix} ${index}\n`).join('');

/**
 * The source of a reader that throws on the line `bad 650`, and blocks on `line 900` while the file at the
 * path `LOCK_FILE` exists.
 */
const READER_SOURCE = `
import fs from 'node:fs';
import { FileInputFormat, LineRecordReader } from 'inputformat-preview';
class Reader extends LineRecordReader {
  nextKeyValue() {
    if (!super.nextKeyValue()) return false;
    const line = String(this.getCurrentValue());
    if (line === 'bad 650') throw new Error('no price');
    while (line === 'line 900' && fs.existsSync(LOCK_FILE)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    return true;
  }
}
export default class FailingInputFormat extends FileInputFormat { createRecordReader() { return new Reader(); } }`;

const getSummaryText = (panel: PanelPageObject) => panel.frame.locator('.formula strong').textContent();
const getAuditTabTitle = (panel: PanelPageObject) => panel.frame.locator('#tab-audit').textContent();

async function searchRecords(panel: PanelPageObject, text: string) {
  await panel.getField('Find in keys and values').fill(text);
  await panel.getField('Find in keys and values').press('Enter');
}

describe('Panel status and error reporting', function () {
  this.timeout(120_000);
  const workspace = createTempDirectory();
  const resolveWorkspacePath = (name: string) => path.join(workspace, name);
  function writeWorkspaceFile(name: string, content: string | Buffer) {
    fs.mkdirSync(path.dirname(resolveWorkspacePath(name)), { recursive: true });
    fs.writeFileSync(resolveWorkspacePath(name), content);
  }
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    for (let partIndex = 10; partIndex < 70; partIndex++)
      writeWorkspaceFile(
        `parts/${partIndex}.gz`,
        gzipSync(createLines(2000)).subarray(0, partIndex === 47 ? 2000 : undefined),
      );
    for (const name of ['a', 'b', 'c', 'd', 'e', 'f'])
      writeWorkspaceFile(`days/${name}`, createLines(100, name));
    for (let index = 0; index < 230; index++) writeWorkspaceFile(`days/_${index}`, '');
    writeWorkspaceFile(
      'FailingInputFormat.ts',
      READER_SOURCE.replace('LOCK_FILE', JSON.stringify(resolveWorkspacePath('reader.lock'))),
    );
    for (const partIndex of [0, 1])
      writeWorkspaceFile(`spark/part-0000${partIndex}-5f0c1a52-7b3e-4c55-8d21-0b7e3a9f6c10-c000.txt`, 'a\n');
    writeWorkspaceFile(
      'TaggedInputFormat.ts',
      `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
      export default class extends TextInputFormat {
        createRecordReader(split, context) {
          const tag = context.getConfiguration().get('my.tag').trim();
          return new (class extends LineRecordReader { getCurrentValue() { return tag; } })();
        }
      }`,
    );
    writeWorkspaceFile('tagged.txt', 'a\n');
    writeWorkspaceFile('bad.txt', createLines(1000, 'bad'));
    for (const name of ['long.txt', 'scrolled.txt', 'sizes.txt', 'narrow.txt', 'twice.txt'])
      writeWorkspaceFile(name, createLines(5000));
    writeWorkspaceFile('short.txt', 'a\n\n\nb\n\nc');
    writeWorkspaceFile('typed.txt', 'a,b\nc,d\n');
    writeWorkspaceFile('chinese.txt', '华为手机\n小米手机\n');
    workbench = await Workbench.start({ workspace, settings: { 'inputformat.reader.timeout': 100 } });
  });
  afterEach(async function () {
    if (this.currentTest!.state === 'failed')
      await workbench.page.screenshot({
        path: path.join(ROOT, `build/failed-${this.currentTest!.title.slice(0, 20).replace(/\W/g, '-')}.png`),
      });
    stopServers();
    await workbench?.closeEditors();
  });
  after(() => workbench?.close());

  it('reports one truncated file among 60, and navigates to the failure on a click', async () => {
    const panel = await workbench.previewFile('parts');
    await waitUntilEqual(() => getSummaryText(panel), '60 splits · the job fails');
    await panel.waitForText(/The job fails at 47\.gz, record [\d,]+ of split 37/);
    await panel.frame.locator('.job-failure button').click();
    await waitUntilEqual(async () => (await panel.readSelection()).slice(0, 2), ['✕', '37']);
    await panel.navigateTo('byte', '7');
    await waitUntilEqual(async () => (await panel.readSelection()).slice(1), ['37', '47.gz', '7', 'line 1']);
    await panel.selectTab('Boundary');
    await panel.waitForText('Boundary between splits 36 and 37, at the start of a file');
    await searchRecords(panel, 'line 1999');
    await panel.waitForText('Part of the input cannot be read. Matches in the readable part: 59');
  });

  it('reports a reader error that occurs beyond the visible records', async () => {
    const panel = await workbench.previewFile('bad.txt');
    await waitUntilEqual(() => getSummaryText(panel), '1 split · 1,000 records');
    assert.equal(await panel.frame.locator('.split-list').count(), 0);
    await panel.getField('Format').selectOption(resolveWorkspacePath('FailingInputFormat.ts'));
    await waitUntilEqual(() => getSummaryText(panel), '1 split · the job fails');
    await panel.waitForText(/record 650 of split 0\. .*no price/);
  });

  it('reports an unset configuration key that a reader requires, and shows a field for it', async () => {
    const panel = await workbench.previewFile('tagged.txt');
    await panel.getField('Format').selectOption(resolveWorkspacePath('TaggedInputFormat.ts'));
    await panel.waitForText('The reader read configuration keys that are not set: my.tag');
    await panel.getField('my.tag').fill('x');
    await waitUntilEqual(() => panel.readRecords(), [['0', '0', '0', 'x']]);
    assert.equal(await panel.getField('my.tag').inputValue(), 'x');
  });

  it('clears the audit result when the configuration or the file changes', async () => {
    const panel = await workbench.previewFile('short.txt');
    const runPassingAudit = async () => {
      await waitUntilEqual(() => getSummaryText(panel), '1 split · 6 records');
      await panel.getButton('Audit').first().click();
      await waitUntilEqual(() => getAuditTabTitle(panel), 'Audit ✓');
    };
    await runPassingAudit();
    await panel.getField('Delimiter').fill('\\n\\n');
    await waitUntilEqual(() => getAuditTabTitle(panel), 'Audit');
    await panel.getField('Delimiter').fill('');
    await runPassingAudit();
    fs.appendFileSync(resolveWorkspacePath('short.txt'), 'd');
    await waitUntilEqual(() => getAuditTabTitle(panel), 'Audit');
  });

  it('reports a cancelled search and an invalid regular expression', async () => {
    const panel = await workbench.previewFile('long.txt');
    await panel.getField('Format').selectOption(resolveWorkspacePath('FailingInputFormat.ts'));
    await panel.getField('Delimiter').waitFor({ state: 'detached' });
    await waitUntilEqual(() => getSummaryText(panel), '1 split · 5,000 records');
    writeWorkspaceFile('reader.lock', '');
    await searchRecords(panel, '77');
    await panel.frame.locator('.matches').getByRole('button', { name: 'Cancel' }).click();
    await panel.waitForText('The search stopped early.');
    fs.rmSync(resolveWorkspacePath('reader.lock'));
    await panel.getField('Find in keys and values').press('Enter');
    const expectedMatches = [...createLines(5000).matchAll(/.+/g)].filter(({ index, 0: line }) =>
      `${index} ${line}`.includes('77'),
    );
    await panel.waitForText(`Matches: ${expectedMatches.length}`);

    await panel.getButton('Regular expression').click();
    await searchRecords(panel, 'line (4999');
    await panel.waitForText('Invalid regular expression');
    await searchRecords(panel, 'line (4999)');
    await panel.waitForText(/^Matches: 1$/);
    assert.equal(await panel.frame.getByText('Invalid regular expression').count(), 0);
  });

  it('reports an invalid configuration, and marks the preview as stale', async () => {
    const panel = await workbench.previewFile('sizes.txt');
    await panel.getField('Max split size').pressSequentially('1.5x', { delay: 100 });
    await panel.waitForText('Enter a size, such as 300');
    await waitUntilEqual(() => getSummaryText(panel), '1 split · 5,000 records');
    await panel.getField('Max split size').fill('');
    await panel.getField('Format').selectOption('FixedLengthInputFormat');
    await panel.frame.locator('.preview.stale').waitFor();
    assert.equal(await panel.getButton('Copy as…').isDisabled(), true);
  });

  it('indicates unsaved text, leaves the clipboard unchanged when there is nothing to copy, and focuses the table after a fix', async () => {
    await workbench.openFile('typed.txt');
    await workbench.page.locator('.editor-instance .view-lines').click();
    await workbench.page.keyboard.type('e,f');
    const panel = await workbench.previewFile('typed.txt', 'KeyValueTextInputFormat');
    await panel.waitForText('The preview shows unsaved changes to typed.txt');
    await workbench.page.evaluate(() => navigator.clipboard.writeText('previous content'));
    await panel.getButton('Copy as…').click();
    await workbench.selectQuickPickItem('-D flags');
    await workbench.page.getByText('No configuration was copied').first().waitFor();
    assert.equal(await workbench.page.evaluate(() => navigator.clipboard.readText()), 'previous content');

    await panel.frame.locator('.finding .actions button').last().click();
    await waitUntilEqual(async () => (await panel.readRecords())[0].slice(2), ['a', 'b']);
    assert.equal(await panel.frame.locator('.record-table .grid:focus').count(), 1);
    await workbench.page.locator('.editor-instance .view-lines').click();
    await workbench.page.keyboard.press('ControlOrMeta+S');
    await panel.frame.locator('.unsaved').waitFor({ state: 'detached' });
  });

  it("shows each record's file, the parts of a combined split, and a truncated list of skipped files", async () => {
    const panel = await workbench.previewFile('days');
    await panel.getField('Format').selectOption('CombineTextInputFormat');
    await panel.getField('Max split size').fill('900');
    await waitUntilEqual(
      async () => (await panel.readSplits()).map((row) => row[1]),
      ['a +1', 'c +1', 'e +1'],
    );
    await panel.navigateTo('record', '301');
    await waitUntilEqual(() => panel.readSelection(), ['301', '1', 'd', '4', 'd 1']);
    await panel.selectTab('Record');
    await panel.waitForText(/^d · bytes 4 to 8/);
    assert.equal(await panel.frame.locator('.segment .parts i').count(), 6);
    await panel.selectTab('Files (230 skipped)');
    await panel.waitForText('Only the first 200 of 230 are listed.');

    const boundaryBox = (await panel.frame.locator('.edge').first().boundingBox())!;
    await workbench.page.mouse.move(boundaryBox.x + 3, boundaryBox.y + 10);
    await workbench.page.mouse.down();
    await workbench.page.mouse.move(boundaryBox.x + 8, boundaryBox.y + 10);
    await workbench.page.mouse.up();
    const maxSplitSize = await waitUntil('the max split size to change', async () => {
      const currentSize = parseInt(await panel.getField('Max split size').inputValue());
      return currentSize !== 900 && currentSize;
    });
    assert.ok(
      maxSplitSize > 900 && maxSplitSize < 950,
      `The max split size ${maxSplitSize} is not between 900 and 950`,
    );
  });

  it('reports a split boundary inside a multibyte character, and shows the serialized bytes of a key', async () => {
    const panel = await workbench.previewFile('chinese.txt');
    await panel.getField('Max split size').fill('4');
    await panel.waitForText('the boundary is inside the character');
    assert.match((await panel.frame.locator('.boundary li .data').first().textContent())!, /^华为手机/);
    await panel.navigateTo('record', '0');
    await panel.selectTab('Record');
    await panel.getButton('Hex').click();
    await panel.navigateTo('record', '1');
    await panel.waitForText('LongWritable · 8 bytes');
    await panel.waitForText('00 00 00 00 00 00 00 0D');
  });

  it('abbreviates long file names, and keeps the part that differs', async () => {
    const panel = await workbench.previewFile('spark');
    await waitUntilEqual(
      async () => (await panel.readRecords()).map((row) => row[2]),
      ['part-00000-…-c000.txt', 'part-00001-…-c000.txt'],
    );
  });

  it('reports a server error at a split boundary, and clears it once the read succeeds', async () => {
    let isServerDown = false;
    const { root } = await startMockWebHdfs(
      (url, response) =>
        isServerDown && isReadRequest(url) && sendRemoteException(response, 503, 'IOException', 'Busy'),
    );
    await workbench.runCommand('InputFormat: Preview Remote Path…');
    await workbench.submitQuickInput(`${root}/big`);
    const panel = await workbench.getPanel();
    await panel.waitForText(', at byte');
    isServerDown = true;
    await panel.navigateTo('split', '3');
    await panel.waitForText('The records at this split boundary could not be read.');
    isServerDown = false;
    await panel.navigateTo('split', '3');
    await panel.waitForText('Boundary between splits 2 and 3, at byte');
    await waitUntilEqual(() => panel.frame.locator('.failure').count(), 0);
    await panel.getField('Max split size').fill('200m');
    await panel.waitForText('6 splits');
    await waitUntilEqual(async () => Number((await panel.readRecords())[0][2]) - 64, 600 * 2 ** 20);
  });

  it('reports denied access to a remote directory in the path picker', async () => {
    const { root } = await startMockWebHdfs(
      (url, response) =>
        url.pathname.endsWith('/tree/1') &&
        sendRemoteException(response, 403, 'AccessControlException', 'Mock permission error'),
    );
    await workbench.runCommand('InputFormat: Preview Remote Path…');
    await workbench.submitQuickInput(`${root}/tree`);
    await workbench.page.locator('.quick-input-widget .label-name', { hasText: /^\s*1\/?$/ }).click();
    await workbench.page.getByText('Mock permission error').first().waitFor();
    await workbench.page.locator('.quick-input-title', { hasText: /\/tree$/ }).waitFor();
    assert.equal(await workbench.page.locator('iframe.webview').count(), 0);
    await workbench.page.keyboard.press('Escape');
  });

  it('restores the scroll position, selection and search after the panel was hidden', async () => {
    let panel = await workbench.previewFile('scrolled.txt');
    await panel.selectTab('Step through');
    for (let callIndex = 0; callIndex < 3; callIndex++)
      await panel.getButton('Next call').click({ delay: 200 });
    await searchRecords(panel, 'line 400');
    await panel.waitForText('Matches: 11');
    await panel.navigateTo('record', '3000');
    await waitUntilEqual(async () => (await panel.readSelection())[0], '3,000');
    const getViewState = async () => [
      (await panel.readRecords())[0],
      await panel.readSelection(),
      await panel.getField('Find in keys and values').inputValue(),
      await panel.frame.locator('.hit-list .rows .row').first().textContent(),
    ];
    const expectedViewState = await getViewState();
    await workbench.openFile('short.txt');
    await workbench.page.locator('iframe.webview').waitFor({ state: 'detached' });
    await workbench.page.locator('.tab', { hasText: 'scrolled.txt' }).click();
    panel = await workbench.getPanel();
    await waitUntilEqual(getViewState, expectedViewState);
    await panel.selectTab('Step through');
    await panel.frame.locator('#pane').getByText('line 1').waitFor();
  });

  it("reuses a file's panel, even one that is still hidden after a window reload", async () => {
    await (await workbench.previewFile('twice.txt')).waitForText('5,000 records');
    await workbench.openFile('short.txt');
    await workbench.runCommand('Developer: Reload Window');
    await workbench.page.waitForEvent('load');
    await (await workbench.previewFile('twice.txt')).waitForText('5,000 records');
    assert.equal(await workbench.page.locator('.tab', { hasText: 'twice.txt' }).count(), 1);
  });

  it('fits every control in a width of 326 px', async () => {
    const panel = await workbench.previewFile('narrow.txt');
    await panel.getField('Max split size').fill('1000');
    await panel.waitForText(', at byte');
    const viewport = workbench.page.viewportSize()!;
    await workbench.runCommand('View: Toggle Primary Side Bar Visibility');
    await workbench.page.waitForTimeout(500);
    const margin = viewport.width - (await panel.frame.evaluate<number>('innerWidth'));
    await workbench.page.setViewportSize({ ...viewport, width: 326 + margin });
    try {
      await waitUntilEqual(() => panel.frame.evaluate('innerWidth'), 326);
      const clippedElements = await panel.frame
        .locator('button, input, select, .explanation')
        .evaluateAll((elements) =>
          elements.flatMap((element) => {
            const { right, bottom } = element.getBoundingClientRect();
            return right > innerWidth || bottom > innerHeight ? element.outerHTML : [];
          }),
        );
      assert.deepEqual(clippedElements, []);
    } finally {
      await workbench.page.setViewportSize(viewport);
      await workbench.runCommand('View: Toggle Primary Side Bar Visibility');
    }
  });
});
