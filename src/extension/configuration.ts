// The extension's VS Code settings.
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Conf, RuntimeOptions } from '../common/data/job';
import { unescapeText } from '../common/formatting/escapes';
import { parseCount, parseSize } from '../common/formatting/sizes';
import type { PanelSettings } from '../common/protocol/messages';
import * as keys from '../engine/conf/keys';
import { splitClasspath } from '../platform/paths';
import { DEFAULT_TIMEOUT_SECONDS } from '../runtimes/create-runtime';
import { getStoreProviders } from '../storage/registry';

const DEFAULT_CONF_SETTINGS: [setting: string, key: string, parse: (text: string) => string | undefined][] = [
  ['separator', keys.KEY_VALUE_SEPARATOR, unescapeText],
  ['delimiter', keys.RECORD_DELIMITER, unescapeText],
  ['linesPerMap', keys.LINES_PER_MAP, parseCount],
  ['minSplitSize', keys.SPLIT_MINSIZE, parseSize],
  ['maxSplitSize', keys.SPLIT_MAXSIZE, parseSize],
  ['blockSize', keys.BLOCK_SIZE, parseSize],
];

export function getExtensionSettings(scope?: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('inputformat', scope);
}

function getExtraProperties(scope: vscode.Uri | undefined): [string, string][] {
  const conf =
    getExtensionSettings(scope).get<Record<string, string | number | boolean>>('defaults.conf') ?? {};
  return Object.entries(conf).map(([key, value]) => [key, String(value)]);
}

/**
 * Returns the job configuration for a new preview. A value that cannot be parsed is passed through unchanged,
 * so that its field displays the error.
 */
export function getDefaultConf(scope: vscode.Uri | undefined): Conf {
  const settings = getExtensionSettings(scope);
  const optionEntries = DEFAULT_CONF_SETTINGS.flatMap(([name, key, parse]): [string, string][] => {
    const text = String(settings.get<string | number | null>(`defaults.${name}`) ?? '');
    return text === '' ? [] : [[key, parse(text) ?? text]];
  });
  return keys.withCurrentKeys([...getExtraProperties(scope), ...optionEntries]);
}

const getStoreSetting = (name: string): string | undefined => getExtensionSettings().get<string>(name);

/**
 * Returns the properties that the VS Code store settings add to `conf`. These properties are not saved, so a
 * settings change applies to every preview.
 */
export function getStoreDefaults(paths: string[], conf: Conf): Conf {
  const defaults = getStoreProviders(paths).map((provider) =>
    provider.getDefaultConf?.(conf, getStoreSetting),
  );
  return Object.assign({}, ...defaults) as Conf;
}

/** Reads only restricted settings, so the result contains no value from an untrusted workspace. */
function getUserS3Conf(): Conf {
  const conf = keys.withCurrentKeys(getExtraProperties(undefined));
  return { ...getStoreDefaults(['s3://'], {}), ...conf, ...getStoreDefaults(['s3://'], conf) };
}

export function getDefaultSettings(scope: vscode.Uri | undefined): Pick<PanelSettings, 'conf' | 'charset'> {
  return {
    conf: getDefaultConf(scope),
    charset: getExtensionSettings(scope).get<string>('charset') || undefined,
  };
}

/** VS Code ignores the workspace values of restricted settings while the workspace is untrusted. */
export function createRuntimeOptions(scope: vscode.Uri | undefined): RuntimeOptions {
  const settings = getExtensionSettings(scope);
  const workspaceFolderUri = (
    (scope && vscode.workspace.getWorkspaceFolder(scope)) ??
    vscode.workspace.workspaceFolders?.[0]
  )?.uri;
  const root = workspaceFolderUri?.scheme === 'file' ? workspaceFolderUri.fsPath : undefined;
  const expandVariables = (text: string): string =>
    text
      .trim()
      .replace(/^~(?=[\\/]|$)/, os.homedir())
      .replaceAll('${workspaceFolder}', root ?? '.');
  const resolvePath = (entry: string): string => path.resolve(root ?? os.homedir(), expandVariables(entry));
  const getListSetting = (name: string): string[] => [settings.get<string | string[]>(name) ?? []].flat();
  const javaHome = settings.get<string>('java.home');
  const timeoutSeconds = Number(settings.get('reader.timeout'));
  const sandboxLimit = parseSize(String(settings.get<string | number>('sandbox.sizeLimit') ?? ''));
  return {
    allowCode: vscode.workspace.isTrusted,
    timeoutSeconds: timeoutSeconds > 0 ? timeoutSeconds : DEFAULT_TIMEOUT_SECONDS,
    sandboxLimitBytes:
      sandboxLimit === undefined ? undefined : Math.min(Number(sandboxLimit), Number.MAX_SAFE_INTEGER),
    javaHome: javaHome ? resolvePath(javaHome) : undefined,
    jvmOptions: getListSetting('java.options')
      .flatMap((options) => expandVariables(options).split(/\s+(?=-)/))
      .filter(Boolean),
    classpath: getListSetting('java.classpath').flatMap((list) =>
      splitClasspath(list, { delimiter: path.delimiter, resolve: resolvePath }),
    ),
    verbose: true,
    projectDir: root,
    webhdfs: { user: settings.get<string>('webhdfs.user') || process.env.HADOOP_USER_NAME },
    s3: vscode.workspace.isTrusted ? undefined : { trustedConf: getUserS3Conf() },
  };
}
