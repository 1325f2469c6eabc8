import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { CLI, createTempDirectory } from '../support/tools';

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

export const computeMedian = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const formatMs = (value: number) => `${Math.round(value).toLocaleString('en')} ms`;
export const printRow = (...cells: (string | number)[]) => console.log(`| ${cells.join(' | ')} |`);

export function printTableHeader(title: string, ...headers: string[]) {
  console.log(`\n## ${title}\n`);
  printRow(...headers);
  printRow(...headers.map(() => '---'));
}

/**
 * Measures the wall time of a process in milliseconds. Its standard output is discarded unless
 * `captureOutput` is set.
 */
export function measureProcess(
  command: string,
  args: string[],
  captureOutput = false,
  env: NodeJS.ProcessEnv = {},
) {
  const sink = fs.openSync(os.devNull, 'w');
  const startMs = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, {
    stdio: ['ignore', captureOutput ? 'pipe' : sink, 'pipe'],
    encoding: 'utf8',
    // Otherwise Node would parse the extra certificates at every start.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
    maxBuffer: 2 ** 28,
  });
  const time = performance.now() - startMs;
  fs.closeSync(sink);
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr}`);
  return { time, stdout, stderr };
}

const REPORT_MEMORY = `${createTempDirectory({ 'memory.cjs': "process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS));" })}/memory.cjs`;

/** Measures a Node process, and also returns its peak resident memory in MB. */
export function measureNode(args: string[], captureOutput = false, env: NodeJS.ProcessEnv = {}) {
  const result = measureProcess(process.execPath, ['--require', REPORT_MEMORY, ...args], captureOutput, env);
  return {
    ...result,
    memory: Math.round(Number([...result.stderr.matchAll(/^peak (\d+)/gm)].at(-1)![1]) / 1024),
  };
}

export function measureCli(args: string[], rounds = ROUNDS) {
  const runs = Array.from({ length: rounds }, () => measureNode([CLI, ...args]));
  return {
    time: computeMedian(runs.map(({ time }) => time)),
    memory: Math.max(...runs.map(({ memory }) => memory)),
  };
}
