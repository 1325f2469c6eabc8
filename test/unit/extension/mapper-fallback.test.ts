import assert from 'node:assert/strict';
import path from 'node:path';
import { MapperFallback } from '../../../src/extension/panel/settings/mapper-fallback';
import { PreviewSession } from '../../../src/worker/session';
import { createJobForContent, RUNTIME_OPTIONS } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

describe('MapperFallback in an untrusted workspace', () => {
  const directory = createTempDirectory({ 'Present.java': '' });
  const [presentFile, missingFile] = ['Present.java', 'Missing.java'].map((name) =>
    path.join(directory, name),
  );
  const { paths, format } = createJobForContent('a\nb\n');
  let session: PreviewSession;
  let fallback: MapperFallback;
  let attemptedMappers: (string | undefined)[];

  const loadMapper = (mapper: string, inputPaths = paths) =>
    fallback.loadSettings({ format, conf: {}, mapper }, async (settings) => {
      const openResult = await session.open({
        job: { ...settings, paths: inputPaths },
        runtimeOptions: { ...RUNTIME_OPTIONS, allowCode: false },
        generation: attemptedMappers.push(settings.mapper),
        reload: false,
      });
      return openResult.summary ? { preview: openResult } : openResult;
    });

  beforeEach(() => {
    session = new PreviewSession({}, () => undefined);
    fallback = new MapperFallback();
    attemptedMappers = [];
  });
  afterEach(() => session.close());

  for (const [name, mapper, reason] of [
    ['source file', presentFile, /untrusted workspace/],
    ['class', 'com.example.WordMapper', /untrusted workspace/],
    ['source file that is missing', missingFile, /does not exist/],
  ] as const)
    it(`shows the records if a saved Mapper's ${name} cannot be loaded`, async () => {
      assert.equal((await loadMapper(mapper)).preview.summary.page.rows.length, 2);
      assert.match(fallback.getFailure(mapper)!.message, reason);
    });

  it('tries the Mapper again only after clearFailure', async () => {
    await loadMapper(presentFile);
    await loadMapper(presentFile);
    fallback.clearFailure();
    await loadMapper(presentFile);
    assert.deepEqual(attemptedMappers, [presentFile, undefined, undefined, presentFile, undefined]);
  });

  it('fails for a Mapper that the user chose, unless its file is missing', async () => {
    fallback.requiredMapper = presentFile;
    assert.equal((await loadMapper(presentFile)).failure.action, 'trust');
    fallback.requiredMapper = missingFile;
    assert.equal((await loadMapper(missingFile)).preview.summary.splitCount, 1);
  });

  it("reports the input's own failure if the job also fails without the Mapper", async () => {
    const { failure } = await loadMapper(presentFile, [`${paths[0]}.missing`]);
    assert.match(failure.message, /input path does not exist/);
    assert.equal(fallback.getFailure(presentFile), undefined);
  });
});
