// Tests the packaged extension with mouse and keyboard input.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { copyExamples, waitUntil, ROOT, skipUnlessAvailable } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

const HTML = '<img src=x onerror="document.title=1"><b>bold</b>';
const LARGE_RECORD_COUNT = 10_500_000;

describe('Preview panel in the installed extension', function () {
  this.timeout(180_000);
  const workspace = copyExamples();
  const writeWorkspaceFile = (name: string, content: string | Buffer) =>
    fs.writeFileSync(path.join(workspace, name), content);
  let workbench: Workbench;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    writeWorkspaceFile('pairs.txt', `a\t1,x\nb\t2,y\nc\t3,z\nd\t${HTML}\n`);
    writeWorkspaceFile('gbk.txt', Buffer.from('d6d0cec40a', 'hex'));
    writeWorkspaceFile(
      'job.xml',
      '<configuration><property><name>mapred.max.split.size</name><value>481</value></property></configuration>',
    );
    for (const name of ['phones.tsv', 'phone-sales.seq', 'paragraphs.txt', 'orders.csv'])
      fs.renameSync(path.join(workspace, 'data', name), path.join(workspace, name));
    writeWorkspaceFile('many.txt', '');
    for (let firstRecordIndex = 0; firstRecordIndex < LARGE_RECORD_COUNT; firstRecordIndex += 500_000)
      fs.appendFileSync(
        path.join(workspace, 'many.txt'),
        Array.from({ length: 500_000 }, (_, index) => `record ${firstRecordIndex + index}\n`).join(''),
      );
    workbench = await Workbench.start({ workspace });
  });
  afterEach(async function () {
    if (this.currentTest!.state === 'failed')
      await workbench.page.screenshot({
        path: path.join(ROOT, `build/failed-${this.currentTest!.title.slice(0, 20).replace(/\W/g, '-')}.png`),
      });
    await workbench?.closeEditors();
  });
  after(() => workbench?.close());

  it('shows keys and values, and updates when the separator, lines per map or split size changes', async () => {
    const panel = await workbench.previewFile('pairs.txt');
    await waitUntilEqual(
      () => panel.readRecords(),
      [
        ['0', '0', '0', 'a→1,x'],
        ['1', '0', '6', 'b→2,y'],
        ['2', '0', '12', 'c→3,z'],
        ['3', '0', '18', `d→${HTML}`],
      ],
    );
    assert.equal(await panel.frame.locator('img, .record-table b').count(), 0);

    await panel.getField('Format').selectOption('KeyValueTextInputFormat');
    await waitUntilEqual(async () => (await panel.readRecords())[0], ['0', '0', 'a', '1,x']);
    await panel.getField('Separator').fill(',');
    await waitUntilEqual(async () => (await panel.readRecords())[0], ['0', '0', 'a→1', 'x']);
    await panel.getField('Max split size').fill('32 B');
    await waitUntilEqual(
      () => panel.readSplits(),
      [
        ['0', '0', '32', '4'],
        ['1', '32', '32', '0'],
        ['2', '64', '6', '0'],
      ],
    );
    await panel.waitForText('max(1, min(32 B, 128 MB)) = 32 B');

    await panel.getField('Format').selectOption('NLineInputFormat');
    await panel.getField('Lines per map').fill('3');
    await waitUntilEqual(
      () => panel.readSplits(),
      [
        ['0', '0', '17', '3'],
        ['1', '17', '52', '1'],
      ],
    );
  });

  it('shows a validation error at an invalid field, and keeps the last valid preview', async () => {
    const panel = await workbench.previewFile('phones.tsv');
    for (const [text, errorPattern] of [
      ['lots', /Enter a size, such as 300/],
      ['99999 PB', /64-bit/],
    ] as const) {
      await panel.getField('Max split size').fill(text);
      await panel.frame.locator('.field.invalid').getByText(errorPattern).waitFor();
      await panel.navigateTo('record', '20');
      await waitUntilEqual(async () => (await panel.readSelection())[0], '20');
    }
    await panel.getField('Max split size').fill('');
  });

  it('resizes the splits when a split boundary is dragged, highlights them in the editor, and restores them after a window reload', async () => {
    await workbench.openFile('phones.tsv');
    await workbench.clickContextMenu(workbench.page.locator('.editor-instance .view-lines'), 'Preview');
    let panel = await workbench.getPanel();
    await panel.getButton('Split into 4').click();
    await panel.waitForText(', at byte 241');
    const boundaryBox = (await panel.frame.locator('.edge').first().boundingBox())!;
    await workbench.page.mouse.move(boundaryBox.x + 3, boundaryBox.y + 10);
    await workbench.page.mouse.down();
    await workbench.page.mouse.move(boundaryBox.x + 60, boundaryBox.y + 10, { steps: 5 });
    await panel.waitForText('3 splits');
    await workbench.page.mouse.up();
    await waitUntil('three split highlight colours', async () => {
      const colors = await workbench.page
        .locator('.view-overlays .cdr[class*=ced-]')
        .evaluateAll((decorations) =>
          decorations.map((decoration) => getComputedStyle(decoration).backgroundColor),
        );
      return new Set(colors.filter((color) => color !== 'rgba(0, 0, 0, 0)')).size === 3;
    });

    await waitUntil('the record counts of the resized splits', async () => {
      const rows = await panel.readSplits();
      return (
        rows.length === 3 && rows[0][2] !== '241' && rows.reduce((sum, row) => sum + Number(row[3]), 0) === 36
      );
    });
    const splits = await panel.readSplits();
    await workbench.runCommand('Developer: Reload Window');
    await workbench.page.waitForEvent('load');
    panel = await workbench.getPanel();
    await waitUntilEqual(() => panel.readSplits(), splits);
  });

  it('jumps to the last of over 10 million records, scrolls there, and searches', async () => {
    const panel = await workbench.previewFile('many.txt');
    await panel.waitForText('10,500,000 records');
    await panel.navigateTo('record', '10,499,999');
    await waitUntilEqual(
      async () => (await panel.readSelection()).filter((_, index) => index !== 2),
      ['10,499,999', '1', 'record 10499999'],
    );
    await panel.frame.locator('.record-table').hover();
    const getFirstVisibleIndex = async () =>
      Number((await panel.readRecords())[0][3]!.slice('record '.length));
    const startIndex = await getFirstVisibleIndex();
    for (let scrollCount = 1; scrollCount <= 8; scrollCount++) {
      await workbench.page.mouse.wheel(0, -22 * 25);
      await waitUntilEqual(getFirstVisibleIndex, startIndex - 25 * scrollCount);
    }
    await panel.navigateTo('byte', '100 MB');
    await waitUntilEqual(
      async () => Math.abs(Number((await panel.readSelection())[2]) + 7 - 100 * 2 ** 20) <= 7,
      true,
    );

    await panel.getButton('Regular expression').click();
    await panel.getField('Find in keys and values').fill('d 7{6,}$');
    await panel.getField('Find in keys and values').press('Enter');
    await panel.waitForText('Matches: 2');
    await waitUntilEqual(async () => (await panel.readSelection())[3], 'record 777777');
    await panel.getButton('Export…').click();
    await workbench.selectQuickPickItem('The records that match "d 7{6,}$"');
    await workbench.selectQuickPickItem('JSON Lines');
    await workbench.submitQuickInput(path.join(workspace, 'hits.jsonl'));
    await waitUntil('the export file hits.jsonl', () => fs.existsSync(path.join(workspace, 'hits.jsonl')));
    assert.deepEqual(fs.readFileSync(path.join(workspace, 'hits.jsonl'), 'utf8').match(/record \d+/g), [
      'record 777777',
      'record 7777777',
    ]);
  });

  it('navigates from a failed audit to the first mismatched record, and saves a regression test', async () => {
    const panel = await workbench.previewFile('paragraphs.txt');
    await panel.getField('Delimiter').fill('\\n\\n');
    await panel.waitForText('delimiter-overlaps');
    await panel.getButton('Audit').first().click();
    await panel.waitForText('Inconsistent: 0 lost, 0 duplicated, 1 unexpected.');
    await panel.getButton('Apply this configuration and show the record').click();
    await panel.waitForText('are read twice, by splits 0 and 1');
    assert.match(
      (await panel.frame.locator('.boundary li.selected').textContent())!,
      /^1#3This paragraph follows/,
    );
    assert.equal(await panel.getField('Max split size').inputValue(), '99 B');
    await panel.selectTab('Audit');
    await panel.getButton('Shrink and save as a test').click();
    await workbench.page.locator('.tab', { hasText: 'TextInputFormatSplitsTest.java' }).waitFor();
  });

  it('decodes a custom Writable as its layout is typed, and shows the header', async () => {
    const panel = await workbench.previewFile('phone-sales.seq', 'SequenceFileInputFormat');
    await panel.getField('Layout of BuyPhoneBean').fill('name:UTF,price:double');
    await panel.waitForText(/only 23 of 36 bytes were read/);
    await panel.getField('Layout of BuyPhoneBean').fill('name:UTF,price:double,customers:UTF');
    await waitUntilEqual(
      async () => (await panel.readRecords())[0],
      ['0', '0', 'iPhone 8 Plus', 'iPhone 8 Plus', '449.97', '001,026,022'],
    );
    await panel.selectTab('File');
    await panel.waitForText('buyphone.BuyPhoneBean');
  });

  it("applies a finding's fix, loads a job XML file, and copies the configuration as -D flags", async () => {
    const panel = await workbench.previewFile('gbk.txt');
    await waitUntilEqual(async () => (await panel.readRecords())[0][3], 'D6 D0 CE C4');
    await panel.getButton('View as GBK').click();
    await waitUntilEqual(async () => (await panel.readRecords())[0][3], '中文');
    await panel.getButton('More…').click();
    await panel.getButton('Load configuration…').click();
    await workbench.submitQuickInput(path.join(workspace, 'job.xml'));
    await panel.waitForText('= 481 B');
    await panel.getButton('Copy as…').click();
    await workbench.selectQuickPickItem('-D flags');
    await waitUntilEqual(
      () => workbench.page.evaluate(() => navigator.clipboard.readText()),
      '-D mapreduce.input.fileinputformat.split.maxsize=481',
    );
  });

  it('exports all records, and one split', async () => {
    const panel = await workbench.previewFile('pairs.txt', 'NLineInputFormat');
    await panel.getField('Lines per map').fill('1');
    await panel.waitForText('4 splits');
    const exportRecords = async (scope: string, exportFormat: string, fileName: string) => {
      await panel.getButton('Export…').click();
      await workbench.selectQuickPickItem(scope);
      await workbench.selectQuickPickItem(exportFormat);
      await workbench.submitQuickInput(path.join(workspace, fileName));
      await waitUntil(`the export file ${fileName}`, () => fs.existsSync(path.join(workspace, fileName)));
      return fs.readFileSync(path.join(workspace, fileName), 'utf8');
    };
    assert.equal(
      await exportRecords('All records', 'TSV', 'all.tsv'),
      `0\ta\t1,x\n6\tb\t2,y\n12\tc\t3,z\n18\td\t${HTML}\n`,
    );
    assert.equal(await exportRecords('Split 0', 'TSV', 'split.tsv'), '0\ta\t1,x\n');
  });

  it('opens an example from the walkthrough', async () => {
    await workbench.runCommand('Welcome: Open Walkthrough...');
    await workbench.selectQuickPickItem('Get Started with InputFormat Preview');
    await workbench.page.getByText('Write your own reader').first().click();
    await workbench.page.getByText('Open a reader', { exact: true }).click();
    await (await workbench.getPanel()).waitForText('customers');
  });

  it('generates a reader from the template, and previews a file with it', async () => {
    await workbench.runCommand('InputFormat: New Record Reader…');
    await workbench.selectQuickPickItem('TypeScript');
    await workbench.submitQuickInput('Line');
    await workbench.page
      .getByText('The name LineRecordReader conflicts with a class that the reader template uses')
      .first()
      .waitFor();
    await workbench.submitQuickInput('Word');
    await workbench.selectQuickPickItem('gbk.txt');
    await (await workbench.getPanel()).waitForText('words');
    assert.match(
      fs.readFileSync(path.join(workspace, 'WordInputFormat.ts'), 'utf8'),
      /class WordRecordReader/,
    );
  });

  it('supports keyboard-only navigation, and passes the axe checks in light, dark and high-contrast themes', async () => {
    const panel = await workbench.previewFile('orders.csv', 'KeyValueTextInputFormat');
    const { keyboard } = workbench.page;
    const pressTabUntilFocused = (selector: string) =>
      waitUntil(
        selector,
        async () =>
          (await panel.frame.locator(`${selector}:focus`).count()) > 0 || void (await keyboard.press('Tab')),
        10_000,
      );
    await panel.waitForText('separator-not-found');
    await panel.getField('Format').focus();
    await pressTabUntilFocused('input[type=range]');
    await keyboard.press('ArrowRight');
    await panel.waitForText('2 splits');
    await pressTabUntilFocused('.formula-row button');
    await keyboard.press('Enter');
    await pressTabUntilFocused('.record-table .grid');
    await keyboard.press('End');
    await waitUntilEqual(async () => (await panel.readSelection())[0], '8');
    await keyboard.press('ArrowUp');
    await keyboard.press('Enter');
    await panel.waitForText('Record 7');
    await pressTabUntilFocused('[role=tab]');
    await keyboard.press('ArrowRight');
    await panel.waitForText('localhost');

    await panel.getButton('Audit').click();
    await panel.waitForText('Consistent');
    for (const theme of ['Light Modern', 'Dark Modern', 'Dark High Contrast', 'Light High Contrast']) {
      await workbench.setTheme(theme);
      for (const tab of ['Boundary', 'Record', 'File', 'Step through', 'Audit']) {
        await panel.selectTab(tab);
        await panel.assertAccessible(`${theme}, ${tab}`);
      }
    }
  });
});

describe('Restricted Mode', () => {
  it('runs built-in formats, but not a reader from the workspace', async function () {
    this.timeout(120_000);
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    const workspace = copyExamples();
    const [readerPath, tracePath] = ['TracingInputFormat.ts', 'trace'].map((name) =>
      path.join(workspace, name),
    );
    fs.writeFileSync(
      readerPath,
      `require('node:fs').writeFileSync(${JSON.stringify(tracePath)}, '');\n${fs.readFileSync(path.join(ROOT, 'media/templates/MyInputFormat.ts'))}`,
    );
    fs.writeFileSync(path.join(workspace, 'a.txt'), 'plain\n');
    const workbench = await Workbench.start({ workspace, trusted: false });
    try {
      const panel = await workbench.previewFile('a.txt');
      await waitUntilEqual(() => panel.readRecords(), [['0', '0', '0', 'plain']]);
      await panel.getField('Format').selectOption(readerPath);
      await panel.waitForText('from an untrusted workspace');
      await panel.getButton('Manage Workspace Trust').waitFor();
      assert.equal(fs.existsSync(tracePath), false);
    } finally {
      await workbench.close();
    }
  });
});
