import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { findDriverEntryPoints, findMappers } from './java-declarations';
import { createMapperChoice } from './workspace-mappers';
import { MAX_SOURCE_BYTES } from './workspace-sources';

export const jobLensProvider: vscode.CodeLensProvider = {
  provideCodeLenses(document) {
    const source = document.getText();
    if (source.length > MAX_SOURCE_BYTES) return [];
    const createLens = (
      offset: number,
      title: string,
      commandName: string,
      ...commandArgs: unknown[]
    ): vscode.CodeLens =>
      new vscode.CodeLens(document.lineAt(document.positionAt(offset)).range, {
        title,
        command: `inputformat.${commandName}`,
        arguments: [document.uri, ...commandArgs],
      });
    return [
      ...findDriverEntryPoints(source).map((offset) =>
        createLens(offset, t('Preview this job'), 'previewJob'),
      ),
      ...findMappers(source).map((mapper) =>
        createLens(
          mapper.offset,
          t('Preview this Mapper…'),
          'previewMapper',
          createMapperChoice(document.fileName, mapper),
        ),
      ),
    ];
  },
};
