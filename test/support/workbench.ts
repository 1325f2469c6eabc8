// Page objects that drive VS Code through its UI: the menus, the Command Palette and the panel.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import axe from 'axe-core';
import type { Frame, Locator, Page } from 'playwright-core';
import { BROWSER_TOOLS, findBrowserTools, type EditorLaunchOptions, launchCodeServer } from './code-server';
import { requireHadoop } from './hadoop';
import { findVsix, waitUntil, skipUnlessAvailable } from './tools';

const toExactPattern = (text: string) => new RegExp(`^${text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}$`);
const SHORT_TIMEOUT = { timeout: 2000 };

/**
 * Waits until `getActual` returns `expected`. On timeout, fails with the difference from the latest value.
 */
export async function waitUntilEqual<T>(getActual: () => Promise<T>, expected: T) {
  await waitUntil('the panel', async () => isDeepStrictEqual(await getActual(), expected), 20_000).catch(
    async () => assert.deepEqual(await getActual(), expected),
  );
}

export class PanelPageObject {
  constructor(readonly frame: Frame) {}

  private readCells(gridClassName: string) {
    return this.frame
      .locator(`.${gridClassName} .rows .row`)
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
  }

  /** Returns the record number, split, key and value of each visible row. */
  readRecords() {
    return this.readCells('record-table');
  }

  readSplits() {
    return this.readCells('split-list');
  }

  /** Fails if axe finds an accessibility violation in the current view. */
  async assertAccessible(message?: string) {
    if (await this.frame.evaluate("typeof axe === 'undefined'")) await this.frame.evaluate(axe.source);
    const { violations } = await this.frame.evaluate<axe.AxeResults>('axe.run()');
    const descriptions = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, any }) => `${id} ${html} ${any[0]?.message}`),
    );
    assert.deepEqual(descriptions, [], message);
  }

  readSelection() {
    return this.frame.locator('.record-table [aria-selected=true] > *').allTextContents();
  }

  getField(label: string) {
    return this.frame.getByLabel(label, { exact: true });
  }

  getButton(name: string | RegExp) {
    return this.frame.getByRole('button', { name, exact: true });
  }

  selectTab(name: string) {
    return this.frame.getByRole('tab', { name }).click();
  }

  waitForText(text: string | RegExp, timeout?: number) {
    return this.frame.getByText(text).first().waitFor({ timeout });
  }

  async navigateTo(unit: string, target: string) {
    await this.getField('Go to unit').selectOption(unit);
    await this.getField('Go to').fill(target);
    await this.getField('Go to').press('Enter');
  }
}

export class Workbench {
  private constructor(
    readonly page: Page,
    readonly home: string,
    readonly close: () => Promise<void>,
  ) {}

  static async start(launch: EditorLaunchOptions) {
    const { page, url, home, close } = await launchCodeServer({ vsix: findVsix(), ...launch });
    await page.goto(url.href);
    await page.locator('.explorer-folders-view').waitFor();
    return new Workbench(page, home, close);
  }

  /** Skips the suite if the browser tools or Hadoop are missing. */
  static async startWithHadoop(context: Mocha.Context, workspace: string) {
    skipUnlessAvailable(context, findBrowserTools(), BROWSER_TOOLS);
    const settings = { 'inputformat.java.classpath': (await requireHadoop(context)).jars };
    return Workbench.start({ workspace, settings, viewport: { width: 1560, height: 860 } });
  }

  /**
   * Retries `runStep` until it does not time out, pressing Escape between attempts. Extension contributions
   * are registered after the workbench is first rendered.
   */
  private retryStep(description: string, runStep: () => Promise<unknown>) {
    return waitUntil(description, () =>
      runStep().then(
        () => true,
        async (error) => {
          if (error.name !== 'TimeoutError') throw error;
          await this.page.keyboard.press('Escape');
          return false;
        },
      ),
    );
  }

