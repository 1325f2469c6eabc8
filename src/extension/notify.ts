import * as vscode from 'vscode';
import type { Failure } from '../common/failure';

/** Escapes `[text](address)`, which a notification renders as a link, because file names are user data. */
export const escapeLinks = (text: string): string => text.replaceAll('](', '] (');

export function notifyFailure({ path, message, remedy }: Failure, prefix?: string): void {
  void vscode.window.showErrorMessage(escapeLinks([prefix, path, message, remedy].filter(Boolean).join(' ')));
}
