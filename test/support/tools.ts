import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';

export const ROOT = path.resolve(__dirname, '../..');
export const CLI = path.join(ROOT, 'dist/cli.js');
export const INPUTS = path.join(ROOT, 'test/fixtures/inputs');
export const EXAMPLES = path.join(ROOT, 'examples');
export const CACHE = path.join(ROOT, '.cache');

/**
 * Returns the path of the program `name`: from the environment variable `variable`, from .ci/run's cache, or
 * from PATH.
 */
export function findProgram(name: string, variable?: string) {
  const candidates = [variable && process.env[variable], path.join(CACHE, name, 'bin', name), name];
  return (
    candidates.map((candidate) => candidate && which.sync(candidate, { nothrow: true })).find(Boolean) ||
    undefined
  );
}

/**
 * Skips the suite and logs `requirement` if `isAvailable` is falsy. Throws instead if REQUIRE_ALL_TOOLS is
 * set, as it is in CI.
 */
export function skipUnlessAvailable(context: Mocha.Context, isAvailable: unknown, requirement: string) {
  if (isAvailable) return;
  if (process.env.REQUIRE_ALL_TOOLS) throw new Error(`This suite needs ${requirement}.`);
  console.log(`    Skipped: this suite needs ${requirement}.`);
  context.skip();
}

const tempDirectories: string[] = [];
process.once('exit', () =>
  tempDirectories.forEach((directory) => fs.rmSync(directory, { recursive: true, force: true })),
);

/**
 * Creates a directory that contains `files`, and returns its path. The directory is removed when the process
 * exits.
 */
export function createTempDirectory(files: Record<string, string | Uint8Array> = {}) {
  const directory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'preview-test-')));
  tempDirectories.push(directory);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), content);
  }
  return directory;
}

export function copyExamples() {
  const directory = path.join(createTempDirectory(), 'examples');
  fs.cpSync(EXAMPLES, directory, { recursive: true, filter: (file) => !/target$/.test(file) });
  return directory;
}

export async function waitUntil<T>(
  description: string,
  checkCondition: () => T | Promise<T>,
  timeoutMs = 60_000,
) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const result = await checkCondition();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${description}`);
}

export function findVsix() {
  const name = fs.readdirSync(ROOT).find((file) => file.endsWith('.vsix'));
  if (!name) throw new Error('Run `npm run package` first.');
  return path.join(ROOT, name);
}

/**
 * Defines a test that is omitted on Windows, because it needs a shell, a signal, a named pipe or a symbolic
 * link, which Wine lacks.
 */
export const itOnUnix = (title: string, test: Mocha.AsyncFunc | Mocha.Func) =>
  process.platform === 'win32' || it(title, test);

export function listFiles(directory: string, suffix: string) {
  return fs
    .readdirSync(directory)
    .filter((name) => name.endsWith(suffix))
    .map((name) => path.join(directory, name));
}
