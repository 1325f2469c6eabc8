// Runs VS Code as code-server in headless Chromium, with a new profile. POSIX only.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { CACHE, createTempDirectory, findProgram, waitUntil } from './tools';

export const BROWSER_TOOLS =
  'code-server (conda-forge) and Chromium, on PATH or named by CODE_SERVER and CHROMIUM';

export const BASE_EDITOR_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'chat.disableAIFeatures': true,
  'security.workspace.trust.startupPrompt': 'never',
  'security.workspace.trust.banner': 'never',
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'remote.autoForwardPorts': false,
  'files.autoSave': 'off',
  'editor.minimap.enabled': false,
};

const CHROMIUM_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export function findBrowserTools() {
  const [codeServer, browser] = [
    findProgram('code-server', 'CODE_SERVER'),
    findProgram('chromium', 'CHROMIUM'),
  ];
  return codeServer && browser && process.platform !== 'win32' ? { codeServer, browser } : undefined;
}

export function launchChromium() {
  return chromium.launch({ executablePath: findBrowserTools()!.browser, args: CHROMIUM_FLAGS });
}

export interface EditorLaunchOptions {
  workspace: string;
  vsix?: string;
  trusted?: boolean;
  settings?: object;
  env?: NodeJS.ProcessEnv;
  viewport?: { width: number; height: number };
}

interface CodeServerInstance {
  address: string;
  /** The directory that contains the server's user data and extensions. */
  home: string;
  stop(): void;
}

let installation: { vsix: string; directory: string } | undefined;
let sharedServer: Promise<CodeServerInstance> | undefined;
let sharedBrowser: ReturnType<typeof launchChromium> | undefined;

async function startServer({
  vsix,
  trusted = true,
  env: extraEnv,
}: EditorLaunchOptions): Promise<CodeServerInstance> {
  const { codeServer } = findBrowserTools()!;
  const home = createTempDirectory({ 'data/User/settings.json': '{}', 'config.yaml': 'auth: none\n' });
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    // The code-server launcher takes Node from PATH, and the bundled Node is in the launcher's directory.
    PATH: path.dirname(fs.realpathSync(codeServer)) + path.delimiter + process.env.PATH,
    XDG_DATA_HOME: home,
    XDG_RUNTIME_DIR: home,
    EXTENSIONS_GALLERY: '{}',
    INPUTFORMAT_CACHE: path.join(CACHE, 'inputformat'),
    ...extraEnv,
  };
  // These variables would change the listen address, or forward the command to a running editor.
  for (const name of ['PORT', 'CODE_SERVER_HOST', 'VSCODE_IPC_HOOK_CLI']) delete env[name];
  const isInstalled = vsix !== undefined && installation?.vsix === vsix;
  const extensionsDirectory = isInstalled ? installation!.directory : `${home}/extensions`;
  const args = [
    `--config=${home}/config.yaml`,
    `--user-data-dir=${home}/data`,
    `--extensions-dir=${extensionsDirectory}`,
    '--disable-telemetry',
    '--disable-update-check',
  ];
  if (vsix && !isInstalled) {
    // The launcher splits arguments at spaces, which the checkout's path may have.
    fs.copyFileSync(vsix, `${home}/extension.vsix`);
    execFileSync(codeServer, [...args, `--install-extension=${home}/extension.vsix`], { env });
    installation = { vsix, directory: extensionsDirectory };
  }

  const server = spawn(
    codeServer,
    [
      ...args,
      '--bind-addr=127.0.0.1:0',
      '--disable-proxy',
      ...(trusted ? ['--disable-workspace-trust'] : []),
    ],
    { env, detached: true },
  );
  const stopServer = () => {
    process.off('exit', stopServer);
    if (server.exitCode === null) process.kill(-server.pid!, 'SIGKILL');
  };
  process.on('exit', stopServer);
  let log = '';
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (chunk) => {
      log += chunk;
    });
  const address = await waitUntil('code-server to listen', () => {
    if (server.exitCode !== null) throw new Error(`code-server exited:\n${log}`);
    return /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(log)?.[1];
  });
  return { address, home, stop: stopServer };
}

/**
 * Prepares a window on `workspace`, with empty storage and only `settings` and the base settings. Windows
 * share one server and one browser, and only one window may be open on that server at a time. A window that
 * sets `env` or has an untrusted workspace gets a dedicated server.
 */
export async function launchCodeServer(options: EditorLaunchOptions) {
  const { workspace, vsix, trusted = true, settings, env, viewport = { width: 1400, height: 900 } } = options;
  const isShared = vsix !== undefined && trusted && env === undefined;
  if (isShared) sharedServer ??= startServer(options);
  sharedBrowser ??= launchChromium();
  const [{ address, home, stop }, browser] = await Promise.all([
    isShared ? sharedServer! : startServer(options),
    sharedBrowser,
  ]);
  fs.writeFileSync(
    `${home}/data/User/settings.json`,
    JSON.stringify({ ...BASE_EDITOR_SETTINGS, ...settings }),
  );
  const context = await browser.newContext({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
  const page = await context.newPage();
  page.setDefaultTimeout(30_000);
  const url = new URL(address);
  url.searchParams.set('folder', workspace);
  const closeWindow = async () => {
    if (!isShared) return context.close().finally(stop);
    // Navigating away ends the page's extension host, which would otherwise wait for a reconnection.
    page.on('dialog', (dialog) => void dialog.accept());
    await page.goto('about:blank').finally(() => context.close());
  };
  return { page, url, home, close: closeWindow };
}

/** Stops the shared server and browser. The process cannot exit until this function is called. */
export async function stopSharedEditor() {
  const [server, browser] = [sharedServer, sharedBrowser];
  [sharedServer, sharedBrowser] = [undefined, undefined];
  await (await browser)?.close();
  (await server)?.stop();
}

// `after` is defined only under mocha. A top-level hook runs after the last suite.
globalThis.after?.(stopSharedEditor);
