// cases.jsonl contains jobs and the results recorded from Hadoop 3.4.2.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { countSplit } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { createJobForPaths, getFindingIds, readAllRecords } from '../../support/jobs';
import { INPUTS } from '../../support/tools';

const cases = fs
  .readFileSync(path.join(INPUTS, '../cases.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

async function assertMatchesHadoop({ id, paths, format, conf, finding, expect }: (typeof cases)[number]) {
  const runtime = new BuiltinRuntime();
  const result = await readAllRecords(runtime, createJobForPaths(INPUTS, paths, format, conf));
  if (finding)
    assert.ok(
      [...getFindingIds(result), result.failure?.finding].includes(finding),
      `Case ${id} does not report the finding ${finding}`,
    );
  if (finding === null)
    assert.deepEqual(
      result.findings.filter(({ severity }) => severity !== 'note'),
      [],
      id,
    );
  if (expect.error) return assert.ok(result.failure?.remedy, `${id} should fail, with a remedy`);

  assert.equal(result.failure, undefined, id);
  assert.deepEqual(
    result.splits.map(({ parts }) =>
      parts.map((part) => [path.posix.relative(INPUTS, part.path), part.start, part.length]),
    ),
    expect.splits,
    id,
  );
  const digest = result.records.reduce(
    (hash, { split, key, value }) => hash.update(`${split}\0${key}\0${value}\0`),
    createHash('sha256'),
  );
  assert.equal(digest.digest('hex'), expect.sha256, id);
  for (const [splitIndex, expectedCount] of expect.counts.entries())
    assert.equal((await countSplit(result.plannedJob!, splitIndex)).recordCount, expectedCount, id);
}

describe('Conformance with recorded Hadoop results', () => {
  for (const group of new Set(cases.map((job) => job.group))) {
    const groupCases = cases.filter((job) => job.group === group);
    it(`matches Hadoop for the ${groupCases.length} jobs in group ${group}`, async () => {
      for (const job of groupCases) await assertMatchesHadoop(job);
    });
  }
});
