// Measures the latency from a user action to the displayed result, in the packaged extension.
import fs from 'node:fs';
import path from 'node:path';
import { stopSharedEditor } from '../support/code-server';
import type { HadoopToolchain } from '../support/hadoop';
import { findDescendants } from '../support/processes';
import { copyExamples, waitUntil } from '../support/tools';
import { type PanelPageObject, Workbench } from '../support/workbench';
import { JAVA_READER, TS_READER } from './command-line';
import { getDataPath } from './data';
import { computeMedian, formatMs, printRow, printTableHeader } from './measure';

const FIRST_ROW = '.record-table .rows .row';
const SELECTED_ROW = '.record-table [aria-selected=true]';

/**
 * Returns the milliseconds from the start of `performAction` until `selector` contains `text`. The end time
 * is taken inside the panel, so that polling delays are excluded.
 */
async function measureTimeUntilText(
  { frame }: PanelPageObject,
  selector: string,
  text: string,
  performAction: () => Promise<unknown>,
) {
  const displayTimePromise = frame.evaluate(`new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector(${JSON.stringify(selector)})?.textContent.includes(${JSON.stringify(text)})) resolve(Date.now());
  }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true }))`);
  await frame.evaluate('0');
  const startTimeMs = Date.now();
  await performAction();
  return ((await displayTimePromise) as number) - startTimeMs;
}

