// SPARK_JOBS sets the number of jobs, and DIFFERENTIAL_SEED the first seed. Each scenario has a separate
// seed, so it can be rerun alone. If SPARK_FAILURE_DIRECTORY is set, the files of each failing scenario are
// copied to that directory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Random } from '../../support/random';
import { requireSpark, SparkOracle } from '../../support/spark';
import { createTempDirectory } from '../../support/tools';
import { generateSparkScenario } from './random-spark-jobs';
import { type SparkReadResult, compareWithSparkResult, createSparkRequest } from './spark-comparison';
import { type SampleFilesBySource, writeSampleFiles } from './spark-contents';

const JOB_COUNT = Number(process.env.SPARK_JOBS ?? 400);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const FAILURE_OUTPUT_DIRECTORY = process.env.SPARK_FAILURE_DIRECTORY;

describe('DataFrame sources compared with Spark', () => {
  let oracle: SparkOracle;
  let sampleFiles: SampleFilesBySource;
  before(async function () {
    oracle = new SparkOracle(await requireSpark(this));
    sampleFiles = await writeSampleFiles(oracle);
  });
  after(() => oracle?.close());

  it(`returns the same partitions and records for ${JOB_COUNT} random jobs`, async function () {
    this.timeout(0);
    const root = createTempDirectory();
    const differences: string[] = [];
    let [jobCount, nonEmptyJobCount] = [0, 0];
    for (let seed = SEED; jobCount < JOB_COUNT; seed++) {
      const directory = path.join(root, `scenario-${seed}`);
      const scenarioJobs = await generateSparkScenario(
        new Random(Math.imul(seed, 0x632be5ab)),
        directory,
        oracle,
        sampleFiles,
      );
      const pendingResults = scenarioJobs.map((job): Promise<SparkReadResult> =>
        oracle.send('read', createSparkRequest(job)),
      );
      for (const [index, job] of scenarioJobs.entries()) {
        const sparkResult = await pendingResults[index];
        const difference = await compareWithSparkResult(sparkResult, job);
        jobCount++;
        nonEmptyJobCount += Number(sparkResult.rows?.length > 0);
        if (!difference) continue;
        differences.push(`seed ${seed}: ${difference}\n  ${JSON.stringify(job)}`.replaceAll(`${root}/`, ''));
        if (FAILURE_OUTPUT_DIRECTORY)
          fs.cpSync(directory, path.join(FAILURE_OUTPUT_DIRECTORY, path.basename(directory)), {
            recursive: true,
          });
      }
      fs.rmSync(directory, { recursive: true });
    }
    assert.ok(
      differences.length === 0,
      `${differences.length} of ${jobCount} jobs differ:\n${differences.slice(0, 60).join('\n')}`,
    );
    assert.ok(
      // A short run, such as a single scenario, may return no rows at all.
      jobCount < 100 || nonEmptyJobCount > jobCount / 2,
      `Only ${nonEmptyJobCount} of ${jobCount} jobs returned rows; more than half must, for a meaningful comparison`,
    );
  });
});
