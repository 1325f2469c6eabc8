import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { toFailure } from '../../src/common/errors';
import { TRANSLATION_FILE_VARIABLE } from '../../src/platform/language';
import { WorkerSupervisor } from '../../src/worker/supervisor';
import { createJobForPaths, RUNTIME_OPTIONS } from '../support/jobs';
import { collectTranslatedStrings } from '../support/strings';
import { createTempDirectory, ROOT } from '../support/tools';

const readBundle = (name: string): Record<string, string> =>
  JSON.parse(fs.readFileSync(path.join(ROOT, name), 'utf8'));
const getPlaceholders = (text: string) => [...new Set(text.match(/\{\d+\}|\(command:.*\)/g))].sort();

function assertTranslationComplete(
  englishBundle: Record<string, string>,
  translatedBundle: Record<string, string>,
) {
  assert.deepEqual(Object.keys(translatedBundle).sort(), Object.keys(englishBundle).sort());
  for (const [key, text] of Object.entries(translatedBundle)) {
    assert.deepEqual(getPlaceholders(text), getPlaceholders(englishBundle[key]), key);
    assert.match(text, /\p{Script=Han}/u, key);
  }
}

describe('Translations', () => {
  it('have an English string for every key in the manifest', () => {
    const usedKeys = fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8').match(/(?<="%)[\w.]+(?=%")/g);
    assert.deepEqual([...new Set(usedKeys)].sort(), Object.keys(readBundle('package.nls.json')).sort());
  });

  for (const language of ['zh-cn', 'zh-tw']) {
    it(`into ${language} have no missing or unused string`, () => {
      assertTranslationComplete(readBundle('package.nls.json'), readBundle(`package.nls.${language}.json`));
      assertTranslationComplete(
        Object.fromEntries(collectTranslatedStrings().map((text) => [text, text])),
        readBundle(`l10n/bundle.l10n.${language}.json`),
      );
    });
  }

  it('are applied in the worker process', async () => {
    const worker = new WorkerSupervisor(() => undefined, {
      [TRANSLATION_FILE_VARIABLE]: path.join(ROOT, 'l10n/bundle.l10n.zh-cn.json'),
    });
    const failure = await worker
      .call(
        'audit',
        { job: createJobForPaths(createTempDirectory(), ['absent']), runtimeOptions: RUNTIME_OPTIONS },
        false,
      )
      .catch(toFailure);
    worker.dispose();
    assert.equal((failure as Error).message, '输入路径不存在。');
  });
});
