// Chooses the location of a generated JUnit test, so that the project's build runs the test.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Job } from '../../../common/data/job';
import type { SplitPlan } from '../../../common/data/plan';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import { findBuildFile } from '../../../runtimes/jvm/builds/build';
import { generateJUnitTest, JUNIT_STUBS } from '../../codegen/junit-test';
import type { MinimalCase } from '../shrinking/shrink';
import { type RegressionTestDraft, findUnusedSuffix } from './draft';

const JUNIT_COORDINATES = 'junit:junit:4.13.2';

const isWithin = (directory: string, file: string): boolean =>
  !path.relative(directory, file).startsWith('..');

function getRunInstructions(
  buildFile: string | undefined,
  file: string,
  job: Job,
  className: string,
): string[] {
  if (!buildFile)
    return [
      t(
        "Compile the test with the reader, Hadoop's jars and {0}, and run: {1}",
        JUNIT_COORDINATES,
        `java org.junit.runner.JUnitCore ${className}`,
      ),
    ];
  const [projectDirectory, buildFileName] = [path.dirname(buildFile), path.basename(buildFile)];
  const [buildScript, isMaven] = [fs.readFileSync(buildFile, 'utf8'), buildFileName.endsWith('.xml')];
  const isOutsideSourceRoot = (source: string, directory: string): boolean =>
    !isWithin(path.join(projectDirectory, directory), source) && !/sourceDir|srcDir/i.test(buildScript);
  const gradleCommand = fs.existsSync(path.join(projectDirectory, 'gradlew')) ? './gradlew' : 'gradle';
  return [
    !/junit/i.test(buildScript) &&
      t('Add {0} to {1} as a test dependency.', JUNIT_COORDINATES, buildFileName),
    !isMaven &&
      !/(?:implementation|api)\W[^\n]*hadoop/i.test(buildScript) &&
      t('Add {0} to {1} as a test dependency.', 'Hadoop', buildFileName),
    job.format.endsWith('.java') &&
      isOutsideSourceRoot(job.format, 'src') &&
      t('The build does not compile {0}: move it into {1}.', path.basename(job.format), 'src/main/java'),
    isOutsideSourceRoot(file, 'src/test/java') &&
      t('The build does not compile {0}: move it into {1}.', path.basename(file), 'src/test/java'),
    t(
      'Run the test in {0} with: {1}',
      projectDirectory,
      isMaven ? `mvn test -Dtest=${className}` : `${gradleCommand} test --tests ${className}`,
    ),
  ].filter((line) => line !== false);
}

/**
 * Generates a JUnit test for `minimalCase`. If `outputDirectory` is undefined or is the project directory,
 * the test is saved in its package directory under src/test/java.
 */
export function createJUnitDraft(
  minimalCase: MinimalCase,
  job: Job,
  plan: SplitPlan,
  outputDirectory: string | undefined,
  fallbackDirectory: string,
): RegressionTestDraft {
  const builtinFormat = findBuiltinFormat(job.format);
  const javaClass = plan.javaClass ?? builtinFormat?.className ?? '';
  const formatClass = javaClass.replaceAll('$', '.');
  const packageName = builtinFormat ? '' : javaClass.replace(/\.?[^.]*$/, '');
  const searchDirectory =
    outputDirectory ?? (path.isAbsolute(job.format) ? path.dirname(job.format) : fallbackDirectory);
  const buildFile = findBuildFile(searchDirectory);
  const testSourceRoot = buildFile && path.join(path.dirname(buildFile), 'src/test/java');
  const usesTestSourceRoot =
    testSourceRoot &&
    (outputDirectory === undefined ||
      (isWithin(path.dirname(buildFile), outputDirectory) && isWithin(outputDirectory, testSourceRoot)));
  const directory = usesTestSourceRoot
    ? path.join(testSourceRoot, ...packageName.split('.'))
    : searchDirectory;
  const getTestName = (suffix: string): string => `${formatClass.replace(/.*\./, '')}Splits${suffix}Test`;
  const testName = getTestName(
    findUnusedSuffix((suffix) => path.join(directory, `${getTestName(suffix)}.java`)),
  );
  const file = path.join(directory, `${testName}.java`);
  const className = packageName ? `${packageName}.${testName}` : testName;
  const usesJupiter =
    buildFile !== undefined && /jupiter|useJUnitPlatform/i.test(fs.readFileSync(buildFile, 'utf8'));
  return {
    file,
    candidates: (builtinFormat ? [false] : [false, true]).map((reloadsClasses) => ({
      name: className,
      source: generateJUnitTest(minimalCase, job.conf, {
        packageName,
        testName,
        formatClass,
        api: plan.api,
        usesJupiter,
        reloadsClasses,
      }),
      stubs: JUNIT_STUBS,
    })),
    instructions: getRunInstructions(buildFile, file, job, className),
  };
}
