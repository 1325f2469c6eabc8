import { config } from '@vscode/l10n';

/**
 * The environment variable with the path of the translation file. The extension sets the variable for its
 * child processes, and their descendants inherit the value.
 */
export const TRANSLATION_FILE_VARIABLE = 'INPUTFORMAT_L10N_BUNDLE';

let translationFile: string | undefined;

/** Returns the path of this thread's translation file, or undefined for English. */
export function getTranslationFile(): string | undefined {
  return translationFile;
}

export function loadTranslationFile(fsPath: string | undefined): void {
  if (!fsPath) return;
  config({ fsPath });
  translationFile = fsPath;
}

export function loadTranslationsFromEnvironment(): void {
  loadTranslationFile(process.env[TRANSLATION_FILE_VARIABLE]);
}
