import path from 'node:path';
import type { RuntimeOptions } from '../../src/common/data/job';
import { requireHadoop } from './hadoop';
import { ROOT } from './tools';

export interface ReaderLanguage {
  name: string;
  getReaderPath(name: string): string;
  /** Populated by a `before` hook, before the suite's tests run. */
  runtimeOptions: Partial<RuntimeOptions>;
}

/** Defines the same suite for readers in TypeScript and in Java. */
export function describeForEachLanguage(title: string, defineTests: (language: ReaderLanguage) => void) {
  for (const [name, suffix] of [
    ['TypeScript', 'ts'],
    ['Java', 'java'],
  ]) {
    describe(`${title}, in ${name}`, () => {
      const language: ReaderLanguage = {
        name,
        getReaderPath: (reader) => path.join(ROOT, `test/support/readers/${reader}.${suffix}`),
        runtimeOptions: {},
      };
      if (suffix === 'java') {
        before(async function () {
          language.runtimeOptions.classpath = (await requireHadoop(this)).jars;
        });
      }
      defineTests(language);
    });
  }
}
