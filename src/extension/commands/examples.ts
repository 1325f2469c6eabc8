import * as vscode from 'vscode';
import type { Conf } from '../../common/data/job';
import { SPLIT_MAXSIZE } from '../../engine/conf/keys';
import type { ExtensionServices } from '../services';
import { isExistingPath } from './scaffold';

/**
 * The examples that the walkthrough's buttons open. A `format` that contains a dot is a file path in the
 * examples directory.
 */
const EXAMPLES = new Map<unknown, { data: string; format: string; conf: Conf }>([
  ['lines', { data: 'data/phones.tsv', format: 'TextInputFormat', conf: { [SPLIT_MAXSIZE]: '300' } }],
  ['findings', { data: 'data/orders.csv', format: 'KeyValueTextInputFormat', conf: {} }],
  ['reader', { data: 'data/phones.tsv', format: 'typescript/BuyPhoneInputFormat.ts', conf: {} }],
  [
    'audit',
    {
      data: 'data/paragraphs.txt',
      format: 'TextInputFormat',
      conf: { 'textinputformat.record.delimiter': '\n\n' },
    },
  ],
]);

/** The example driver's source file, input path and output path. */
const EXAMPLE_JOB_PATHS = [
  'java/src/main/java/buyphone/BuyPhoneDriver.java',
  'data/phones.tsv',
  'data/job-output',
];

/**
 * Copies only the files that are missing from `to`, so that an extension update adds new examples without
 * overwriting edited examples.
 */
async function copyMissingFiles(from: vscode.Uri, to: vscode.Uri): Promise<void> {
  if (!(await isExistingPath(to))) return vscode.workspace.fs.copy(from, to);
  if ((await vscode.workspace.fs.stat(from)).type !== vscode.FileType.Directory) return;
  for (const [name] of await vscode.workspace.fs.readDirectory(from))
    await copyMissingFiles(vscode.Uri.joinPath(from, name), vscode.Uri.joinPath(to, name));
}

/**
 * Opens a copy of the example `name` from global storage, where it is editable and persists across extension
 * updates.
 */
export async function openExample(
  { extensionUri, globalStorageUri }: vscode.ExtensionContext,
  name: unknown,
  {
    open,
    previewJob,
  }: Pick<ExtensionServices, 'open'> & { previewJob: (program: string, args: string[]) => Promise<void> },
): Promise<void> {
  const { data, format, conf } = EXAMPLES.get(name) ?? EXAMPLES.get('lines')!;
  const examplesDirectory = vscode.Uri.file(vscode.Uri.joinPath(globalStorageUri, 'examples').fsPath);
  await copyMissingFiles(vscode.Uri.joinPath(extensionUri, 'examples'), examplesDirectory);
  if (name === 'job') {
    const [driver, ...paths] = EXAMPLE_JOB_PATHS.map((relativePath) =>
      vscode.Uri.joinPath(examplesDirectory, relativePath),
    );
    await vscode.window.showTextDocument(driver, { viewColumn: vscode.ViewColumn.One });
    return previewJob(
      driver.fsPath,
      paths.map(({ fsPath }) => fsPath),
    );
  }
  const readerUri = format.includes('.') ? vscode.Uri.joinPath(examplesDirectory, format) : undefined;
  const input = vscode.Uri.joinPath(examplesDirectory, data);
  await vscode.window.showTextDocument(readerUri ?? input, { viewColumn: vscode.ViewColumn.One });
  await open([input.toString()], { format: readerUri?.fsPath ?? format, conf });
}
