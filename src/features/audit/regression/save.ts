import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError, toFailure } from '../../../common/errors';
import { INPUT_DIR } from '../../../engine/conf/keys';
import { omitSecrets } from '../../../engine/conf/secrets';
import type { PlannedJob, Runtime, TestSources } from '../../../runtimes/contract/runtime';
import { createRuntime, getRuntimeKind } from '../../../runtimes/create-runtime';
import { formatOmittedSecretsComment, formatOmittedSecretsNotice } from '../../codegen/omitted-secrets';
import type { MinimalCase } from '../shrinking/shrink';
import { createJUnitDraft } from './junit';
import { createScriptDraft } from './script';

export interface SavedTest {
  path: string;
  /** Messages that state whether the test was run, its missing dependencies and the command that runs it. */
  advice: string[];
}

/**
 * Returns the first of `candidates` that fails in the same way as the counterexample. Throws if each one
 * passes or fails for an unrelated reason.
 */
async function findFirstFailingTest(
  plannedJob: PlannedJob,
  candidates: TestSources[],
  { counterexample }: MinimalCase,
): Promise<TestSources> {
  let lastErrorMessage = '';
  for (const candidate of candidates) {
    const failure = await plannedJob.runTest!(candidate);
    const isSameFailureKind =
      counterexample.failure && (failure?.kind !== 'stopped' || counterexample.failure.kind === 'stopped');
    if (failure && (isSameFailureKind || failure.message.includes('AssertionError'))) return candidate;
    lastErrorMessage = failure?.message ?? '';
  }
  throw new InputError(
    `${t('The generated test does not reproduce the audit failure, so it was not saved.')} ${lastErrorMessage}`.trim(),
    {
      remedy: t('Write the test manually from the minimal input and its configuration.'),
    },
  );
}

/**
 * Plans the job on a JVM, so that its JUnit test can run. Returns the error message if planning fails, for
 * example because no JVM is installed, which a built-in format does not require.
 */
async function planOnJvm({ job, runtimeOptions }: PlannedJob): Promise<PlannedJob | string> {
  const jvmJob = { ...job, jvm: true };
  let runtime: Runtime | undefined;
  try {
    runtime = await createRuntime(jvmJob, runtimeOptions);
    return await runtime.planJob(jvmJob);
  } catch (error) {
    runtime?.dispose();
    return toFailure(error).message;
  }
}

/**
 * Generates and runs a regression test for `minimalCase`, and saves it under an unused file name. Without
 * `outputDirectory`, the test is saved in the project's test directory, or else in the reader's directory.
 */
export async function saveRegressionTest(
  minimalCase: MinimalCase,
  auditedJob: PlannedJob,
  outputDirectory: string | undefined,
  fallbackDirectory: string,
): Promise<SavedTest> {
  const { [INPUT_DIR]: _input, ...confWithSecrets } = auditedJob.job.conf;
  const { conf, omittedKeys } = omitSecrets(confWithSecrets);
  const job = { ...auditedJob.job, conf };
  const absoluteDirectory = outputDirectory === undefined ? undefined : path.resolve(outputDirectory);
  const { file, candidates, instructions } =
    getRuntimeKind(job) === 'script'
      ? createScriptDraft(minimalCase, job, absoluteDirectory, auditedJob.runtimeOptions.allowWrites)
      : createJUnitDraft(minimalCase, job, auditedJob.plan, absoluteDirectory, fallbackDirectory);
  const runner = auditedJob.runTest ? auditedJob : await planOnJvm(auditedJob);
  try {
    const { source } =
      typeof runner === 'string'
        ? candidates[0]
        : await findFirstFailingTest(runner, candidates, minimalCase);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, formatOmittedSecretsComment(omittedKeys, '//') + source, { flag: 'wx' });
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(t('The test file cannot be written: {0}', (error as Error).message), {
      remedy: t('Choose another output directory, or free disk space.'),
    });
  } finally {
    if (typeof runner !== 'string' && runner !== auditedJob) runner.runtime.dispose();
  }
  const runStatus =
    typeof runner === 'string'
      ? t('The test was not run: {0}', runner)
      : t('The test was run and reproduces the failure.');
  return {
    path: file,
    advice: [
      runStatus,
      ...(omittedKeys.length > 0 ? [formatOmittedSecretsNotice(omittedKeys)] : []),
      ...instructions,
    ],
  };
}
