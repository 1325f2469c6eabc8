// Runs tiers of tests on the existing build: node scripts/test.mjs TIER... [-- MOCHA_ARGUMENTS]
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import os from 'node:os';

const separatorIndex = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
const tiers = process.argv.slice(2, separatorIndex);
const mochaArguments = process.argv.slice(separatorIndex + 1);

const env = {
  ...process.env,
  // The tests start hundreds of short JVMs, which do not repay the optimizing compiler.
  JAVA_TOOL_OPTIONS: `-XX:TieredStopAtLevel=1 ${process.env.JAVA_TOOL_OPTIONS ?? ''}`.trim(),
};

function runMocha(...args) {
  const mocha = createRequire(import.meta.url).resolve('mocha/bin/mocha.js');
  const strictness = process.env.REQUIRE_ALL_TOOLS ? ['--forbid-pending', '--forbid-only'] : [];
  const { status } = spawnSync(
    process.execPath,
    [mocha, '--reporter', './test/support/reporter.ts', ...strictness, ...args, ...mochaArguments],
    { stdio: 'inherit', env },
  );
  if (status !== 0) process.exitCode = 1;
}

// These tiers install the .vsix in an editor.
if (tiers.includes('e2e') || tiers.includes('full')) await import('./package.mjs');

const parallelDirectories = tiers.filter((tier) => tier !== 'e2e').map((tier) => `test/${tier}`);
if (parallelDirectories.length > 0)
  runMocha('--parallel', '--jobs', String(os.availableParallelism()), ...parallelDirectories);
// Runs in one process, so that the e2e suites share one editor.
if (tiers.includes('e2e')) runMocha('test/e2e');
