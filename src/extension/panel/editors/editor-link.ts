import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { TextPosition } from '../../../common/data/preview';
import type { RecordLocator } from '../../../common/data/records';
import { SPLIT_COLOR_COUNT } from '../../../common/protocol/messages';
import { getExtensionSettings } from '../../configuration';
import type { PanelInputs } from '../panel-inputs';
import type { PreviewQuery } from '../preview-job';

/**
 * The number of lines above and below the visible range that are also decorated, so that scrolling reveals no
 * undecorated lines.
 */
const MARGIN_LINES = 60;
const DEBOUNCE_MS = 40;

export async function toPosition(
  { line, prefix }: TextPosition,
  document: vscode.TextDocument | undefined,
): Promise<vscode.Position> {
  const isAscii = !/[\x80-\xff]/.test(prefix);
  const text = isAscii
    ? prefix
    : await vscode.workspace.decode(Buffer.from(prefix, 'latin1'), {
        encoding: document?.encoding ?? 'utf8',
      });
  return new vscode.Position(line, text.length);
}

/**
 * Returns the number of bytes of `line` that precede the editor column `character`. Re-encoding the editor's
 * text would be incorrect, because each undecodable byte would become three bytes.
 */
async function countBytesBefore(
  character: number,
  line: string,
  document: vscode.TextDocument,
): Promise<number> {
  let [low, high] = [0, line.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((await toPosition({ line: 0, prefix: line.slice(0, middle) }, document)).character <= character)
      low = middle;
    else high = middle - 1;
  }
  return low;
}

/** In UTF-16, the editor's lines do not correspond to the lines that are computed from the file's bytes. */
const hasByteCompatibleEncoding = ({ encoding }: vscode.TextDocument): boolean =>
  !encoding.startsWith('utf16');

/** Synchronizes text editors with a preview: split colours, the selected record, and the cursor. */
export class EditorSynchronizer implements vscode.Disposable {
  private readonly decorationTypes = Array.from({ length: SPLIT_COLOR_COUNT }, (_, index) =>
    vscode.window.createTextEditorDecorationType({
      backgroundColor: new vscode.ThemeColor(`inputformat.split${index}`),
    }),
  );
  private readonly disposables: vscode.Disposable[];
  private revealedSelection?: vscode.Selection;
  private decorationTimer?: NodeJS.Timeout;
  private cursorTimer?: NodeJS.Timeout;
  /** Serializes decoration updates, so that an earlier update cannot overwrite a later one. */
  private readonly decorationQueue = pLimit(1);
  /** Whether splits are coloured, and the abort signal of the generation that this state applies to. */
  private decorationState = { isColored: false, signal: AbortSignal.abort() };

  constructor(
    private readonly inputs: PanelInputs,
    private readonly queryPreview: PreviewQuery,
    private readonly onCursorMoved: (locator: RecordLocator) => void,
  ) {
    this.disposables = [
      ...this.decorationTypes,
      vscode.window.onDidChangeVisibleTextEditors(() => this.refreshDecorations()),
      vscode.window.onDidChangeTextEditorVisibleRanges(
        ({ textEditor }) => inputs.includesUri(textEditor.document.uri) && this.refreshDecorations(),
      ),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections: [selection] }) => {
        if (!inputs.includesUri(textEditor.document.uri) || this.revealedSelection?.isEqual(selection))
          return;
        clearTimeout(this.cursorTimer);
        this.cursorTimer = setTimeout(() => void this.syncWithCursor(textEditor), DEBOUNCE_MS);
      }),
    ];
  }

  /** Enables or removes the split colours for the generation that `signal` belongs to. */
  showSplits(isColored: boolean, signal: AbortSignal): void {
    this.decorationState = { isColored, signal };
    this.refreshDecorations();
  }

  private refreshDecorations(): void {
    clearTimeout(this.decorationTimer);
    this.decorationTimer = setTimeout(() => {
      this.decorationQueue.clearQueue();
      void this.decorationQueue(() =>
        Promise.all(vscode.window.visibleTextEditors.map((editor) => this.applyDecorations(editor))),
      );
    }, DEBOUNCE_MS);
  }

  private async applyDecorations(editor: vscode.TextEditor): Promise<void> {
    const { isColored, signal } = this.decorationState;
    const { document, visibleRanges } = editor;
    const file = this.inputs.getFile(document.uri);
    if (file === undefined || visibleRanges.length === 0) return;
    const shouldDecorate =
      isColored &&
      hasByteCompatibleEncoding(document) &&
      getExtensionSettings(document.uri).get('editor.colorSplits');
    const splits = shouldDecorate
      ? await this.queryPreview(
          'findSplitsInLineRange',
          file,
          Math.max(0, visibleRanges[0].start.line - MARGIN_LINES),
          visibleRanges.at(-1)!.end.line + MARGIN_LINES,
        )
      : [];
    const decorations = await Promise.all(
      (splits ?? []).map(async ({ split, start, end }) => ({
        split,
        range: new vscode.Range(await toPosition(start, document), await toPosition(end, document)),
        renderOptions: {
          before: {
            contentText: `▏${split}`,
            color: new vscode.ThemeColor('editorCodeLens.foreground'),
            margin: '0 0.3em 0 0',
          },
        },
      })),
    );
    if (signal.aborted) return;
    this.decorationTypes.forEach((decorationType, index) =>
      editor.setDecorations(
        decorationType,
        decorations.filter(({ split }) => split % SPLIT_COLOR_COUNT === index),
      ),
    );
  }

  private async syncWithCursor({ document, selection: { active } }: vscode.TextEditor): Promise<void> {
    const path = this.inputs.getFile(document.uri);
    if (path === undefined || !hasByteCompatibleEncoding(document)) return;
    const line = await this.queryPreview('readLine', path, active.line);
    if (line)
      this.onCursorMoved({
        path,
        byte: line.start + (await countBytesBefore(active.character, line.bytes, document)),
      });
  }

  /**
   * Selects the byte range from `start` to `end` in an editor that has `path` open. If there is no such
   * editor, opens one only if `shouldOpen` is set. Editors in `panelColumn` are excluded.
   */
  async revealRange(
    path: string,
    start: number,
    end: number,
    shouldOpen: boolean,
    panelColumn: vscode.ViewColumn | undefined,
  ): Promise<void> {
    const uri = this.inputs.getUri(path);
    if (!uri) return;
    const isTabForFile = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
    const group = vscode.window.tabGroups.all.find(
      ({ tabs, viewColumn }) => viewColumn !== panelColumn && tabs.some(isTabForFile),
    );
    if (!group && !shouldOpen) return;
    const viewColumn =
      group?.viewColumn ??
      (panelColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One);
    // A binary or very large file has no text document.
    const document = await vscode.workspace.openTextDocument(uri).then(
      (openedDocument) => openedDocument,
      () => undefined,
    );
    const positions =
      document && hasByteCompatibleEncoding(document)
        ? await this.queryPreview('getTextPositions', path, [start, end])
        : undefined;
    if (!document || !positions)
      return shouldOpen ? vscode.commands.executeCommand('vscode.open', uri, viewColumn) : undefined;
    const [from, to] = await Promise.all(positions.map((position) => toPosition(position, document)));
    this.revealedSelection = new vscode.Selection(
      document.validatePosition(to),
      document.validatePosition(from),
    );
    const editor = await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: !shouldOpen });
    editor.selection = this.revealedSelection;
    editor.revealRange(this.revealedSelection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  dispose(): void {
    clearTimeout(this.decorationTimer);
    clearTimeout(this.cursorTimer);
    vscode.Disposable.from(...this.disposables).dispose();
  }
}
