import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { encodeAvroFile } from '../../support/avro';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { copyExamples, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

/** Returns an Avro file with one row of `columnCount` int columns. Each value equals its column index. */
function createWideAvroFile(columnCount: number) {
  const fields = Array.from({ length: columnCount }, (_, index) => ({ name: `column${index}`, type: 'int' }));
  const schema = { type: 'record' as const, name: 'Wide', fields };
  return encodeAvroFile(schema, [Object.fromEntries(fields.map(({ name }, index) => [name, index]))]);
}

describe('Row formats in the installed extension', function () {
  this.timeout(120_000);
  const workspace = copyExamples();
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    fs.writeFileSync(path.join(workspace, 'wide.avro'), createWideAvroFile(700));
    fs.mkdirSync(path.join(workspace, 'corrupt'));
    for (const [name, content] of Object.entries({ a: '=hit 1\n', 'b.gz': 'not gzip', c: 'other\n=hit 2\n' }))
      fs.writeFileSync(path.join(workspace, 'corrupt', name), content);
    workbench = await Workbench.start({ workspace, viewport: { width: 1560, height: 860 } });
  });
  afterEach(() => workbench?.closeEditors());
  after(() => workbench?.close());

  it('shows selectable typed columns, a value tree and the schema', async () => {
    const panel = await workbench.openInCustomEditor('sales.parquet');
    const getFirstRowCells = async () => (await panel.readRecords())[0]?.slice(2, 7);
    await waitUntilEqual(getFirstRowCells, ['1', '2026-03-01T00:22:06.97Z', 'iPhone 15', '523.84', 'null']);
    await panel.waitForText('decimal(9,2)');
    await panel.getButton('Columns: 7 of 7').click();
    for (const name of ['sold', 'model', 'coupon', 'extras']) await panel.getField(name).uncheck();
    await waitUntilEqual(getFirstRowCells, ['1', '523.84', '{"city":"Lima","floor":1}']);
    await panel.frame.locator('.record-table .rows .row').first().click();
    await panel.frame.locator('.tree summary').click();
    await waitUntilEqual(
      () => panel.frame.locator('.tree .tree > *').allTextContents(),
      ['city', 'Lima', 'floor', '1'],
    );
    for (const tab of ['Record', 'File']) {
      await panel.selectTab(tab);
      await panel.waitForText(tab === 'File' ? '"Galaxy S24"' : 'Record 0');
      await panel.assertAccessible();
    }
  });

  it('scrolls to the last of 700 columns, and renders only the columns near the viewport', async () => {
    const panel = await workbench.openInCustomEditor('wide.avro');
    await panel.waitForText('column1');
    await panel.frame.locator('.record-table .grid').evaluate((grid) => grid.scrollTo(grid.scrollWidth, 0));
    await waitUntilEqual(async () => (await panel.readRecords())[0].at(-1), '699');
    assert.ok((await panel.readRecords())[0].length < 100);
  });

  it('selects search matches after a corrupt file, and exports them as CSV and exact CSV', async () => {
    const panel = await workbench.previewFile('corrupt');
    await panel.getField('Format').selectOption('CombineTextInputFormat');
    await panel.waitForText('1 split ·');
    await panel.waitForText('Readable records: 3.');
    await panel.getField('Find in keys and values').fill('hit');
    await panel.getField('Find in keys and values').press('Enter');
    await panel.waitForText('Matches in the readable part: 2');
    await panel.frame.locator('#hit-1').click();
    await waitUntilEqual(
      async () => (await panel.readSelection()).filter((_, index) => index % 4 === 0),
      ['–', '=hit 2'],
    );
    for (const [exportFormat, name, prefix, message] of [
      ['CSV', 'safe', "'", /\(b\.gz\)\. CSV cells prefixed.*: 2\..* safe\.partial\.csv: 2/],
      ['Exact CSV', 'exact', '', /\(b\.gz\)\. Records written to exact\.partial\.csv: 2/],
    ] as const) {
      await panel.getButton('Export…').click();
      await workbench.selectQuickPickItem('The records that match "hit"');
      await workbench.selectQuickPickItem(exportFormat);
      await workbench.submitQuickInput(path.join(workspace, `${name}.csv`));
      await workbench.page.locator('.notification-list-item-message', { hasText: message }).waitFor();
      assert.equal(
        fs.readFileSync(path.join(workspace, `${name}.partial.csv`), 'utf8'),
        `split,key,value\r\n0,0,${prefix}=hit 1\r\n0,6,${prefix}=hit 2\r\n`,
      );
    }
  });
});
