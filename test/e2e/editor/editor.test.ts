// Runs the suite in run.ts inside VS Code. Uses code-server if it is installed, and the desktop application
// otherwise.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { format } from 'node:util';
import { downloadAndUnzipVSCode, runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { BROWSER_TOOLS, findBrowserTools, launchCodeServer } from '../../support/code-server';
import { prepareHadoop } from '../../support/hadoop';
import { copyExamples, createTempDirectory, waitUntil, ROOT, skipUnlessAvailable } from '../../support/tools';

const SUITE_BUNDLE_PATH = path.join(ROOT, 'build/editor-suite.js');
const IGNORED_LOG_PATTERN =
  /^(?:Resolv\w+ connection|Creating a socket|\[reconnection|\[Service Worker|\w+ (?:fetching )?additional builtin|%c)/;

async function runSuiteInCodeServer(workspace: string, env: NodeJS.ProcessEnv) {
  const { page, url, close } = await launchCodeServer({ workspace, env });
  try {
    let hasEnded = false;
    await page.exposeFunction('codeAutomationExit', () => {
      hasEnded = true;
    });
    await page.exposeFunction(
      'codeAutomationLog',
      (_level: string, args: unknown[]) =>
        IGNORED_LOG_PATTERN.test(String(args[0])) || console.log(format(...args)),
    );
    const toRemoteUri = (file: string) => `vscode-remote://${url.host}${encodeURI(file)}`;
    url.searchParams.set(
      'payload',
      JSON.stringify([
        ['extensionDevelopmentPath', toRemoteUri(ROOT)],
        ['extensionTestsPath', toRemoteUri(SUITE_BUNDLE_PATH)],
      ]),
    );
    await page.goto(url.href);
    await waitUntil('the suite to end', () => hasEnded, 540_000);
  } finally {
    await close();
  }
}

describe('Extension host suite', () => {
  it('passes in VS Code', async function () {
    this.timeout(1_200_000);
    const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
    const desktopExecutable =
      !findBrowserTools() && hasDisplay && (await downloadAndUnzipVSCode().catch(() => undefined));
    skipUnlessAvailable(
      this,
      findBrowserTools() || desktopExecutable,
      `a display and a download of VS Code, or ${BROWSER_TOOLS}`,
    );
    await build({
      entryPoints: [path.join(__dirname, 'run.ts')],
      outfile: SUITE_BUNDLE_PATH,
      bundle: true,
      platform: 'node',
      external: ['vscode', 'mocha'],
    });

    const workspace = copyExamples();
    const classpath = (await prepareHadoop().catch(() => undefined))?.jars ?? [];
    fs.mkdirSync(path.join(workspace, '.vscode'), { recursive: true });
    fs.writeFileSync(
      path.join(workspace, '.vscode/settings.json'),
      JSON.stringify({ 'inputformat.java.classpath': classpath }),
    );
    // The workbench reports success even when the extension host crashes, so the suite writes its results to
    // the file `SUITE_RESULT`.
    const env = {
      SUITE_RESULT: path.join(createTempDirectory(), 'result'),
      INPUTFORMAT_SCRATCH: createTempDirectory(),
    };
    if (desktopExecutable) {
      const launchArgs = [workspace, '--disable-workspace-trust', `--user-data-dir=${createTempDirectory()}`];
      await runTests({
        vscodeExecutablePath: desktopExecutable,
        extensionDevelopmentPath: ROOT,
        extensionTestsPath: SUITE_BUNDLE_PATH,
        extensionTestsEnv: env,
        launchArgs,
      });
    } else {
      await runSuiteInCodeServer(workspace, env);
    }
    const { passes, failures } = JSON.parse(fs.readFileSync(env.SUITE_RESULT, 'utf8'));
    assert.ok(passes > 0 && failures === 0, `${passes} editor tests passed and ${failures} failed`);
  });
});
