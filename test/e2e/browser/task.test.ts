import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { createTempDirectory, skipUnlessAvailable } from '../../support/tools';
import { startMockWebHdfs, stopServers } from '../../support/webhdfs';
import { type PanelPageObject, waitUntilEqual, Workbench } from '../../support/workbench';

const createLines = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix} ${String(index).padStart(7, '0')}\n`).join('');

describe('Task log line preview in the installed extension', function () {
  this.timeout(180_000);
  const workspace = createTempDirectory({
    'a.txt': createLines('a', 100),
    'copies/b 50%.txt': createLines('b', 100),
    'copies/c.txt': createLines('c', 9),
  });
  const createValuesGetter = (panel: PanelPageObject) => async () =>
    (await panel.readRecords()).map((row) => row.at(-1));
  const writeClipboard = (text: string) =>
    workbench.page.evaluate((clipboardText) => navigator.clipboard.writeText(clipboardText), text);
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    workbench = await Workbench.start({
      workspace,
      viewport: { width: 1560, height: 860 },
      settings: { 'terminal.integrated.gpuAcceleration': 'off' },
    });
  });
  afterEach(() => workbench?.closeEditors());
  after(async () => {
    stopServers();
    await workbench?.close();
  });

  it('opens the logged split from a link in a log file, and prompts before contacting the server', async () => {
    const { root, requests } = await startMockWebHdfs();
    fs.writeFileSync(
      path.join(workspace, 'task.log'),
      `INFO FileScanRDD: Reading File path: ${root}/b%2050%25.txt, range: 15-35, partition values: [empty row]\n`,
    );
    await workbench.openFile('task.log');
    await workbench.page
      .locator('.detected-link', { hasText: 'range' })
      .first()
      .click({ modifiers: ['ControlOrMeta'] });
    await workbench.page.getByText(`Read from ${root}`).waitFor();
    await workbench.selectQuickPickItem('copies/b 50%.txt');
    const panel = await workbench.getPanel();
    await waitUntilEqual(createValuesGetter(panel), ['b 0000002', 'b 0000003']);
    assert.equal(await panel.getField('Format').inputValue(), 'spark.read.text');
    assert.deepEqual(requests, []);
    await panel.getButton('Show the entire input').click();
    await panel.waitForText('100 records');
    assert.equal(await panel.getField('Format').inputValue(), 'TextInputFormat');
  });

  it('accepts a log line pasted into the panel, restores the split after a window reload, and returns to the entire input', async () => {
    let panel = await workbench.previewFile('a.txt');
    await panel.getField('Max split size').fill('100');
    await panel.waitForText('10 splits');
    await writeClipboard('INFO MapTask: Processing split: hdfs://nn/in/part-7:123+31\r\njava.lang.Error\r\n');
    await panel.getField('Go to').press('ControlOrMeta+v');
    const expected = ['a 0000013', 'a 0000014', 'a 0000015'];
    await waitUntilEqual(createValuesGetter(panel), expected);
    await panel.waitForText('a.txt instead of the logged file.');
    await panel.waitForText('The task skips 7 bytes');
    await panel.waitForText('The task reads 6 bytes past this boundary');
    await panel.assertAccessible();
    await panel.navigateTo('byte', '900');
    await panel.waitForText("outside the task's split");
    await panel.getField('Find in keys and values').fill('a 0');
    await panel.getField('Find in keys and values').press('Enter');
    await panel.waitForText('Matches: 3');

    await workbench.runCommand('Developer: Reload Window');
    await workbench.page.waitForEvent('load');
    panel = await workbench.getPanel();
    await panel.waitForText("Only this task's split is shown.");
    await panel.waitForText('3 records');
    await panel.navigateTo('byte', '/in/part-7:5000+10');
    await panel.waitForText('The size of a.txt is only 1,000 bytes');
    await panel.getButton('Show the entire input').click();
    await panel.waitForText('10 splits');
  });

  it('reads the log line from the clipboard in the palette command, and matches its files in a selected directory', async () => {
    await workbench.page.locator('.editor-group-container').first().click();
    await writeClipboard('Processing split: Paths:/in/c.txt:75+15,/in/b 50%.txt:0+5 Locations:h1:; ');
    await workbench.runCommand("InputFormat: Preview a Task's Split from Its Log Line…");
    const input = workbench.page.locator('.quick-input-box input');
    await waitUntilEqual(() => input.inputValue(), '/in/c.txt:75+15,/in/b 50%.txt:0+5');
    await input.press('Enter');
    await workbench.selectQuickPickItem('copies');
    const panel = await workbench.getPanel();
    await waitUntilEqual(createValuesGetter(panel), ['c 0000008', 'b 0000000']);
    await panel.waitForText('1 split');
  });

  it('opens the logged split from a link in the terminal', async () => {
    fs.writeFileSync(path.join(workspace, 'out'), `Input split: file:${workspace}/a.txt:985+15\n`);
    await workbench.runCommand('Terminal: Create New Terminal');
    await workbench.page.locator('.xterm-rows', { hasText: /[$#]/ }).waitFor();
    await workbench.page.keyboard.type('cat out\n');
    const row = workbench.page.locator('.xterm-rows > div', { hasText: '985+15' });
    const { x, y, height } = (await row.boundingBox())!;
    await workbench.page.mouse.move(x + 190, y + height / 2);
    await workbench.page.mouse.move(x + 200, y + height / 2);
    await workbench.page.getByText("Preview this task's split").waitFor();
    await workbench.page.keyboard.down('ControlOrMeta');
    await workbench.page.mouse.click(x + 200, y + height / 2);
    await workbench.page.keyboard.up('ControlOrMeta');
    await waitUntilEqual(createValuesGetter(await workbench.getPanel()), ['a 0000099']);
  });
});
