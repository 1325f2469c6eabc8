import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { createTempDirectory, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

const createLines = (count: number) => '123456789\n'.repeat(count);

describe('Split planning in the installed extension', function () {
  this.timeout(180_000);
  const workspace = createTempDirectory({
    'logs/a.txt': createLines(900),
    'logs/b.txt': createLines(200),
    'logs/c.gz': gzipSync(createLines(500), { level: 0 }),
  });
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    workbench = await Workbench.start({ workspace, viewport: { width: 1560, height: 860 } });
  });
  after(() => workbench?.close());

  it('replans when the split count slider moves, compares the planners, and shows how files are packed', async () => {
    const panel = await workbench.previewFile('logs');
    const createTextsGetter = (selector: string) => () => panel.frame.locator(selector).allTextContents();
    await panel.waitForText('Records per split: min 200, median 500, max 900');
    await panel.frame.getByRole('slider').focus();
    for (let step = 0; step < 5; step++) await workbench.page.keyboard.press('ArrowRight');
    await panel.waitForText('8 splits');
    await panel.waitForText('c.gz (4.9 KB) is not splittable');
    await panel.getField('Max split size').fill('');
    await panel.selectTab('Planners');
    await waitUntilEqual(createTextsGetter('.alternatives strong'), [
      '3 splits',
      '4 splits',
      '1 split',
      '2 splits',
    ]);
    await panel.assertAccessible();

    await panel.getButton('Switch to DataFrame').press('Enter');
    await panel.selectTab('Packing');
    await waitUntilEqual(createTextsGetter('.packing section + section .pieces span'), [
      'a.txt',
      'c.gz',
      'b.txt',
    ]);
    await panel.assertAccessible();

    await panel.frame.getByRole('slider').fill('4');
    await panel.waitForText('4 splits');
    fs.writeFileSync(path.join(workspace, 'logs/d.txt'), createLines(1));
    await panel.waitForText('4 files');
  });
});
