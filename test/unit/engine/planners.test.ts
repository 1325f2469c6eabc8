import assert from 'node:assert/strict';
import type { Job } from '../../../src/common/data/job';
import { sumFileLengths } from '../../../src/common/data/splits';
import * as keys from '../../../src/engine/conf/keys';
import { summarizePlan } from '../../../src/engine/planners/planner';
import { getPlanner } from '../../../src/engine/registry/planners';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { createJobForContent } from '../../support/jobs';

const LINES = '123456789\n'.repeat(120);

/**
 * Resizes the splits of `job` to `size` bytes, as dragging a split boundary in the panel does, and returns
 * the new split lengths.
 */
async function getResizedSplitLengths(job: Job, size: number, recordCount?: number) {
  const runtime = new BuiltinRuntime();
  const plannedJob = await runtime.planJob(job);
  const { plan } = plannedJob;
  const conf = getPlanner(plan).getResizedConf(summarizePlan(plan), job.conf, size, recordCount);
  const resizedJob = await runtime.planJob({ ...job, conf });
  return (await resizedJob.getSplits(0, resizedJob.plan.splitCount)).map(({ parts }) =>
    sumFileLengths(parts),
  );
}

describe('Planner.resize', () => {
  for (const format of [
    'TextInputFormat',
    'org.apache.hadoop.mapred.TextInputFormat',
    'NLineInputFormat',
    'CombineTextInputFormat',
    'spark.read.text',
  ]) {
    it(`produces ${format} splits of the requested size`, async () => {
      assert.equal((await getResizedSplitLengths(createJobForContent(LINES, format), 300, 120))[1], 300);
    });
  }

  it('raises the minimum split size for a size above the block size', async () => {
    const job = createJobForContent(LINES, 'TextInputFormat', { [keys.BLOCK_SIZE]: 100 });
    assert.deepEqual(await getResizedSplitLengths(job, 700), [700, 500]);
  });

  it("raises a DataFrame's bytes per core when the requested size is larger", async () => {
    const job = createJobForContent(LINES, 'spark.read.text', { 'spark.sql.files.openCostInBytes': 0 });
    assert.deepEqual(await getResizedSplitLengths(job, 700), [700, 500]);
  });

  it('estimates the line count from the splits when the record count is unknown', async () => {
    const job = createJobForContent(LINES, 'NLineInputFormat', { [keys.LINES_PER_MAP]: 10 });
    assert.equal((await getResizedSplitLengths(job, 300)).length, 4);
  });
});
