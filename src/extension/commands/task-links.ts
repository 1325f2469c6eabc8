// Creates links for the input splits that appear in terminal output and log files.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { findLastMatches, parseLogLine } from '../../common/parsing/task-log-line';
import type { LoggedTask } from '../../common/protocol/messages';

export const TASK_COMMAND = 'inputformat.previewTask';
const MAX_LINKS = 2000;
const LOG_DOCUMENT_SELECTOR: vscode.DocumentSelector = [
  { language: 'log' },
  { language: 'plaintext' },
  { scheme: 'output' },
];

/**
 * The arguments of `TASK_COMMAND`: a task, and the directory against which its relative paths are resolved.
 */
type TaskCommandArguments = [task: LoggedTask, baseDirectory: string | undefined];
type TaskDocumentLink = vscode.DocumentLink & { commandArguments: TaskCommandArguments };
type TaskTerminalLink = vscode.TerminalLink & { commandArguments: TaskCommandArguments };

const getTooltip = (): string => t("Preview this task's split");

const documentLinkProvider: vscode.DocumentLinkProvider<TaskDocumentLink> = {
  provideDocumentLinks(document) {
    const baseDirectory = String(
      vscode.Uri.joinPath(document.uri.with({ path: document.uri.path || '/' }), '..'),
    );
    return findLastMatches(document.getText(), MAX_LINKS).map(({ task, from, to }) => ({
      range: new vscode.Range(document.positionAt(from), document.positionAt(to)),
      tooltip: getTooltip(),
      commandArguments: [task, baseDirectory],
    }));
  },
  resolveDocumentLink: (link) =>
    Object.assign(link, {
      // VS Code decodes a command's arguments one more time than `Uri` encodes them.
      target: vscode.Uri.from({
        scheme: 'command',
        path: TASK_COMMAND,
        query: encodeURIComponent(JSON.stringify(link.commandArguments)),
      }),
    }),
};

const terminalLinkProvider: vscode.TerminalLinkProvider<TaskTerminalLink> = {
  provideTerminalLinks({ line, terminal }) {
    const logMatch = parseLogLine(line);
    if (!logMatch) return [];
    const { task, from, to } = logMatch;
    const baseDirectory = terminal.shellIntegration?.cwd?.toString();
    return [
      { startIndex: from, length: to - from, tooltip: getTooltip(), commandArguments: [task, baseDirectory] },
    ];
  },
  handleTerminalLink: ({ commandArguments }) =>
    vscode.commands.executeCommand(TASK_COMMAND, ...commandArguments),
};

export function registerTaskLinks(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerDocumentLinkProvider(LOG_DOCUMENT_SELECTOR, documentLinkProvider),
    vscode.window.registerTerminalLinkProvider(terminalLinkProvider),
  );
}
