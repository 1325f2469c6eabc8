import assert from 'node:assert/strict';
import path from 'node:path';
import { ALL_RECORDS } from '../../src/common/data/batch';
import type { RuntimeOptions } from '../../src/common/data/job';
import { INPUT_DIR_RECURSIVE, SPLIT_MAXSIZE } from '../../src/engine/conf/keys';
import { countSplit, SplitReader } from '../../src/features/scan/split-reader';
import type { Runtime } from '../../src/runtimes/contract/runtime';
import { createRuntime } from '../../src/runtimes/create-runtime';
import { createJobForContent, createJobForPaths, RUNTIME_OPTIONS } from './jobs';
import { createTempDirectory } from './tools';

const LINES = 'one\ntwo\nsix\nten\n';

/** Defines the contract tests for every runtime's planned jobs. `format` must return one record per line. */
export function definePlannedJobTests(format: string, runtimeOptions: Partial<RuntimeOptions> = {}) {
  let runtime: Runtime;
  const createJob = (conf = {}) => createJobForContent(LINES, format, conf);
  before(async () => {
    runtime = await createRuntime(createJob(), { ...RUNTIME_OPTIONS, ...runtimeOptions });
  });
  after(() => runtime?.dispose());

  it('keeps its splits and its open reader while another job is planned, read and disposed', async () => {
    using firstJob = await runtime.planJob(createJob({ [SPLIT_MAXSIZE]: 9 }));
    const reader = await SplitReader.open(firstJob, 0);
    await reader.skipToRecord(1);
    const secondJob = await runtime.planJob(createJobForContent('other\n', format));
    assert.equal((await countSplit(secondJob, 0)).recordCount, 1);
    secondJob.dispose();
    await reader.skipToRecord(ALL_RECORDS);
    assert.deepEqual([reader.recordIndex, reader.failure], [3, undefined]);
    assert.deepEqual(
      (await firstJob.getSplits(0, 9)).map(({ parts }) => parts[0].start),
      [0, 9],
    );
    assert.equal((await firstJob.computeDigests({ selections: [{}] }))[0].count, 4);
  });

  it('rejects every call once its signal is aborted, and leaves the runtime usable', async () => {
    const controller = new AbortController();
    const plannedJob = await runtime.planJob(createJob(), { signal: controller.signal });
    const cursor = await plannedJob.openReader(0);
    controller.abort();
    for (const callMethod of [
      () => cursor.read({ mode: 'skip', limit: 1 }),
      () => plannedJob.getSplits(0, 1),
      () => plannedJob.openReader(0),
      () => plannedJob.computeDigests({ selections: [{}] }),
      () => plannedJob.inputFiles.readBytes(plannedJob.plan.files[0].path, 0, 1),
      () => runtime.planJob(createJob(), { signal: controller.signal }),
    ])
      await assert.rejects(callMethod(), { name: 'AbortError' });
    assert.equal((await countSplit(await runtime.planJob(createJob()), 0)).recordCount, 4);
  });

  it('is not required to list and read input files', async () => {
    const directory = createTempDirectory({ 'in/a': LINES, 'in/_hidden': '', 'in/sub/b': 'b\n' });
    using inputFiles = runtime.openInputFiles(createJobForPaths(directory, ['in'], format));
    const getNames = (entries: { path: string }[]) => entries.map((entry) => path.basename(entry.path));
    const { files, skippedFiles } = await inputFiles.listFiles();
    assert.deepEqual(
      [getNames(files), getNames(skippedFiles.filter(({ reason }) => reason === 'directory'))],
      [['a'], ['sub']],
    );
    const recursiveListing = await inputFiles.listFiles({ conf: { [INPUT_DIR_RECURSIVE]: 'true' } });
    assert.deepEqual(getNames(recursiveListing.files), ['a', 'b']);
    assert.equal(String(await inputFiles.readBytes(files[0].path, 4, 3)), 'two');
    await assert.rejects(inputFiles.listFiles({ paths: [`${directory}/absent`] }), /does not exist/);
  });
}
