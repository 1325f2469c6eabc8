// Renders the icon, and captures the screenshots for the README, the docs and the walkthrough from the
// packaged extension.
import fs from 'node:fs';
import path from 'node:path';
import { launchChromium, stopSharedEditor } from '../support/code-server';
import { prepareHadoop } from '../support/hadoop';
import { copyExamples, ROOT } from '../support/tools';
import { Workbench } from '../support/workbench';

async function drawIcon() {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 256, height: 256 } });
  await page.setContent(
    `<body style="margin:0">${fs.readFileSync(path.join(ROOT, 'media/icon.svg'), 'utf8')}`,
  );
  await page.screenshot({ path: path.join(ROOT, 'media/icon.png'), omitBackground: true });
  await browser.close();
}

async function main() {
  await drawIcon();
  const { jars } = await prepareHadoop();
  const workbench = await Workbench.start({
    workspace: copyExamples(),
    viewport: { width: 1560, height: 860 },
    settings: { 'workbench.colorTheme': 'Dark Modern', 'inputformat.java.classpath': jars },
    env: { INPUTFORMAT_CACHE: process.env.INPUTFORMAT_CACHE },
  });
  const captureScreenshot = async (name: string) => {
    await workbench.page.mouse.move(0, 0);
    await workbench.page.waitForTimeout(1200);
    await workbench.page
      .locator('.part.editor')
      .screenshot({ path: path.join(ROOT, `media/walkthrough/${name}.png`) });
  };
  const openAndPreviewFile = async (name: string, format: string) => {
    await workbench.openFile(name);
    await workbench.runCommand(`InputFormat: Preview as ${format}`);
    return workbench.getPanel();
  };
  try {
    await workbench.runCommand('View: Toggle Primary Side Bar Visibility');
    let panel = await openAndPreviewFile('phones.tsv', 'TextInputFormat');
    await panel.getField('Max split size').fill('300');
    await panel.waitForText(', at byte 300');
    await panel.getField('Max split size').blur();
    await captureScreenshot('lines');
    await workbench.closeEditors();

    await workbench.openFile('BuyPhoneInputFormat.ts');
    await workbench.runCommand('InputFormat: Preview Data with This Reader…');
    await workbench.submitQuickInput('data/phones.tsv');
    panel = await workbench.getPanel();
    await panel.selectTab('Step through');
    for (let callIndex = 0; callIndex < 4; callIndex++)
      await panel.getButton('Next call').click({ delay: 100 });
    await captureScreenshot('reader');
    await workbench.closeEditors();

    await workbench.openFile('BuyPhoneDriver.java');
    await workbench.page.locator('.codelens-decoration a', { hasText: 'Preview this job' }).first().click();
    await workbench.page.getByRole('button', { name: 'Run the Driver' }).click();
    await workbench.submitQuickInput('data/phones.tsv data/job-output');
    panel = await workbench.getPanel();
    await panel.waitForText('iPhone 7 at 207.0', 90_000);
    await captureScreenshot('job');
    await workbench.closeEditors();

    await workbench.setTheme('Light Modern');
    panel = await openAndPreviewFile('orders.csv', 'KeyValueTextInputFormat');
    await panel.waitForText('separator-not-found');
    await captureScreenshot('findings');
    await workbench.closeEditors();

    panel = await openAndPreviewFile('paragraphs.txt', 'TextInputFormat');
    await panel.getField('Delimiter').fill('\\n\\n');
    await panel.waitForText('delimiter-overlaps');
    await panel.getButton('Audit').first().click();
    await panel.getButton('Apply this configuration and show the record').click();
    await panel.waitForText(', at byte');
    await panel.selectTab('Audit');
    await captureScreenshot('audit');
  } finally {
    await workbench.close().finally(stopSharedEditor);
  }
}

void main();
