import fs from 'node:fs';
import path from 'node:path';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { createTempDirectory, ROOT, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

describe('Value display in the installed extension', function () {
  this.timeout(120_000);
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    const flumeBytes = fs.readFileSync(path.join(ROOT, 'test/fixtures/values/FlumeData.1700000000000'));
    const workspace = createTempDirectory({
      'flume.seq': flumeBytes,
      'lines.txt': 'a long line\r\nshort\r\n',
    });
    workbench = await Workbench.start({ workspace, viewport: { width: 1560, height: 860 } });
  });
  afterEach(() => workbench?.closeEditors());
  after(() => workbench?.close());

  it('shows a binary value as labelled text, searches that text, and also shows the hex', async () => {
    const panel = await workbench.openInCustomEditor('flume.seq');
    await waitUntilEqual(
      async () => (await panel.readRecords())[0]?.at(-1),
      'as text{"level":"INFO","msg":"up"}',
    );
    await panel.getField('Find in keys and values').fill('ERROR');
    await panel.getField('Find in keys and values').press('Enter');
    await panel.frame.locator('.hit-list .row', { hasText: '"msg":"down"' }).click();
    await panel.selectTab('Record');
    await panel.frame.locator('.record-view pre', { hasText: 'as text{"level":"ERROR"' }).waitFor();
    await panel.getButton('Hex').click();
    await panel.waitForText('7B 22 6C 65 76 65 6C 22 3A 22 45 52 52 4F 52');
  });

  it('shows the line terminator, the stale bytes of getBytes() and the Hadoop Streaming input line', async () => {
    const panel = await workbench.previewFile('lines.txt');
    await panel.frame.locator('.record-table .rows .row').nth(1).click();
    await panel.selectTab('Record');
    await waitUntilEqual(
      () => panel.frame.locator('.mapper-facts :is(dt, pre)').allTextContents(),
      [
        'Line terminator',
        'CRLF',
        'Unused part of value.getBytes()',
        'g line',
        'Streaming input',
        'shortLF\n',
      ],
    );
    await panel.assertAccessible();
  });
});
