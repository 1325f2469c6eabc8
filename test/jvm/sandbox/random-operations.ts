// Applies the same random file operations in the sandbox and, without the sandbox, to a copy of the directory
// tree.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { runCli } from '../../support/jobs';
import { createTempDirectory, ROOT } from '../../support/tools';
import { captureTree } from '../../support/tree-snapshot';

const FORMAT_PATH = path.join(ROOT, 'test/jvm/sandbox/RandomOperationsFormat.java');
const FIRST_SEED = Number(process.env.SANDBOX_FIRST_SEED ?? 1);
const STEP_COUNT = 80;

/** The initial files of each seed's tree. The paths use the names that RandomOperations.java selects from. */
export const INITIAL_FILES = ['a', 'b', 'd/a', 'd/b', 'd/d/a', 'e/b'];
const INITIAL_LINKS = { l: 'd', k: 'a', 'd/l': '../e', 'e/k': 'n' };

export const createSeeds = (defaultCount: number) =>
  Array.from({ length: Number(process.env.SANDBOX_SEEDS ?? defaultCount) }, (_, index) => FIRST_SEED + index);

/** Returns a working directory with one input file for each seed. */
export const createWorkingDirectory = (seeds: number[]) =>
  createTempDirectory(Object.fromEntries(seeds.map((seed) => [`seeds/${seed}`, 'x'])));

/**
 * Runs the random operations under `root`, and returns standard error and one output line per operation with
 * its result.
 */
export function runOperations(cwd: string, root: string, flags: string[], env: NodeJS.ProcessEnv = {}) {
  const propertyFlags = ['-D', `test.root=${root}`, '-D', `test.stepCount=${STEP_COUNT}`];
  const { status, stdout, stderr } = runCli(
    ['records', 'seeds', '--format', FORMAT_PATH, ...propertyFlags, ...flags],
    {
      cwd,
      env,
    },
  );
  assert.equal(status, 0, stderr);
  return { lines: stdout.trimEnd().split('\n'), stderr };
}

/**
 * Asserts that `sandboxedLines` equals `realLines`. Reports only the first difference for each seed, since
 * later differences are its consequences.
 */
export function assertSameResults(sandboxedLines: string[], realLines: string[], seeds: number[]) {
  const linesPerSeed = STEP_COUNT + 1;
  assert.equal(realLines.length, seeds.length * linesPerSeed);
  const differences = seeds
    .map(String)
    .sort()
    .flatMap((seed, seedIndex) => {
      const start = seedIndex * linesPerSeed;
      const stepIndex = realLines
        .slice(start, start + linesPerSeed)
        .findIndex((line, index) => line !== sandboxedLines[start + index]);
      return stepIndex < 0
        ? []
        : `seed ${seed}, step ${stepIndex}\n  real:      ${realLines[start + stepIndex]}\n  sandboxed: ${sandboxedLines[start + stepIndex]}`;
    });
  assert.equal(differences.length, 0, differences.join('\n'));
}

function createLocalTree(seeds: number[]) {
  const directory = createWorkingDirectory(seeds);
  for (const seed of seeds) {
    // If the link to ../e is moved up one level, it resolves outside `root`, but not into another seed's
    // tree.
    const root = path.join(directory, 'trees', String(seed), 'root');
    for (const name of INITIAL_FILES) {
      fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      fs.writeFileSync(path.join(root, name), `original ${name}`);
    }
    if (process.platform === 'win32') continue;
    for (const [name, target] of Object.entries(INITIAL_LINKS)) fs.symlinkSync(target, path.join(root, name));
  }
  return directory;
}

export function checkLocalOperations(seeds: number[], flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
  const [originalDirectory, copyDirectory] = [createLocalTree(seeds), createLocalTree(seeds)];
  const [originalBefore, copyBefore] = [captureTree(originalDirectory), captureTree(copyDirectory)];
  const sandboxedResult = runOperations(originalDirectory, 'trees', flags, env);
  const realResult = runOperations(copyDirectory, 'trees', [...flags, '--allow-writes'], env);
  assert.deepEqual(captureTree(originalDirectory), originalBefore);
  assert.notDeepEqual(captureTree(copyDirectory), copyBefore);
  assert.match(sandboxedResult.stderr, /^redirected: /m);
  assertSameResults(sandboxedResult.lines, realResult.lines, seeds);
}
