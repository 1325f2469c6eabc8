import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { requireHadoop } from '../../support/hadoop';
import { findLineNumber, FAILING_MAPPER_SOURCE } from '../../support/failing-mapper';
import { createTempDirectory, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

describe('Mapper preview in the installed extension', function () {
  this.timeout(180_000);
  let workbench: Workbench;
  let workspace: string;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    const { jars } = await requireHadoop(this);
    workspace = createTempDirectory({
      'FailingMapper.java': FAILING_MAPPER_SOURCE,
      'lines.txt': 'a b c d e\n\n#x\nlate\n#y\n!z\n',
    });
    const settings = { 'inputformat.java.classpath': jars };
    workbench = await Workbench.start({ workspace, settings, viewport: { width: 1560, height: 860 } });
  });
  after(() => workbench?.close());

  it('shows output pairs and failures, finds all failures, steps through the calls, and updates after a save', async () => {
    const panel = await workbench.previewFile('lines.txt');
    const getOutputTexts = () => panel.frame.locator('.rows .emits').allTextContents();
    const sourceLink = `FailingMapper.java:${findLineNumber('parseInt')}`;
    await panel.getButton('Mapper…').click();
    await workbench.selectQuickPickItem('FailingMapper');
    await panel.frame.locator('.rows .emits', { hasText: sourceLink }).waitFor({ timeout: 90_000 });
    const outputTexts = await getOutputTexts();
    assert.deepEqual(outputTexts.slice(0, 2), ['setup +1a → 1b → 1c → 15 pairs', 'no output» blank']);
    assert.match(outputTexts[2], /NumberFormatException/);
    assert.deepEqual(outputTexts.slice(3), Array(3).fill('never reached'));

    await panel.frame.locator('.record-table .rows .row').first().click();
    await waitUntilEqual(
      () => panel.frame.locator('.emitted td:first-child').allTextContents(),
      ['begin', 'a', 'b', 'c', 'd', 'e'],
    );
    await panel.assertAccessible();
    await panel.frame.locator('.mapper-notice').getByText('Show').click();
    await panel.frame.locator('.emitted .failure', { hasText: 'record 2 of split 0 · byte 11' }).waitFor();
    await workbench.page.locator('.statusbar-item[id="status.problems"] [aria-label*="Errors: 2"]').waitFor();

    await panel.getButton('Find all failures').click();
    await panel.waitForText('The Mapper fails on 3 of 6 records.', 60_000);
    await panel.frame.locator('.cause').getByText('record 4 of split 0').click();
    await waitUntilEqual(
      async () => (await panel.readSelection()).slice(3),
      ['#y', 'never reached(NumberFormatException: For input string: "y")'],
    );
    await panel.assertAccessible();

    await panel.selectTab('Step through');
    await panel.getButton('Next 100').click();
    await waitUntilEqual(
      async () => (await panel.frame.locator('.steps .of-mapper strong').allTextContents()).join(' '),
      'setup() map() map() map()',
    );
    await panel.getButton('Debug this split').waitFor();

    const fixedSource = FAILING_MAPPER_SOURCE.replace(/.*startsWith.*/g, '');
    fs.writeFileSync(path.join(workspace, 'FailingMapper.java'), fixedSource);
    await waitUntilEqual(
      async () => (await getOutputTexts()).slice(3),
      ['late → 4', '#y → 5', '!z → 6cleanup +1'],
    );
    await workbench.page
      .locator('.statusbar-item[id="status.problems"] [aria-label="No Problems"]')
      .waitFor();
    await panel.selectTab('Mapper');
    await panel.getButton('Run on the entire input').click();
    await panel.waitForText('No failure in the entire input: 6 records.', 60_000);
    await waitUntilEqual(
      () => panel.frame.locator('.counters tr', { hasText: 'words' }).locator('td').allTextContents(),
      ['mapper words', '9', '9'],
    );
  });
});
