import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { getCompileErrors } from '../../../src/common/failure';
import { getCellFields } from '../../../src/common/formatting/values';
import { waitUntil, skipUnlessAvailable } from '../../support/tools';
import {
  closeAllEditors,
  getWorkspaceUri,
  writeWorkspaceFile,
  openPanel,
  getDiagnostics,
  replaceText,
} from './support';

const JAVA_SOURCE_DIRECTORY = 'java/src/main/java/buyphone';
const READERS = [
  {
    format: 'typescript/BuyPhoneInputFormat.ts',
    source: 'typescript/BuyPhoneInputFormat.ts',
    from: 'key.set(name)',
    to: 'key.set(name.toUpperCase())',
  },
  {
    format: `${JAVA_SOURCE_DIRECTORY}/BuyPhoneInputFormat.java`,
    source: `${JAVA_SOURCE_DIRECTORY}/BuyPhoneRecordReader.java`,
    from: 'key.set(fields[0])',
    to: 'key.set(fields[0].toUpperCase())',
  },
];

describe('Custom readers', () => {
  afterEach(closeAllEditors);
  const previewWithFormat = (format: string) =>
    openPanel('inputformat.previewWith', getWorkspaceUri(format), getWorkspaceUri('data/phones.tsv'));

  for (const { format, source, from, to } of READERS) {
    it(`reloads ${format} on each save, marks the changed records, runs an audit, and reports compile errors`, async function () {
      if (format.endsWith('.java'))
        skipUnlessAvailable(
          this,
          vscode.workspace.getConfiguration('inputformat').get<string[]>('java.classpath')!.length > 0,
          "a JDK and Hadoop's jars",
        );
      const uri = getWorkspaceUri(source);
      const observer = await previewWithFormat(format);
      const { key, value } = (await observer.waitForPreview()).page.rows[0].record!;
      assert.deepEqual(
        [key.bytes, getCellFields(value)],
        [
          'iPhone 8 Plus',
          [
            ['name', 'iPhone 8 Plus'],
            ['price', '449.97'],
            ['customers', '001,026,022'],
          ],
        ],
      );

      await (await replaceText(uri, from, to)).save();
      const { page, changes } = await observer.waitForPreview();
      assert.deepEqual(
        [page.rows[0].record!.key.bytes, page.rows[0].change!.previousRecord!.key.bytes],
        ['IPHONE 8 PLUS', 'iPhone 8 Plus'],
      );
      assert.deepEqual([changes!.addedCount, changes!.removedCount, changes!.changedCount], [0, 0, 33]);
      assert.equal(
        (await observer.waitForMessage('audited', ({ report }) => report)).report!.verdict,
        'consistent',
      );

      const invalidDocument = await replaceText(uri, to, `${to})`);
      await invalidDocument.save();
      const { range } = (await waitUntil('a compile error', () => getDiagnostics(uri)[0]))!;
      assert.ok(invalidDocument.lineAt(range.start).text.includes(to));
      await (await replaceText(uri, `${to})`, from)).save();
      assert.equal((await observer.waitForPreview()).page.rows[0].record!.key.bytes, 'iPhone 8 Plus');
      assert.deepEqual(getDiagnostics(uri), []);
    });
  }

  it('compiles and audits a reader once its missing import is created', async () => {
    const readerUri = writeWorkspaceFile(
      'DependentInputFormat.ts',
      `import { TextInputFormat } from 'inputformat-preview';
      import './helper';
      export default class DependentInputFormat extends TextInputFormat {}`,
    );
    const observer = await previewWithFormat('DependentInputFormat.ts');
    assert.ok(getCompileErrors((await observer.waitForMessage('failed')).failure));
    // The watcher may still be starting.
    const writeTimer = setInterval(() => writeWorkspaceFile('helper.ts', 'export {};'), 1000);
    await observer.waitForPreview().finally(() => clearInterval(writeTimer));
    assert.equal(
      (await observer.waitForMessage('audited', ({ report }) => report)).report!.verdict,
      'consistent',
    );
    assert.deepEqual(getDiagnostics(readerUri), []);
    await vscode.workspace.fs.delete(readerUri);
  });

  it("lists the workspace's readers in the format picker, and shows a CodeLens on each class", async () => {
    const { formats } = await (
      await openPanel('inputformat.previewText', getWorkspaceUri('data/server.log'))
    ).waitForMessage('init', (init) => init.formats.some(({ api }) => !api));
    const names = formats.filter(({ api }) => !api).map(({ name }) => name.replace('InputFormat', ''));
    assert.deepEqual(names, [
      'BuyPhone.java',
      'NaiveBuyPhone.java',
      'BuyPhone.ts',
      'Log.ts',
      'WholeFile.ts',
      'Xml.ts',
    ]);
    for (const { format } of READERS) {
      const document = await vscode.workspace.openTextDocument(getWorkspaceUri(format));
      const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>(
        'vscode.executeCodeLensProvider',
        document.uri,
      );
      assert.match(
        document.lineAt(lenses.find(({ command }) => command?.title === 'Preview with…')!.range.start).text,
        /class BuyPhoneInputFormat/,
      );
    }
  });

  it('provides completions for the library API without an installed package', async () => {
    const { document } = await vscode.window.showTextDocument(getWorkspaceUri(READERS[0].format));
    const position = document.positionAt(document.getText().indexOf('getProgress();'));
    await waitUntil('a completion', async () => {
      const { items } = await vscode.commands.executeCommand<vscode.CompletionList>(
        'vscode.executeCompletionItemProvider',
        document.uri,
        position,
      );
      return items.some(
        ({ label, kind }) => label === 'getCurrentKey' && kind === vscode.CompletionItemKind.Method,
      );
    });
  });

  it('stops at a breakpoint in a TypeScript reader, and again after Restart', async () => {
    const document = await vscode.workspace.openTextDocument(getWorkspaceUri(READERS[0].format));
    const breakpointPosition = document.positionAt(document.getText().indexOf('this.value.name = name'));
    const breakpoint = new vscode.SourceBreakpoint(
      new vscode.Location(document.uri, breakpointPosition.with({ character: 0 })),
    );
    vscode.debug.addBreakpoints([breakpoint]);
    const activeSessionIds = new Set<string>();
    const listeners = [
      vscode.debug.onDidStartDebugSession(({ id }) => activeSessionIds.add(id)),
      vscode.debug.onDidTerminateDebugSession(({ id }) => activeSessionIds.delete(id)),
    ];
    let stopEvent: { session: vscode.DebugSession; threadId: number } | undefined;
    const tracker = vscode.debug.registerDebugAdapterTrackerFactory('*', {
      createDebugAdapterTracker: (session) => ({
        onDidSendMessage: ({ event, body }) => {
          if (event === 'stopped' && body.reason === 'breakpoint')
            stopEvent ??= { session, threadId: body.threadId };
        },
      }),
    });
    const observer = await previewWithFormat(READERS[0].format);
    await observer.waitForPreview();
    void observer.panel.handleMessage({ type: 'debug', split: 0 });
    const firstStopEvent = (await waitUntil('the breakpoint', () => stopEvent))!;
    stopEvent = undefined;
    await waitUntil(
      'the debug session to become active',
      () => vscode.debug.activeStackItem?.session.id === firstStopEvent.session.id,
    );
    await vscode.commands.executeCommand('workbench.action.debug.restart');
    const { session, threadId } = (await waitUntil('the breakpoint again', () => stopEvent))!;
    const [frame] = (await session.customRequest('stackTrace', { threadId })).stackFrames;
    assert.deepEqual(
      [vscode.debug.asDebugSourceUri(frame.source, session).path.endsWith(document.uri.path), frame.line],
      [true, breakpointPosition.line + 1],
    );
    assert.equal(
      (await session.customRequest('evaluate', { expression: 'name', frameId: frame.id })).result,
      "'iPhone 8 Plus'",
    );
    await session.customRequest('setBreakpoints', { source: frame.source, breakpoints: [] });
    vscode.debug.removeBreakpoints([breakpoint]);
    // The process may exit before the debugger receives the response to `continue`.
    await session.customRequest('continue', { threadId }).then(undefined, () => undefined);
    assert.equal((await observer.waitForMessage('backgroundJobEnded')).failure, undefined);
    await waitUntil('every session to end', () => activeSessionIds.size === 0);
    vscode.Disposable.from(tracker, ...listeners).dispose();
  });
});
