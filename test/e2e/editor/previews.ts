import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as vscode from 'vscode';
import { KEY_VALUE_SEPARATOR, LINES_PER_MAP, SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { findDescendants } from '../../support/processes';
import { waitUntil, skipUnlessAvailable } from '../../support/tools';
import {
  closeAllEditors,
  getExtension,
  getWorkspaceUri,
  writeWorkspaceFile,
  openPanel,
  getDiagnostics,
  formatPageRecords,
  replaceText,
} from './support';

describe('Preview commands', () => {
  afterEach(closeAllEditors);

  it('activates the extension only when a preview is requested', async () => {
    assert.equal(getExtension().isActive, false);
    assert.deepEqual(
      formatPageRecords(
        await (
          await openPanel('inputformat.previewText', writeWorkspaceFile('a [1], b.txt', 'one\ntwo\n'))
        ).waitForPreview(),
      ),
      ['0|one', '4|two'],
    );
  });

  it('accepts a binary file in the active tab, a directory, and several selected files', async () => {
    const binaryUri = writeWorkspaceFile(
      'sales.bin',
      fs.readFileSync(getWorkspaceUri('data/phone-sales.seq').fsPath),
    );
    await vscode.commands.executeCommand('vscode.open', binaryUri);
    assert.deepEqual(
      (await (await openPanel('inputformat.previewSequenceFile')).waitForPreview()).unknownClasses,
      ['buyphone.BuyPhoneBean'],
    );
    const directorySummary = await (
      await openPanel('inputformat.previewKeyValueText', getWorkspaceUri('data/job-output'))
    ).waitForPreview();
    assert.deepEqual(
      [directorySummary.fileCount, directorySummary.skippedFiles.map(({ reason }) => reason)],
      [2, ['hidden']],
    );
    const selection = [writeWorkspaceFile('x', '1\n2\n'), writeWorkspaceFile('y', '3\n')];
    assert.equal(
      (await (await openPanel('inputformat.previewNLine', selection[0], selection)).waitForPreview())
        .splitCount,
      3,
    );
  });

  it('opens a *.seq file through Open With', async () => {
    const observer = await openPanel(
      'vscode.openWith',
      getWorkspaceUri('data/phone-sales.seq'),
      'inputformat.sequenceFile',
    );
    assert.equal((await observer.waitForPreview()).page.rows[0].record!.key.bytes, 'iPhone 8 Plus');
  });

  it('shows unsaved edits with the BOM and line endings that saving would write', async () => {
    const uri = writeWorkspaceFile('windows.txt', '\ufeffa\r\nb\r\n');
    await vscode.window.showTextDocument(uri);
    const observer = await openPanel('inputformat.previewText');
    await observer.waitForPreview();
    await replaceText(uri, 'a', 'typed\nmore');
    assert.deepEqual(formatPageRecords(await observer.waitForPreview(({ totalBytes }) => totalBytes > 9)), [
      '0|typed',
      '10|more',
      '16|b',
    ]);
    assert.equal(fs.statSync(uri.fsPath).size, 9);
  });

  it('updates when the file is modified, deleted and recreated on disk', async () => {
    const uri = writeWorkspaceFile('changing.txt', 'a\n');
    const observer = await openPanel('inputformat.previewText', uri);
    await observer.waitForPreview();
    // The watcher may still be starting.
    const appendTimer = setInterval(() => fs.appendFileSync(uri.fsPath, 'b\n'), 300);
    await observer
      .waitForPreview(({ page }) => page.rows.length > 1)
      .finally(() => clearInterval(appendTimer));
    fs.rmSync(uri.fsPath);
    assert.match((await observer.waitForMessage('failed')).failure.message, /does not exist/);
    writeWorkspaceFile('changing.txt', 'back\n');
    await observer.waitForPreview((summary) => formatPageRecords(summary)[0] === '0|back');
  });

  it('watches the target of a symbolic link', async () => {
    const [target, link] = [writeWorkspaceFile('target.txt', 'a\n'), getWorkspaceUri('link.txt')];
    fs.symlinkSync(target.fsPath, link.fsPath);
    const observer = await openPanel('inputformat.previewText', link);
    await observer.waitForPreview();
    const appendTimer = setInterval(() => fs.appendFileSync(target.fsPath, 'b\n'), 300);
    const summary = await observer
      .waitForPreview(({ page }) => page.rows.length > 1)
      .finally(() => clearInterval(appendTimer));
    assert.equal(formatPageRecords(summary)[1], '2|b');
  });

  it('reads a document that is not on disk', async () => {
    const provider = vscode.workspace.registerTextDocumentContentProvider('virtual-document', {
      provideTextDocumentContent: () => 'virtual\n',
    });
    await vscode.window.showTextDocument(vscode.Uri.parse('virtual-document:/notes.txt'));
    assert.deepEqual(formatPageRecords(await (await openPanel('inputformat.previewText')).waitForPreview()), [
      '0|virtual',
    ]);
    provider.dispose();
  });

  it('synchronizes the selected record with the editor selection in both directions', async () => {
    const uri = writeWorkspaceFile('linked.txt', 'é\r\n中文 two\r\nthree\r\n');
    const editor = await vscode.window.showTextDocument(uri);
    const observer = await openPanel('inputformat.previewText', uri);
    const { range } = (await observer.waitForPreview()).page.rows[1].record!;
    await observer.panel.handleMessage({ type: 'reveal', ...range, open: false });
    assert.equal(editor.document.getText(editor.selection), '中文 two\r\n');
    editor.selection = new vscode.Selection(1, 2, 1, 2);
    await observer.waitForMessage('select', ({ locator }) => 'byte' in locator && locator.byte === 10);
  });

  it('maps the cursor to a byte offset in text that the editor cannot decode', async () => {
    const uri = writeWorkspaceFile(
      'gbk-lines.txt',
      Buffer.from(`${'d6d0cec4'.repeat(3)}410a`.repeat(4), 'hex'),
    );
    const editor = await vscode.window.showTextDocument(uri);
    const observer = await openPanel('inputformat.previewText', uri);
    await observer.waitForPreview();
    const { end } = editor.document.lineAt(1).range;
    // The file's creation event may still be reloading the preview, which then sends no `select` message, so
    // the cursor is moved repeatedly.
    const cursorTimer = setInterval(() => {
      const position = editor.selection.active.line === 1 ? new vscode.Position(0, 0) : end;
      editor.selection = new vscode.Selection(position, position);
    }, 500);
    const { locator } = await observer
      .waitForMessage('select', (message) => message.locator.byte > 0)
      .finally(() => clearInterval(cursorTimer));
    assert.equal(locator.byte, 27);
  });

  it('tracks a renamed file, and reopens it with its last format', async () => {
    const [oldUri, newUri] = [writeWorkspaceFile('before.txt', 'a\tb\n'), getWorkspaceUri('after.txt')];
    const { view } = (await openPanel('inputformat.previewKeyValueText', oldUri)).panel;
    const edit = new vscode.WorkspaceEdit();
    edit.renameFile(oldUri, newUri);
    await vscode.workspace.applyEdit(edit);
    await waitUntil('the new title', () => view.title === 'after.txt');
    await closeAllEditors();
    assert.deepEqual(
      formatPageRecords(await (await openPanel('inputformat.previewAgain', newUri)).waitForPreview()),
      ['a|b'],
    );
  });

  it("reapplies an example's configuration when the example is already open", async () => {
    const observer = await openPanel('inputformat.openExample', 'lines');
    await observer.panel.controller.changeSettings({ format: 'TextInputFormat', conf: {} });
    await vscode.commands.executeCommand('inputformat.openExample', 'lines');
    assert.deepEqual(observer.panel.controller.settings.conf, { [SPLIT_MAXSIZE]: '300' });
  });

  it('publishes findings to Problems with their positions, and clears them when the panel closes', async () => {
    const uri = getWorkspaceUri('data/orders.csv');
    await openPanel('inputformat.previewText', uri);
    const { code, range } = (await waitUntil('a diagnostic', () => getDiagnostics(uri)[0]))!;
    assert.deepEqual([code, range.start.line, range.start.character], ['multiline-record', 7, 25]);
    await closeAllEditors();
    assert.deepEqual(getDiagnostics(uri), []);
  });

  it("starts with the defaults from the VS Code settings, and then restores each file's saved options", async () => {
    const uri = writeWorkspaceFile('options.txt', 'a;b,c\n');
    await vscode.workspace.getConfiguration('inputformat').update('defaults.separator', '\\u003b');
    const observer = await openPanel('inputformat.previewKeyValueText', uri);
    assert.deepEqual(formatPageRecords(await observer.waitForPreview()), ['a|b,c']);
    await observer.panel.handleMessage({
      type: 'settings',
      settings: {
        format: 'KeyValueTextInputFormat',
        conf: { [KEY_VALUE_SEPARATOR]: ',', [SPLIT_MAXSIZE]: '3' },
      },
    });
    await observer.panel.handleMessage({
      type: 'settings',
      settings: { ...observer.panel.controller.settings, format: 'TextInputFormat' },
    });
    assert.deepEqual(observer.panel.controller.settings.conf, { [SPLIT_MAXSIZE]: '3' });
    await closeAllEditors();
    await vscode.workspace.getConfiguration('inputformat').update('defaults.separator', undefined);
    assert.deepEqual(
      formatPageRecords(await (await openPanel('inputformat.previewKeyValueText', uri)).waitForPreview()),
      ['a;b|c'],
    );
  });

  it('uses the format in a job XML file, and reports a finding when another format is selected', async () => {
    const observer = await openPanel('inputformat.previewNLine', writeWorkspaceFile('job.txt', 'a;b\n'));
    await observer.panel.controller.changeSettings({
      format: 'NLineInputFormat',
      conf: { [LINES_PER_MAP]: '5' },
    });
    const loadConfXml = async (name: string, conf: Record<string, string>) => {
      const properties = Object.entries(conf).map(
        ([key, value]) => `<property name="${key}" value="${value}"/>`,
      );
      const { showOpenDialog } = vscode.window;
      vscode.window.showOpenDialog = async () => [
        writeWorkspaceFile(name, `<configuration>${properties.join('')}</configuration>`),
      ];
      await observer.panel.handleMessage({ type: 'action', action: 'loadXml' });
      vscode.window.showOpenDialog = showOpenDialog;
    };
    await loadConfXml('mapred-job.xml', {
      'mapred.input.format.class': 'org.apache.hadoop.mapred.TextInputFormat',
      'mapred.mapper.new-api': 'false',
    });
    assert.equal(observer.panel.controller.settings.format, 'org.apache.hadoop.mapred.TextInputFormat');
    const conf = {
      'mapreduce.job.inputformat.class': 'org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat',
      [KEY_VALUE_SEPARATOR]: ';',
    };
    await loadConfXml('mapreduce-job.xml', conf);
    assert.deepEqual(observer.panel.controller.settings, { format: 'KeyValueTextInputFormat', conf });
    await observer.waitForPreview((summary) => formatPageRecords(summary)[0] === 'a|b');

    await observer.panel.handleMessage({ type: 'settings', settings: { format: 'TextInputFormat', conf } });
    await observer.waitForMessage(
      'findings',
      ({ findings }) => findings[0]?.fix?.format === 'KeyValueTextInputFormat',
    );
    await loadConfXml('site.xml', { [SPLIT_MAXSIZE]: '3' });
    assert.equal(observer.panel.controller.settings.format, 'TextInputFormat');
  });

  it('ignores a malformed settings message, and one whose format is an arbitrary script', async () => {
    const { panel } = await openPanel('inputformat.previewText', writeWorkspaceFile('guarded.txt', 'a\n'));
    for (const settings of [
      { format: 'NLineInputFormat', conf: { n: 1 } },
      { format: writeWorkspaceFile('plain.js', '').fsPath, conf: {} },
    ])
      await panel.handleMessage({ type: 'settings', settings });
    assert.equal(panel.controller.settings.format, 'TextInputFormat');
  });

  it('leaks no process, file descriptor or temporary file after opening and closing 50 previews', async function () {
    skipUnlessAvailable(this, process.platform === 'linux', 'Linux, to list file handles');
    this.timeout(240_000);
    const uri = writeWorkspaceFile('many.txt', 'a\tb\tc\n');
    const listWorkerProcesses = () =>
      findDescendants(process.pid).filter(({ command }) => /dist\/(?:worker|reader-host)\.js/.test(command));
    const openAndClosePreview = async (index: number) => {
      const observer = await (index % 5 === 0
        ? openPanel('inputformat.previewWith', getWorkspaceUri('typescript/WholeFileInputFormat.ts'), uri)
        : openPanel('inputformat.previewText', uri));
      await observer.waitForPreview();
      assert.ok(listWorkerProcesses().length > 0);
      observer.panel.view.dispose();
    };
    // The edit stays unsaved, so each preview writes a temporary snapshot of the document.
    await replaceText(uri, 'a', 'edited');
    await openAndClosePreview(0);
    await waitUntil("the first preview's processes to exit", () => listWorkerProcesses().length === 0);
    const initialDescriptorCount = fs.readdirSync('/proc/self/fd').length;
    for (let index = 0; index < 50; index++) await openAndClosePreview(index);
    await waitUntil('the worker processes to exit', () => listWorkerProcesses().length === 0);
    await waitUntil(
      'the temporary files to be removed',
      () => fs.readdirSync(process.env.INPUTFORMAT_SCRATCH!).length === 0,
      5000,
    );
    await waitUntil(
      'the file descriptors to be closed',
      () => fs.readdirSync('/proc/self/fd').length <= initialDescriptorCount,
      5000,
    );
  });
});
