import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { copyExamples, waitUntil, ROOT } from '../../support/tools';
import { waitUntilEqual, Workbench } from '../../support/workbench';

describe('Driver preview in the installed extension', function () {
  this.timeout(300_000);
  const workspace = copyExamples();
  const editJavaSource = (className: string, from: string, to: string) => {
    const file = path.join(workspace, `java/src/main/java/buyphone/${className}.java`);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
  };
  let workbench: Workbench;

  before(async function () {
    workbench = await Workbench.startWithHadoop(this, workspace);
  });
  after(() => workbench?.close());

  it('prompts before running the driver, leaves the output directory unchanged, and updates after saves and a window reload', async () => {
    const outputDirectory = path.join(workspace, 'data/job-output');
    const outputFiles = fs.readdirSync(outputDirectory);
    await workbench.openFile('BuyPhoneDriver.java');
    await workbench.page.locator('.codelens-decoration a', { hasText: 'Preview this job' }).first().click();
    const dialog = workbench.page.locator('.monaco-dialog-box');
    await dialog.getByText('are outside the sandbox').waitFor();
    await dialog.getByRole('button', { name: 'Run the Driver' }).click();
    await workbench.submitQuickInput('data/phones.tsv');
    let panel = await workbench.getPanel();
    await panel.waitForText('Usage: BuyPhoneDriver', 90_000);

    await panel.getButton('Change arguments…').click();
    await workbench.submitQuickInput('-Ddb.password=opensesame "data/phones.tsv" data/job-output');
    await panel.waitForText('The job "Purchases by customer" was captured for preview, and not run.');
    await panel.waitForText(/delete .*job-output/);
    await panel.waitForText('36 records');
    await panel.getButton('Mapper: BuyPhoneMapper').waitFor();
    assert.deepEqual(fs.readdirSync(outputDirectory), outputFiles);
    assert.doesNotMatch(await panel.frame.content(), /opensesame/);

    await panel.getField('Max split size').fill('300');
    await panel.waitForText('split.maxsize: 300 (driver: not set)');
    await panel.assertAccessible();

    await panel.getButton('Copy as…').click();
    await workbench.selectQuickPickItem('inputformat command');
    await workbench.page.getByText('Copied as').first().waitFor();
    const copiedCommand = await workbench.page.evaluate(() => navigator.clipboard.readText());
    assert.match(
      copiedCommand,
      /^inputformat map --driver .* -- '?-Ddb.password=SECRET'? data\/phones.tsv data\/job-output$/,
    );
    const shellScript = `inputformat() { node '${ROOT}/dist/cli.js' "$@"; }; ${copiedCommand}`;
    const stdout = execFileSync('bash', ['-c', shellScript], {
      cwd: workspace,
      encoding: 'utf8',
      stdio: 'pipe',
    });
    assert.match(stdout, /^001\tiPhone 8 Plus at 449.97$/m);

    editJavaSource('BuyPhoneMapper', '" at "', '" for "');
    await panel.waitForText('iPhone 7 for 207.0');
    editJavaSource('BuyPhoneDriver', 'job.setNumReduceTasks(0);', 'job.setNumReduceTasks(0)');
    await panel.getButton(/BuyPhoneDriver\.java:\d+/).waitFor();
    editJavaSource(
      'BuyPhoneDriver',
      'job.setNumReduceTasks(0)',
      'job.getConfiguration().set("buyphone.least.price", "300");',
    );
    await waitUntil('the records for the new buyphone.least.price', async () => {
      const tableTexts = await panel.frame.locator('.preview:not(.stale) .record-table').allTextContents();
      return /iPhone 8 Plus for/.test(tableTexts.join()) && !/iPhone 7 for 207/.test(tableTexts.join());
    });

    await workbench.runCommand('Developer: Reload Window');
    await workbench.page.waitForEvent('load');
    panel = await workbench.getPanel();
    // The secret storage of the test editor may not persist across a window reload.
    await panel.getButton('Change arguments…').click();
    await workbench.submitQuickInput('data/phones.tsv data/job-output');
    await panel.waitForText('split.maxsize: 300 (driver: not set)');
    await panel.getButton("Reset to the driver's job").click();
    await waitUntilEqual(() => panel.getField('Max split size').inputValue(), '');
    await panel.waitForText('36 records');
    fs.appendFileSync(path.join(workspace, 'data/phones.tsv'), 'Pixel\t500\t007\n');
    await panel.waitForText('37 records');
    assert.deepEqual(fs.readdirSync(outputDirectory), outputFiles);
  });
});
