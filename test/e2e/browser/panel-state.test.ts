// Tests the panel's input and configuration across format switches, window reloads and file system changes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { BROWSER_TOOLS, findBrowserTools } from '../../support/code-server';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { getCredentialsEnvironment } from '../../support/s3';
import { createTempDirectory, EXAMPLES, skipUnlessAvailable } from '../../support/tools';
import { type PanelPageObject, waitUntilEqual, Workbench } from '../../support/workbench';

const MAX_SIZE = 'mapreduce.input.fileinputformat.split.maxsize';
const MIN_SIZE = 'mapreduce.input.fileinputformat.split.minsize';
const MAPPER_SOURCE = 'public class WordMapper extends org.apache.hadoop.mapreduce.Mapper<A, B, C, D> {}\n';

const createLines = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix} ${String(index).padStart(4, '0')}\n`).join('');
const createXml = (conf: Record<string, string>) =>
  `<configuration>${Object.entries(conf)
    .map(([key, value]) => `<property name="${key}" value="${value}"/>`)
    .join('')}</configuration>`;
const getValues = async (panel: PanelPageObject) => (await panel.readRecords()).map((row) => row.at(-1));
const waitForField = (panel: PanelPageObject, label: string, expected: string) =>
  waitUntilEqual(() => panel.getField(label).inputValue(), expected);

// The workspace is not trusted, so no test here starts a JVM.
describe('Panel state in the installed editor', function () {
  this.timeout(180_000);
  const workspace = createTempDirectory({
    'run1/part-r-00000': createLines('run1', 3),
    'run2/part-r-00000': createLines('run2', 3),
    'sales.parquet': fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet')),
    'planners.txt': createLines('plan', 100),
    'orders.csv': createLines('a,bc', 100),
    'cleared.txt': createLines('line', 100),
    'imported.txt': createLines('line', 100),
    'logged.txt': createLines('task', 100),
    'mapped.txt': createLines('word', 2),
    'table/_delta_log/00000000000000000000.json': '{}',
    'table/part-0.parquet': fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet')),
    'late/a.txt': 'first\n',
    'WordMapper.java': MAPPER_SOURCE,
    'core-site.xml': createXml({ 'dfs.blocksize': '900' }),
    'first.xml': createXml({ 'mapreduce.job.name': 'first', [MAX_SIZE]: '100' }),
    'second.xml': createXml({ 'mapreduce.job.name': 'second', [MIN_SIZE]: '7' }),
  });
  let workbench: Workbench;

  async function reloadWindow() {
    // The webview stores its state after a delay.
    await workbench.page.waitForTimeout(1000);
    await Promise.all([
      workbench.page.waitForEvent('load'),
      workbench.runCommand('Developer: Reload Window'),
    ]);
    return workbench.getPanel();
  }

  async function previewRemotePath(remotePath: string) {
    await workbench.runCommand('InputFormat: Preview Remote Path…');
    await workbench.submitQuickInput(remotePath);
    return workbench.getPanel();
  }

  async function selectFormat(panel: PanelPageObject, format: string) {
    await panel.getField('Format').selectOption(format);
    await workbench.page.waitForTimeout(500);
  }

  async function switchPlanner(panel: PanelPageObject, planner: string) {
    await panel.frame.locator('.alternatives[aria-busy=false]').waitFor();
    await panel.getButton(`Switch to ${planner}`).click();
    await panel.frame.locator('.alternatives .current h2', { hasText: planner }).waitFor();
  }

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    const line = `${'x'.repeat(63)}\n`;
    const objects = ['a', 'b', 'c'].flatMap((name) => [
      [`small/${name}`, line.repeat(40_000)],
      [`large/${name}`, line.repeat(64_000)],
    ]);
    const { endpoint } = await startMockS3(Object.fromEntries(objects));
    workbench = await Workbench.start({
      workspace,
      trusted: false,
      env: getCredentialsEnvironment(endpoint),
      settings: { 'inputformat.s3.endpoint': endpoint },
      viewport: { width: 1560, height: 860 },
    });
  });
  afterEach(() => workbench?.closeEditors());
  after(async () => {
    await workbench?.close();
    stopS3Mocks();
  });

  it('opens the logged file when the open file only has the same name', async () => {
    await workbench.getExplorerItem('run1').click();
    const panel = await workbench.previewFile('part-r-00000');
    await panel.waitForText('run1 0000');
    await panel.navigateTo('byte', `Processing split: file:${workspace}/run2/part-r-00000:0+15`);
    await waitUntilEqual(
      () =>
        workbench
          .getPanel()
          .then(getValues, () => [])
          .catch(() => []),
      ['run2 0000', 'run2 0001'],
    );
  });

  it('keeps the typed columns and the column chooser after a new split size', async () => {
    const panel = await workbench.openInCustomEditor('sales.parquet');
    await panel.getButton('Columns: 7 of 7').waitFor();
    await panel.getField('Max split size').fill('9000');
    await panel.waitForText('2 splits');
    assert.equal(await panel.getButton('Columns: 7 of 7').count(), 1);
    await panel.waitForText('decimal(9,2)');
  });

  it('keeps the split size after switching planners and back', async () => {
    const panel = await workbench.previewFile('planners.txt');
    await panel.getField('Max split size').fill('100');
    await panel.waitForText('10 splits');
    await panel.selectTab('Planners');
    await switchPlanner(panel, 'DataFrame');
    await panel.waitForText(/^1 split ·/);
    await waitUntilEqual(
      () => panel.frame.locator('.alternatives[aria-busy=false] strong').allTextContents(),
      ['10 splits', '2 splits', '10 splits', '1 split'],
    );
    await switchPlanner(panel, 'MapReduce');
    await waitForField(panel, 'Max split size', '100 B');
  });

  it('returns to spark.read.csv and its options after switching planners and back', async () => {
    const panel = await workbench.previewFile('orders.csv');
    await selectFormat(panel, 'spark.read.csv');
    await panel.getField('Header').check();
    await panel.waitForText('99 records');
    await panel.selectTab('Planners');
    await switchPlanner(panel, 'MapReduce');
    await panel.waitForText('100 records');
    await switchPlanner(panel, 'DataFrame');
    assert.equal(await panel.getField('Format').inputValue(), 'spark.read.csv');
    await panel.waitForText('99 records');
  });

  it('keeps a cleared max split size empty after switching formats', async () => {
    const panel = await workbench.previewFile('cleared.txt');
    await panel.getField('Max split size').fill('100');
    await panel.waitForText('10 splits');
    await selectFormat(panel, 'KeyValueTextInputFormat');
    await panel.getField('Max split size').fill('');
    await panel.getField('Max split size').blur();
    await panel.waitForText(/^1 split/);
    await selectFormat(panel, 'TextInputFormat');
    await panel.getField('Separator').waitFor({ state: 'detached' });
    await panel.getField('Min split size').fill('7');
    await panel.waitForText(/max\(7 B/);
    assert.equal(await panel.getField('Max split size').inputValue(), '');
  });

  it("replaces the first job XML's properties with the second's, and keeps those of core-site.xml", async () => {
    const panel = await workbench.previewFile('imported.txt');
    await panel.getButton('More…').click();
    for (const [name, label, expected] of [
      ['core-site.xml', 'Block size', '900 B'],
      ['first.xml', 'Max split size', '100 B'],
      ['second.xml', 'Min split size', '7 B'],
    ]) {
      await panel.getButton('Load configuration…').click();
      await workbench.submitQuickInput(path.join(workspace, name));
      await waitForField(panel, label, expected);
    }
    assert.equal(await panel.getField('Max split size').inputValue(), '');
    assert.equal(await panel.getField('Block size').inputValue(), '900 B');
  });

  it("restores the format on leaving a task's split after a window reload", async () => {
    let panel = await workbench.previewFile('logged.txt');
    await panel.getField('Max split size').fill('100');
    await panel.waitForText('10 splits');
    await panel.navigateTo(
      'byte',
      'FileScanRDD: Reading File path: file:///in/logged.txt, range: 15-35, partition values: [empty row]',
    );
    await waitForField(panel, 'Format', 'spark.read.text');
    panel = await reloadWindow();
    await panel.getButton('Show the entire input').click();
    await panel.waitForText('100 records');
    assert.equal(await panel.getField('Format').inputValue(), 'TextInputFormat');
    await panel.waitForText('10 splits');
  });

  it('rejects a Delta table directory after a window reload, until a file format is selected', async () => {
    await workbench.clickContextMenu(workbench.getExplorerItem('table'), 'Preview');
    await (await workbench.getPanel()).waitForText('which the preview does not support');
    const panel = await reloadWindow();
    await panel.waitForText('which the preview does not support');
    await selectFormat(panel, 'ParquetInputFormat');
    await panel.waitForText('table-directory');
  });

  it('watches an input directory that is created after the preview opens', async () => {
    const directory = path.join(workspace, 'late');
    await (await workbench.previewFile('late')).waitForText('first');
    fs.rmSync(directory, { recursive: true });
    const panel = await reloadWindow();
    await panel.waitForText('does not exist');
    fs.mkdirSync(directory);
    fs.writeFileSync(path.join(directory, 'a.txt'), 'second\n');
    await waitUntilEqual(() => getValues(panel), ['second']);
    // Each write happens after a completed load, so the watcher events for creating the directory cannot
    // account for all of the updates.
    for (const value of ['third', 'fourth', 'fifth', 'sixth']) {
      fs.writeFileSync(path.join(directory, 'a.txt'), `${value}\n`);
      await waitUntilEqual(() => getValues(panel), [value]);
    }
  });

  it('downloads at most 4 MB on opening an S3 prefix', async () => {
    const panel = await previewRemotePath('s3://lake/small/*');
    await panel.waitForText('Boundary between splits 0 and 1, at the start of a file');
    await panel.getButton('Download and count').waitFor();
    // The download statistics are polled every 250 ms.
    await workbench.page.waitForTimeout(1000);
    const downloadStatsText = await panel.frame.locator('.fetched').textContent();
    assert.ok(Number(/([\d.]+) MB/.exec(downloadStatsText)![1]) <= 4, downloadStatsText);
  });

  it('prompts before reading the first split boundary of an S3 prefix exceeds 4 MB, and shows the boundary after consent', async () => {
    const panel = await previewRemotePath('s3://lake/large/*');
    await panel.waitForText(
      'Reading split 0 (3.9 MB) would increase the total download size to more than 4 MB',
    );
    await panel.getButton('Download').click();
    await panel.waitForText('Boundary between splits 0 and 1, at the start of a file');
    assert.equal(await panel.getButton('Download').count(), 0);
  });

  it('shows the records when the saved Mapper is untrusted or missing', async () => {
    let panel = await workbench.previewFile('mapped.txt');
    await panel.getButton('Mapper…').click();
    await workbench.selectQuickPickItem('WordMapper');
    await panel.waitForText('from an untrusted workspace');
    for (const reason of ['from an untrusted workspace', 'The source code file does not exist.']) {
      await workbench.closeEditors();
      if (reason.includes('exist')) fs.rmSync(path.join(workspace, 'WordMapper.java'));
      await workbench.clickContextMenu(workbench.getExplorerItem('mapped.txt'), 'Preview');
      panel = await workbench.getPanel();
      await panel.waitForText(reason);
      await waitUntilEqual(() => getValues(panel), ['word 0000', 'word 0001']);
      await panel.waitForText('The records are shown without the Mapper WordMapper');
    }
    await panel.getButton('Remove Mapper').click();
    await panel.getButton('Mapper…').waitFor();
    await panel.frame.locator('.failure').waitFor({ state: 'detached' });
  });
});
