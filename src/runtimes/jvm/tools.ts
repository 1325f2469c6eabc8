import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { getCacheRoot } from '../../platform/cache-root';
import { startProcess } from '../../platform/process';

export interface ToolResult {
  ok: boolean;
  stdout: string;
  /** The combined standard output and standard error, without color codes. */
  log: string;
}

export async function runTool(
  command: string,
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<ToolResult> {
  const { child } = startProcess(command, args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let [stdout, stderr] = ['', ''];
  child.stdout!.setEncoding('utf8').on('data', (text: string) => {
    stdout += text;
  });
  child.stderr!.setEncoding('utf8').on('data', (text: string) => {
    stderr += text;
  });
  let exitCode: unknown;
  try {
    [exitCode] = (await once(child, 'close')) as unknown[];
  } catch (error) {
    stderr = (error as Error).message;
  }
  return {
    ok: exitCode === 0,
    stdout,
    log: stripVTControlCharacters(`${stdout}\n${stderr}`).replaceAll('\r', '').trim(),
  };
}

export function getCachePath(name: string, ...keys: (string | Uint8Array)[]): string {
  const root = getCacheRoot();
  fs.mkdirSync(root, { recursive: true });
  const hash = keys
    .reduce((hasher, key) => hasher.update(key).update('\0'), createHash('sha256'))
    .digest('hex');
  return path.join(root, keys.length > 0 ? `${name}-${hash.slice(0, 16)}` : name);
}

/** Writes through a temporary file and a rename, since another process may be reading or writing `file`. */
export function writeFileAtomically(file: string, content: string | Uint8Array): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, content);
  fs.renameSync(`${file}.${process.pid}`, file);
}

export const getModificationTime = (file: string): number =>
  fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/**
 * Returns the sorted paths of the entries in `directory`, including all descendants if `recursive` is true.
 * Returns an empty array if the directory does not exist.
 */
export function listPaths(directory: string, recursive = false): string[] {
  if (!fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs
    .readdirSync(directory, { recursive, encoding: 'utf8' })
    .sort()
    .map((name) => path.join(directory, name));
}
