import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { LINES_PER_MAP, SPLIT_MAXSIZE, SPLIT_MINSIZE } from '../../../src/engine/conf/keys';
import { countSplit, withReader } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import {
  createJobForContent,
  createJobForPaths,
  planBuiltinJob,
  readAllRecords,
  runJob,
} from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

describe('Line-based input formats', () => {
  it('reads each line exactly once at every split size, with the default line terminators', async () => {
    const directory = createTempDirectory();
    const textArbitrary = fc
      .array(fc.constantFrom('a', 'é', '😀', '\n', '\r', '\r\n', 'x'.repeat(61)), {
        maxLength: 14,
        size: 'max',
      })
      .map((tokens) => tokens.join(''));
    const property = fc.property(textArbitrary, async (content) => {
      fs.writeFileSync(path.join(directory, 'input'), content);
      const expected = Array.from(content.matchAll(/([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)$/g), (match) => [
        String(Buffer.byteLength(content.slice(0, match.index))),
        match[1] ?? match[2],
      ]);
      for (let splitSize = 1; splitSize <= Buffer.byteLength(content); splitSize++) {
        const { records } = await readAllRecords(
          new BuiltinRuntime(),
          createJobForPaths(directory, ['input'], 'TextInputFormat', { [SPLIT_MAXSIZE]: splitSize }),
          {
            findings: false,
          },
        );
        assert.deepEqual(
          records.map(({ key, value }) => [key, value]),
          expected,
          `split size ${splitSize}`,
        );
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('reads lines at offsets above 4 GiB', async () => {
    const directory = createTempDirectory();
    const largeOffset = 5 * 2 ** 30;
    const fd = fs.openSync(path.join(directory, 'sparse'), 'w');
    fs.writeSync(fd, 'tail\nfirst\nsecond\n', largeOffset);
    fs.ftruncateSync(fd, largeOffset + 2 ** 26);
    fs.closeSync(fd);
    const plannedJob = await planBuiltinJob(createJobForPaths(directory, ['sparse']));
    assert.equal(plannedJob.plan.splitCount, 41);
    const views = await withReader(plannedJob, 40, undefined, (reader) => reader.readViews(2, 100));
    assert.deepEqual(
      views.map(({ key, value }) => [key.bytes, value.bytes]),
      [
        [String(largeOffset + 5), 'first'],
        [String(largeOffset + 11), 'second'],
      ],
    );
  });

  it('counts a line longer than 256 MiB, but fails with its offset when reading the line', async () => {
    const job = createJobForContent('short\n', 'TextInputFormat', { [SPLIT_MINSIZE]: 2 ** 30 });
    fs.truncateSync(job.paths[0], 300 * 2 ** 20);
    const runtime = new BuiltinRuntime();
    const { records, failure, plannedJob } = await readAllRecords(runtime, job, { findings: false });
    assert.equal(records.length, 1);
    assert.match(failure!.message, /exceeds the preview's size limit of 256 MiB/);
    assert.equal(failure!.offset, 6);
    assert.equal((await countSplit(plannedJob!, 0)).recordCount, 2);
  });

  it('plans 2 million NLineInputFormat splits without allocating an object per split', async () => {
    const runtime = new BuiltinRuntime();
    const plannedJob = await runtime.planJob(
      createJobForContent('abc\r\n'.repeat(2_000_000), 'NLineInputFormat', { [LINES_PER_MAP]: 1 }),
    );
    const { splitCount } = plannedJob.plan;
    assert.equal(splitCount, 2_000_000);
    for (const index of [1_999_999, 4096, 4095, 1_234_567]) {
      const [{ start, length }] = (await plannedJob.getSplits(index, 1))[0].parts;
      assert.deepEqual([start, length], [5 * index - 1, 5]);
    }
  });

  it('rejects a plan with more than 50 million splits', async () => {
    const job = createJobForContent('', 'TextInputFormat', { [SPLIT_MAXSIZE]: 1 });
    fs.truncateSync(job.paths[0], 50_000_001);
    assert.match((await runJob(job)).failure!.message, /more than 50,000,000 splits/);
  });
});
