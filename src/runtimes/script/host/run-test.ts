import { toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import type { TestSources } from '../../contract/runtime';
import type { ModuleLoader } from './module-loader';

/** Runs an unsaved test, with a stub in place of its test runner. Returns the first failure, if any. */
export async function runTest(
  loader: ModuleLoader,
  { name, source }: TestSources,
): Promise<Failure | undefined> {
  const tests: (() => unknown)[] = [];
  const it = (_title: string, runTestBody: () => unknown): number => tests.push(runTestBody);
  const { targets } = loader.addModule(name, source);
  for (const runner of ['vitest', 'node:test'])
    targets.set(runner, { sharedModule: runner, exports: { it } });
  Object.assign(globalThis, { it });
  await loader.evaluateModuleAsync(name, new Map());
  try {
    for (const test of tests) await test();
    return undefined;
  } catch (error) {
    return toFailure(error);
  }
}
