import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as vscode from 'vscode';
import { waitUntil } from '../../support/tools';
import {
  closeAllEditors,
  getWorkspaceUri,
  writeWorkspaceFile,
  openPanel,
  type PanelObserver,
} from './support';

/**
 * An in-memory file system that simulates the files of another machine, such as those under "Show Local" in a
 * remote window.
 */
class InMemoryFileSystemProvider implements vscode.FileSystemProvider {
  readonly files = new Map<string, Uint8Array>();
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  watch = () => new vscode.Disposable(() => undefined);
  readDirectory = () => [];
  createDirectory = () => undefined;
  readFile = ({ path }: vscode.Uri) => this.files.get(path)!;
  writeFile = ({ path }: vscode.Uri, content: Uint8Array) => void this.files.set(path, content);
  delete = ({ path }: vscode.Uri) => void this.files.delete(path);

  stat(uri: vscode.Uri) {
    const isFile = /\.(?:tsv|tmp|xml)$/.test(uri.path);
    if (isFile && !this.files.has(uri.path)) throw vscode.FileSystemError.FileNotFound(uri);
    return {
      type: isFile ? vscode.FileType.File : vscode.FileType.Directory,
      ctime: 0,
      mtime: 0,
      size: this.files.get(uri.path)?.length ?? 0,
    };
  }

  rename(from: vscode.Uri, to: vscode.Uri) {
    this.writeFile(to, this.readFile(from));
    this.delete(from);
  }
}

describe('Export from the panel', () => {
  const { showQuickPick, showOpenDialog, showSaveDialog, showWarningMessage } = vscode.window;
  afterEach(() => {
    Object.assign(vscode.window, { showQuickPick, showOpenDialog, showSaveDialog, showWarningMessage });
    return closeAllEditors();
  });

  /**
   * Exports to `target`. In each quick pick, selects the item whose label is in `labels`, or the first item
   * if there is none.
   */
  function exportRecords(
    { panel }: PanelObserver,
    target: vscode.Uri,
    labels: string[] = [],
    search?: object,
  ) {
    Object.assign(vscode.window, {
      showQuickPick: async (items: vscode.QuickPickItem[]) =>
        items.find(({ label }) => labels.includes(label)) ?? items[0],
      showSaveDialog: async () => target,
    });
    return panel.handleMessage({ type: 'export', search });
  }

  async function previewNewFile(name: string, content: string | Buffer) {
    const observer = await openPanel('inputformat.previewText', writeWorkspaceFile(name, content));
    await observer.waitForPreview();
    return observer;
  }

  async function startEndlessExport(name: string) {
    const observer = await previewNewFile(`${name}.txt`, `${'a'.repeat(80)}\n`);
    void exportRecords(observer, getWorkspaceUri(`${name}.tsv`), ['The records that match "(a+)+b"'], {
      text: '(a+)+b',
      regex: true,
    });
    const isWriting = () =>
      fs.readdirSync(getWorkspaceUri('.').fsPath).some((file) => file.startsWith(`.${name}.tsv`));
    await waitUntil('the export to begin', isWriting);
    return { observer, isWriting };
  }

  it('converts from the display charset to UTF-8 only on request', async () => {
    const observer = await previewNewFile('chinese.txt', Buffer.from('d6d0cec40a', 'hex'));
    await observer.panel.controller.changeSettings({ ...observer.panel.controller.settings, charset: 'gbk' });
    await exportRecords(observer, getWorkspaceUri('kept.tsv'));
    await exportRecords(observer, getWorkspaceUri('converted.tsv'), ['Convert from GBK to UTF-8']);
    assert.equal(fs.readFileSync(getWorkspaceUri('kept.tsv').fsPath, 'hex'), '3009d6d0cec40a');
    assert.equal(fs.readFileSync(getWorkspaceUri('converted.tsv').fsPath, 'utf8'), '0\t中文\n');
  });

  it('queues a second export until the first is cancelled', async () => {
    const { observer, isWriting } = await startEndlessExport('first');
    const secondExport = exportRecords(observer, getWorkspaceUri('second.tsv'));
    const isStillPending = await Promise.race([
      secondExport.then(() => false),
      new Promise((resolve) => setTimeout(resolve, 2000, true)),
    ]);
    assert.deepEqual([isStillPending, isWriting()], [true, true]);
    await observer.panel.handleMessage({ type: 'cancel', backgroundJob: 'export' });
    await secondExport;
    assert.equal(fs.statSync(getWorkspaceUri('second.tsv').fsPath).size, 83);
    await waitUntil("the first export's temporary file to be removed", () => !isWriting());
  });

  it('warns when closing the panel cancels an export', async () => {
    const { isWriting } = await startEndlessExport('closed');
    const warnings: string[] = [];
    Object.assign(vscode.window, { showWarningMessage: (text: string) => warnings.push(text) });
    await closeAllEditors();
    assert.deepEqual(warnings, ['closed.tsv was not written because its preview was closed.']);
    await waitUntil("the export's temporary file to be removed", () => !isWriting());
  });

  it('writes complete and partial exports through the file system provider of the target URI', async () => {
    const provider = new InMemoryFileSystemProvider();
    const registration = vscode.workspace.registerFileSystemProvider('other-machine', provider);
    const target = getWorkspaceUri('remote.tsv').with({ scheme: 'other-machine' });
    const observer = await previewNewFile('local.txt', 'a\nb\nc');
    await exportRecords(observer, target);
    await observer.panel.controller.changeSettings({
      format: 'FixedLengthInputFormat',
      conf: { 'fixedlengthinputformat.record.length': '3' },
    });
    await exportRecords(observer, target);
    registration.dispose();
    assert.deepEqual(
      Array.from(provider.files, ([name, content]) => [
        name.replace(/.*\//, ''),
        Buffer.from(content).toString(),
      ]),
      [
        ['remote.tsv', '0\ta\n2\tb\n4\tc\n'],
        ['remote.partial.tsv', '0\t61 0a 62\n'],
      ],
    );
    assert.equal(fs.existsSync(getWorkspaceUri('remote.tsv').fsPath), false);
  });

  it('loads a configuration XML file through the file system provider of the selected URI', async () => {
    const provider = new InMemoryFileSystemProvider();
    const registration = vscode.workspace.registerFileSystemProvider('other-machine', provider);
    const createXml = (value: string) =>
      `<configuration><property><name>origin</name><value>${value}</value></property></configuration>`;
    const selectedUri = writeWorkspaceFile('both.xml', createXml('local')).with({ scheme: 'other-machine' });
    provider.writeFile(selectedUri, Buffer.from(createXml('remote')));
    const { panel } = await previewNewFile('configured.txt', 'a\n');
    Object.assign(vscode.window, { showOpenDialog: async () => [selectedUri] });
    await panel.handleMessage({ type: 'action', action: 'loadXml' });
    registration.dispose();
    assert.equal(panel.controller.settings.conf.origin, 'remote');
  });
});
