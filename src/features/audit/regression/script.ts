// Chooses the location and module system of a TypeScript or JavaScript test, so that the project's test
// runner finds and runs the test.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Job } from '../../../common/data/job';
import { findFileInAncestors, toForwardSlashes } from '../../../platform/paths';
import { quoteShellArgument } from '../../codegen/copy-as';
import { generateScriptTest, type ScriptTestTarget } from '../../codegen/script-test';
import type { MinimalCase } from '../shrinking/shrink';
import { type RegressionTestDraft, findUnusedSuffix } from './draft';

const TEST_DIRECTORIES = ['test', 'tests', '__tests__', 'spec'];
const TEST_SUFFIX_PATTERN = /\.(?:test|spec)\.[cm]?[jt]s$/;

/** The supported test runners. `manifestPattern` detects a runner in package.json. */
const TEST_RUNNERS = [
  { manifestPattern: /"vitest"/, dependency: 'vitest', module: 'vitest', command: 'npx vitest run' },
  { manifestPattern: /"jest"/, dependency: 'jest', command: 'npx jest' },
  { manifestPattern: /"mocha"/, dependency: 'mocha', command: 'npx mocha' },
  { manifestPattern: /\b(?:node|tsx)\b[^"]* --test\b/, module: 'node:test', command: 'node --test' },
];

/** Returns the directory and file name suffix of the first existing test in `directories`. */
function findExistingTest(directories: string[]): { directory: string; testSuffix: string } | undefined {
  for (const directory of directories.filter((candidate) =>
    fs.statSync(candidate, { throwIfNoEntry: false })?.isDirectory(),
  )) {
    const testSuffix = fs
      .readdirSync(directory)
      .map((name) => TEST_SUFFIX_PATTERN.exec(name)?.[0])
      .find(Boolean);
    if (testSuffix) return { directory, testSuffix };
  }
  return undefined;
}

function detectModuleSystem(file: string, manifest: string): ScriptTestTarget['moduleSystem'] {
  const isModule =
    /\.m[jt]s$/.test(file) || (!/\.c[jt]s$/.test(file) && /"vitest"|"type":\s*"module"/.test(manifest));
  if (isModule) return 'es';
  if (file.endsWith('js')) return 'commonjs';
  return /"jest"|"ts-node"/.test(manifest) || file.endsWith('.cts') ? 'typed' : 'es';
}

export function createScriptDraft(
  minimalCase: MinimalCase,
  job: Job,
  outputDirectory: string | undefined,
  allowWrites?: boolean,
): RegressionTestDraft {
  const { format } = job;
  const { dir, name, ext } = path.parse(format);
  const manifestFile = findFileInAncestors(outputDirectory ?? dir, ['package.json']);
  const manifest = manifestFile ? fs.readFileSync(manifestFile, 'utf8') : '';
  const projectDirectory = manifestFile && path.dirname(manifestFile);
  const runner =
    TEST_RUNNERS.find(({ manifestPattern }) => manifestPattern.test(manifest)) ?? TEST_RUNNERS[2];
  const existingTest = projectDirectory
    ? findExistingTest([...TEST_DIRECTORIES.map((directory) => path.join(projectDirectory, directory)), dir])
    : undefined;
  const usesTestDirectory =
    projectDirectory && (outputDirectory === undefined || outputDirectory === projectDirectory);
  const testDirectory = usesTestDirectory
    ? (existingTest?.directory ?? path.join(projectDirectory, 'test'))
    : (outputDirectory ?? dir);
  // The test loads the reader by its path, so the test can be plain JavaScript, which every runner supports.
  const testSuffix = existingTest?.testSuffix ?? `.test${projectDirectory ? '.js' : ext}`;
  const getFilePath = (suffix: string): string =>
    path.join(testDirectory, `${name}.splits${suffix}${testSuffix}`);
  const file = getFilePath(findUnusedSuffix(getFilePath));
  const readerPath = toForwardSlashes(path.relative(testDirectory, format)).replace(/^(?!\.\.\/)/, './');
  const source = generateScriptTest(minimalCase, job, {
    readerPath,
    runnerModule: runner.module,
    moduleSystem: detectModuleSystem(file, manifest),
    allowWrites,
  });

  const needsLoader = file.endsWith('ts') && !existingTest;
  const missingPackages = ['inputformat-preview', runner.dependency, needsLoader && 'tsx'].filter(
    (packageName) => packageName && !manifest.includes(`"${packageName}"`),
  );
  const workingDirectory = projectDirectory ?? testDirectory;
  const command = `${runner.command}${needsLoader ? ' --import=tsx' : ''} ${quoteShellArgument(toForwardSlashes(path.relative(workingDirectory, file)), 'posix')}`;
  return {
    file,
    candidates: [{ name: file, source }],
    instructions: [
      ...(missingPackages.length > 0
        ? [t('The test requires these packages: {0}.', missingPackages.join(', '))]
        : []),
      t(
        'Run the test in {0} with: {1}',
        workingDirectory,
        existingTest && usesTestDirectory && /"test":/.test(manifest) ? 'npm test' : command,
      ),
    ],
  };
}