function formatWorkerPeakMemory() {
  const peakKilobytes = findDescendants(process.pid)
    .filter(({ command }) => command.endsWith('dist/worker.js'))
    .map(({ pid }) => /VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
  return `${Math.round(Math.max(...peakKilobytes.map(Number)) / 1024)} MB`;
}

export async function benchmarkPanel({ jars }: HadoopToolchain) {
  printTableHeader('The panel', 'Action', 'Time', "The worker process's peak memory");
  const workspace = copyExamples();
  // The row format benchmark generates this file.
  const rowFile = ['1GB.parquet'].find((name) => fs.existsSync(getDataPath(name)));
  for (const name of ['1MB', '1GB', '230MB.gz', 'directory', ...(rowFile ? [rowFile] : [])])
    fs.symlinkSync(getDataPath(name), path.join(workspace, name));
  fs.writeFileSync(path.join(workspace, '1TB'), fs.readFileSync(getDataPath('1MB')));
  fs.truncateSync(path.join(workspace, '1TB'), 2 ** 40);
  const workbench = await Workbench.start({
    workspace,
    settings: { 'inputformat.java.classpath': jars, 'search.followSymlinks': false },
  });
  const reportTime = (name: string, elapsedMs: number) =>
    printRow(name, formatMs(elapsedMs), formatWorkerPeakMemory());
  const openPreview = async (name: string, format = 'TextInputFormat', labelSuffix = '') => {
    const clickTimeMs = await workbench.clickContextMenu(
      workbench.getExplorerItem(name),
      'Preview as',
      `Preview as ${format}`,
    );
    const panel = await workbench.getPanel();
    await waitUntil('a record', () => panel.frame.locator(FIRST_ROW).count());
    reportTime(`Click to first records: ${name}${labelSuffix}`, performance.now() - clickTimeMs);
    return panel;
  };
  const measureJump = (panel: PanelPageObject, unit: string, target: string, text = target) =>
    panel
      .getField('Go to unit')
      .selectOption(unit)
      .then(() => panel.getField('Go to').fill(target))
      .then(() =>
        measureTimeUntilText(panel, SELECTED_ROW, text, () => panel.getField('Go to').press('Enter')),
      );
  const waitForCount = (panel: PanelPageObject) =>
    panel.frame.locator('.formula [aria-busy=false]').waitFor();

  try {
    await workbench.page.waitForTimeout(3000);
    let panel = await openPreview('1GB', undefined, ', with the extension not yet active');
    await waitForCount(panel);
    reportTime('Jump to record 9,000,000 of 1 GB', await measureJump(panel, 'record', '9,000,000'));
    await panel.getField('Find in keys and values').fill('zzzzzz');
    reportTime(
      'Search 1 GB, in any case, to its end',
      await measureTimeUntilText(panel, '.matches [role=status]', 'Matches: ', () =>
        panel.getField('Find in keys and values').press('Enter'),
      ),
    );
    await panel.getButton('Export…').click();
    await workbench.selectQuickPickItem('All records');
    await workbench.selectQuickPickItem('TSV');
    await workbench.submitQuickInput(path.join(workspace, 'out.tsv'));
    const startTimeMs = performance.now();
    await waitUntil('the export', () => fs.existsSync(path.join(workspace, 'out.tsv')));
    reportTime('Export 1 GB as TSV', performance.now() - startTimeMs);
    fs.rmSync(path.join(workspace, 'out.tsv'));
    await workbench.closeEditors();

    panel = await openPreview('1MB');
    const changeTimesMs: number[] = [];
    for (const size of [300, 200, 100, 250, 150])
      changeTimesMs.push(
        await measureTimeUntilText(panel, '.formula', `= ${size} KB`, () =>
          panel.getField('Max split size').fill(`${size}k`),
        ).finally(() => waitForCount(panel)),
      );
    reportTime('Change an option on 1 MB', computeMedian(changeTimesMs));
    await workbench.closeEditors();

    panel = await openPreview('230MB.gz');
    await waitForCount(panel);
    reportTime('First jump to the end of a gzip file', await measureJump(panel, 'record', '2,200,000'));
    reportTime('Second jump in the same gzip file', await measureJump(panel, 'record', '1,700,000'));
    await workbench.closeEditors();

    panel = await openPreview('1GB', 'NLineInputFormat', ' as 10 million NLine splits');
    await panel.getField('Go to unit').selectOption('split');
    await panel.getField('Go to').fill('9,000,000');
    reportTime(
      'Jump to NLine split 9,000,000',
      await measureTimeUntilText(panel, FIRST_ROW, '9,000,000', () => panel.getField('Go to').press('Enter')),
    );
    await workbench.closeEditors();
    if (rowFile) await openPreview(rowFile, 'ParquetInputFormat').then(() => workbench.closeEditors());
    await openPreview('directory', undefined, ' of 100,000 files');
    await workbench.closeEditors();
    await openPreview('1TB', undefined, ', sparse');
    await workbench.closeEditors();

    const readers = {
      TypeScript: [TS_READER, TS_READER, 'key.set(name'],
      Java: [JAVA_READER, JAVA_READER.replace('InputFormat', 'RecordReader'), 'key.set(fields[0]'],
    };
    for (const [language, [format, source, call]] of Object.entries(readers)) {
      fs.copyFileSync(path.join(workspace, 'data/phones.tsv'), path.join(workspace, `${language}.tsv`));
      await workbench.openFile(`${language}.tsv`);
      await workbench.runCommand('InputFormat: Preview as TextInputFormat');
      panel = await workbench.getPanel();
      await panel.getField('Format').selectOption(path.join(workspace, format));
      await panel.waitForText('customers');
      await workbench.runCommand('View: Focus First Editor Group');
      await workbench.openFile(path.basename(source));
      const lines = fs.readFileSync(path.join(workspace, source), 'utf8').split('\n');
      const lineIndex = lines.findIndex((text) => text.includes(call));
      await workbench.page.keyboard.press('Control+g');
      await workbench.submitQuickInput(
        `:${lineIndex + 1}:${lines[lineIndex].indexOf(call) + call.length + 1}`,
      );
      const saveTimesMs: number[] = [];
      for (let typedDigits = ''; saveTimesMs.length < 5;) {
        await workbench.page.keyboard.insertText(`+${saveTimesMs.length}`);
        typedDigits += saveTimesMs.length;
        await workbench.page.waitForTimeout(2500);
        saveTimesMs.push(
          await measureTimeUntilText(panel, FIRST_ROW, `Plus${typedDigits}`, () =>
            workbench.page.keyboard.press('Control+s'),
          ),
        );
      }
      printRow(
        `Save a ${language} reader to new records (slowest of five: ${formatMs(Math.max(...saveTimesMs))})`,
        formatMs(computeMedian(saveTimesMs)),
        formatWorkerPeakMemory(),
      );
      await workbench.closeEditors();
    }
  } finally {
    await workbench.close().finally(stopSharedEditor);
  }
}
