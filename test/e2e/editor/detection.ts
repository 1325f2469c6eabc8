import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { INPUT_DIR_RECURSIVE, KEY_VALUE_SEPARATOR } from '../../../src/engine/conf/keys';
import { CONTAINERS } from '../../support/containers';
import { waitUntil } from '../../support/tools';
import {
  closeAllEditors,
  getExtension,
  getWorkspaceUri,
  writeWorkspaceFile,
  openPanel,
  formatPageRecords,
  type PanelObserver,
} from './support';

const readFixture = (name: string) =>
  fs.readFileSync(path.join(getExtension().extensionPath, 'test/fixtures/inputs', name));
const getActiveTabInput = () => vscode.window.tabGroups.activeTabGroup.activeTab?.input;

/**
 * Waits for the panel's next preview, asserts that it has records and no failure, and returns the panel's
 * format.
 */
async function getDisplayedFormat(observer: PanelObserver) {
  const { page } = await observer.waitForPreview();
  assert.ok(page.rows.length > 0 && page.rows.every(({ failure }) => !failure));
  return observer.panel.controller.settings.format;
}

/**
 * Stubs the next information message to return the button at `buttonIndex`. Resolves to the text of the
 * message.
 */
function stubNextNotification(buttonIndex: number) {
  const { showInformationMessage } = vscode.window;
  return new Promise<string>((resolve) => {
    vscode.window.showInformationMessage = (async (text: string, ...buttons: string[]) => {
      vscode.window.showInformationMessage = showInformationMessage;
      resolve(text);
      return buttons[buttonIndex];
    }) as never;
  });
}

describe('Format detection', () => {
  afterEach(closeAllEditors);
  const readSequenceFileFixture = () => readFixture(CONTAINERS[0].name);

  for (const { suffix, format, name } of CONTAINERS) {
    it(`opens a clicked file as ${format}, even after a preview as text`, async () => {
      const uri = writeWorkspaceFile(`clicked.${suffix}`, readFixture(name));
      assert.equal(await getDisplayedFormat(await openPanel('vscode.open', uri)), format);
      await closeAllEditors();
      const textObserver = await openPanel('inputformat.previewText', uri);
      const { findings } = await textObserver.waitForMessage(
        'findings',
        (message) => message.findings.length > 0,
      );
      assert.deepEqual(
        [textObserver.panel.controller.settings.format, findings[0].fix?.format],
        ['TextInputFormat', format],
      );
      await closeAllEditors();
      assert.equal(await getDisplayedFormat(await openPanel('vscode.open', uri)), format);
    });

    it(`detects ${format} in the Preview command regardless of the file name, also in partition directories`, async () => {
      fs.mkdirSync(getWorkspaceUri(`${suffix}-table/day=1`).fsPath, { recursive: true });
      const file = writeWorkspaceFile(`${suffix}-table/day=1/part-0.gz`, readFixture(name));
      for (const uri of [file, getWorkspaceUri(`${suffix}-table`)])
        assert.equal(await getDisplayedFormat(await openPanel('inputformat.preview', uri)), format);
    });
  }

  it('switches an open text preview of a SequenceFile to SequenceFileInputFormat', async () => {
    const uri = writeWorkspaceFile('open-as-text', readSequenceFileFixture());
    const observer = await openPanel('inputformat.previewText', uri);
    const textRecords = String(formatPageRecords(await observer.waitForPreview()));
    await vscode.commands.executeCommand('inputformat.preview', uri);
    // The watcher may report the file's creation late, which causes another preview as text.
    const { page } = await observer.waitForPreview(
      (summary) => String(formatPageRecords(summary)) !== textRecords,
    );
    assert.ok(page.rows.length > 0 && page.rows.every(({ failure }) => !failure));
    assert.equal(observer.panel.controller.settings.format, 'SequenceFileInputFormat');
  });

  it('keeps a saved format that matches the file, and discards one that does not', async () => {
    for (const [name, content, savedFormat, expectedFormat] of [
      [
        'kept.seq',
        readSequenceFileFixture(),
        'SequenceFileAsTextInputFormat',
        'SequenceFileAsTextInputFormat',
      ],
      ['kept.txt', 'a,b\n', 'KeyValueTextInputFormat', 'KeyValueTextInputFormat'],
      ['dropped.txt', 'a,b\n', 'SequenceFileInputFormat', 'TextInputFormat'],
    ] as const) {
      const uri = writeWorkspaceFile(name, content);
      const conf = { [KEY_VALUE_SEPARATOR]: ',', [INPUT_DIR_RECURSIVE]: 'true' };
      await (
        await openPanel('inputformat.previewText', uri)
      ).panel.controller.changeSettings({ format: savedFormat, conf });
      await closeAllEditors();
      const observer = await openPanel('inputformat.preview', uri);
      assert.equal(await getDisplayedFormat(observer), expectedFormat);
      assert.deepEqual(observer.panel.controller.settings.conf, savedFormat === expectedFormat ? conf : {});
      await closeAllEditors();
    }
  });

  it("shows a MapFile's data without its index", async () => {
    fs.mkdirSync(getWorkspaceUri('map').fsPath);
    const [dataUri] = ['data', 'index'].map((name) =>
      writeWorkspaceFile(`map/${name}`, readFixture(`mapfiles/part-r-00000/${name}`)),
    );
    await vscode.commands.executeCommand('inputformat.preview', getWorkspaceUri('map'));
    const listPanelInputs = () =>
      [...getExtension().exports.panels].map(({ inputs, controller: { settings } }) => [
        inputs.uris,
        settings.format,
      ]);
    await waitUntil(
      'a single panel that shows only the data file',
      () => String(listPanelInputs()) === `${dataUri},SequenceFileInputFormat`,
    );
  });

  it('previews a .seq file that contains plain text, and offers the text editor', async () => {
    const uri = writeWorkspaceFile('dna.seq', 'ACGT\nTTGA\n');
    const notificationText = stubNextNotification(-1);
    assert.deepEqual(formatPageRecords(await (await openPanel('vscode.open', uri)).waitForPreview()), [
      '0|ACGT',
      '5|TTGA',
    ]);
    assert.match(await notificationText, /dna\.seq is not a SequenceFile/);
    await closeAllEditors();

    void stubNextNotification(1);
    try {
      await vscode.commands.executeCommand('vscode.open', uri);
      await waitUntil('the text editor', () => getActiveTabInput() instanceof vscode.TabInputText);
      await waitUntil('the preview to close', () => getExtension().exports.panels.size === 0);
      await vscode.commands.executeCommand('vscode.open', writeWorkspaceFile('more-dna.seq', 'ACGT\n'));
      assert.ok(getActiveTabInput() instanceof vscode.TabInputText);
    } finally {
      await vscode.workspace.getConfiguration('workbench').update('editorAssociations', undefined, true);
    }
  });
});
