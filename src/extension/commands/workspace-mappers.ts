import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Conf } from '../../common/data/job';
import { getSimpleName } from '../../common/formatting/paths';
import type { PanelSettings } from '../../common/protocol/messages';
import { getConfiguredMapper } from '../../engine/registry/configured-format';
import { type DeclaredMapper, findMappers } from './java-declarations';
import { searchWorkspaceSources, promptForJavaClass } from './workspace-sources';

/** An undefined `mapper` means that the user selected no Mapper. */
export interface MapperChoice extends Pick<PanelSettings, 'mapper' | 'project'> {
  usesMapredApi?: boolean;
}

/**
 * A top-level class with the same name as `file` is identified by the path `file`. Any other class is
 * identified by its name, and resolved in the project of `file`.
 */
export function createMapperChoice(
  file: string,
  { className, isNested, usesMapredApi }: DeclaredMapper,
): MapperChoice {
  return !isNested && getSimpleName(className) === path.basename(file, '.java')
    ? { mapper: file, usesMapredApi }
    : { mapper: className, project: file, usesMapredApi };
}

/** Prompts for a Mapper. The items include the class that `conf` specifies, for example from a job XML. */
export async function pickMapper(conf: Conf): Promise<MapperChoice | undefined> {
  type MapperPickItem = vscode.QuickPickItem & { choice?: MapperChoice };
  const configuredMappers = [getConfiguredMapper(conf) ?? []].flat();
  const mapperSearch = searchWorkspaceSources(
    { names: '[Mm]ap,Job,Driver', suffixes: 'java' },
    (file, source) => findMappers(source).map((declaration) => ({ file, declaration })),
  );
  const items = mapperSearch.then((workspaceMappers): MapperPickItem[] => [
    ...configuredMappers
      .filter((name) => !workspaceMappers.some(({ declaration }) => declaration.className === name))
      .map((mapper) => ({
        label: getSimpleName(mapper),
        description: t('Set in the job configuration'),
        choice: { mapper },
      })),
    ...workspaceMappers.map(({ file, declaration }) => ({
      label: getSimpleName(declaration.className) + (declaration.usesMapredApi ? ' (mapred)' : ''),
      description: vscode.workspace.asRelativePath(file),
      detail: configuredMappers.includes(declaration.className)
        ? t('Set in the job configuration')
        : undefined,
      choice: createMapperChoice(file, declaration),
    })),
    { label: t('Another class or file…'), alwaysShow: true },
    { label: t('No Mapper'), description: t('Show only the records'), choice: {} },
  ]);
  const selectedItem = await vscode.window.showQuickPick(items, {
    placeHolder: t('Choose a Mapper'),
    matchOnDescription: true,
  });
  if (!selectedItem || selectedItem.choice) return selectedItem?.choice;
  const mapper = await promptForJavaClass();
  return mapper === undefined ? undefined : { mapper };
}
