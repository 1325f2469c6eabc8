import fs from 'node:fs';
import type { TestSources } from '../../../runtimes/contract/runtime';

/** A generated regression test that is ready to be run and saved. */
export interface RegressionTestDraft {
  file: string;
  /**
   * Alternative versions of the test, simplest first. The first version that reproduces the failure is saved.
   */
  candidates: TestSources[];
  /** Messages that list the test's missing dependencies and the command that runs it. */
  instructions: string[];
}

/**
 * Returns the first of the suffixes '', '2', '3' and so on for which `getFilePath` returns a path that does
 * not exist.
 */
export function findUnusedSuffix(getFilePath: (suffix: string) => string): string {
  for (let attempt = 1; ; attempt++) {
    const suffix = attempt > 1 ? String(attempt) : '';
    if (!fs.existsSync(getFilePath(suffix))) return suffix;
  }
}
