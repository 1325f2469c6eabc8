// Opens an editor with the extension on the examples, or else shows a preview in the terminal.
import fs from 'node:fs';
import path from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { spawnSync } from 'cross-spawn';
import which from 'which';

const EXAMPLES = path.resolve('examples');
const PROFILE = path.resolve('.cache/profile');

const findProgram = (...names) =>
  names.map((name) => name && which.sync(name, { nothrow: true })).find(Boolean);
const runProgram = (program, args, env) => spawnSync(program, args, { stdio: 'inherit', env }).status === 0;

async function openDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return false;
  const args = [`--extensionDevelopmentPath=${process.cwd()}`, EXAMPLES];
  const installedEditor = findProgram('code', 'code-insiders', 'codium');
  if (installedEditor) return runProgram(installedEditor, args);
  const downloadedEditor = await downloadAndUnzipVSCode().catch(() => undefined);
  return (
    downloadedEditor !== undefined && runProgram(downloadedEditor, [...args, `--user-data-dir=${PROFILE}`])
  );
}

/** code-server runs until it is interrupted, so it is started only if standard output is a terminal. */
async function openCodeServer() {
  const server =
    process.stdout.isTTY &&
    findProgram(process.env.CODE_SERVER, '.cache/code-server/bin/code-server', 'code-server');
  if (!server) return false;
  await import('./package.mjs');
  const vsix = fs.readdirSync('.').find((name) => name.endsWith('.vsix'));
  // The code-server launcher takes Node from PATH, so its bundled Node must come first.
  const env = {
    ...process.env,
    PATH: path.dirname(fs.realpathSync(server)) + path.delimiter + process.env.PATH,
  };
  const profile = [
    '--config=.cache/profile/config.yaml',
    '--user-data-dir=.cache/profile',
    '--extensions-dir=.cache/profile/extensions',
  ];
  if (!runProgram(server, [...profile, `--install-extension=./${vsix}`, '--force'], env)) return false;
  console.log(
    `\nOpen the address below. The password is in ${path.join(PROFILE, 'config.yaml')}. Ctrl+C stops the editor.\n`,
  );
  runProgram(server, [...profile, '--disable-telemetry', '--disable-update-check', 'examples'], env);
  return true;
}

function printPreview() {
  for (const command of ['count', 'records']) {
    const args = [
      command,
      'examples/data/phones.tsv',
      '-D',
      'mapreduce.input.fileinputformat.split.maxsize=128',
    ];
    console.log(`\n$ node dist/cli.js ${args.join(' ')}`);
    if (!runProgram(process.execPath, ['dist/cli.js', ...args])) process.exit(1);
  }
  console.log(`
No editor could be opened, so that was the command line. For the panel, do one of these and run \`npm start\` in a terminal:
  - on a desktop, install VS Code and put \`code\` on PATH
  - with no display, install code-server: micromamba create -p .cache/code-server -c conda-forge code-server`);
}

if (!(await openDesktop()) && !(await openCodeServer())) printPreview();