  selectQuickPickItem(label: string, options?: { timeout: number }) {
    return this.page
      .locator('.quick-input-widget .label-name', { hasText: toExactPattern(label) })
      .first()
      .click(options);
  }

  async submitQuickInput(text: string) {
    const input = this.page.locator('.quick-input-box input');
    await input.waitFor();
    await this.page.waitForTimeout(300);
    await input.fill(text);
    await this.page.waitForTimeout(300);
    await input.press('Enter');
  }

  private pickFromQuickOpen(text: string, label: string) {
    return this.retryStep(label, async () => {
      await this.page.locator('.command-center-center').click();
      await this.page.locator('.quick-input-box input').fill(text, SHORT_TIMEOUT);
      await this.selectQuickPickItem(label, SHORT_TIMEOUT);
    });
  }

  runCommand(title: string) {
    return this.pickFromQuickOpen(`>${title}`, title);
  }

  openFile(name: string) {
    const tab = this.page.locator('.editor-group-container.active .tab.active .label-name', {
      hasText: toExactPattern(name),
    });
    // A panel that is still loading can take the focus, which closes the picker.
    return this.retryStep(name, () =>
      this.pickFromQuickOpen(name, name).then(() => tab.waitFor({ timeout: 10_000 })),
    );
  }

  /**
   * Opens a file in the extension's custom editor. Soon after start-up, VS Code may choose its text editor.
   * Quick Open would then repeat that choice from its history, so the file is reopened from the explorer.
   */
  async openInCustomEditor(name: string) {
    await this.openFile(name);
    let attemptCount = 0;
    await this.retryStep(`the custom editor of ${name}`, async () => {
      if (attemptCount++ > 0) {
        await this.closeEditors();
        await this.getExplorerItem(name).click();
      }
      await this.page.locator('iframe.webview').first().waitFor({ state: 'attached', timeout: 10_000 });
    });
    return this.getPanel();
  }

  getExplorerItem(name: string) {
    return this.page.locator('.explorer-folders-view').getByRole('treeitem', { name, exact: true });
  }

  /**
   * Clicks each of `titles` in the context menu of `target` and its submenus. Returns the `performance.now()`
   * time of the last click.
   */
  async clickContextMenu(target: Locator, ...titles: string[]) {
    let clickTimeMs = 0;
    await this.retryStep(titles.join(' > '), async () => {
      await target.click({ button: 'right' });
      for (const title of titles) {
        const item = this.page.locator('.monaco-menu .action-label', { hasText: toExactPattern(title) });
        await item.hover(SHORT_TIMEOUT);
        // A menu ignores clicks for a short time after it opens.
        await this.page.waitForTimeout(300);
        clickTimeMs = performance.now();
        await item.click(SHORT_TIMEOUT);
      }
    });
    return clickTimeMs;
  }

  async getPanel() {
    const frame = await waitUntil('a panel', async () => {
      const outerIframe = (await this.page.locator('iframe.webview.ready:visible').elementHandles()).at(-1);
      const innerFrame = await (
        await (await outerIframe?.contentFrame())?.$('iframe#active-frame')
      )?.contentFrame();
      return (await innerFrame?.$('.toolbar')) && innerFrame;
    });
    return new PanelPageObject(frame);
  }

  async previewFile(name: string, format = 'TextInputFormat') {
    await this.clickContextMenu(this.getExplorerItem(name), 'Preview as', `Preview as ${format}`);
    return this.getPanel();
  }

  async closeEditors() {
    await this.runCommand('View: Close All Editors');
    await this.page.locator('iframe.webview').waitFor({ state: 'detached' });
  }

  async setTheme(name: string) {
    await this.runCommand('Preferences: Color Theme');
    await this.page.locator('.quick-input-box input[placeholder*="Theme"]').fill(name);
    await this.selectQuickPickItem(name);
    await this.page.waitForTimeout(700);
  }
}
