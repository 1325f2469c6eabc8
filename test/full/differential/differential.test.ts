// DIFFERENTIAL_JOBS sets the number of jobs, and DIFFERENTIAL_SEED the first seed. Each scenario has a
// separate seed, so it can be rerun alone.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { compareWithHadoop } from '../../support/differential/comparison';
import { generateScenario } from '../../support/differential/random-jobs';
import { HadoopOracle, requireHadoop } from '../../support/hadoop';
import { Random } from '../../support/random';
import { createTempDirectory } from '../../support/tools';

const JOB_COUNT = Number(process.env.DIFFERENTIAL_JOBS ?? 2500);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);

describe('Bundled engine compared with Hadoop', () => {
  it(`returns the same splits, hosts and records for ${JOB_COUNT} random jobs`, async function () {
    const oracle = new HadoopOracle(await requireHadoop(this));
    this.timeout(0);
    const root = createTempDirectory();
    const differences: string[] = [];
    let [jobCount, hadoopErrorCount] = [0, 0];
    try {
      for (let seed = SEED; jobCount < JOB_COUNT; seed++) {
        const directory = fs.mkdirSync(path.join(root, `scenario-${seed}`), { recursive: true })!;
        const scenarioJobs = await generateScenario(
          new Random(Math.imul(seed, 0x632be5ab)),
          directory,
          oracle,
        );
        const pendingResults = scenarioJobs.map((job) => oracle.runJob(job));
        for (const [index, job] of scenarioJobs.entries()) {
          const hadoopResult = await pendingResults[index];
          const difference = await compareWithHadoop(hadoopResult, job);
          if (difference) differences.push(`seed ${seed}: ${difference}\n  ${JSON.stringify(job)}`);
          jobCount++;
          hadoopErrorCount += Number(hadoopResult.error !== undefined);
        }
        fs.rmSync(directory, { recursive: true });
      }
    } finally {
      oracle.close();
    }
    assert.ok(
      differences.length === 0,
      `${differences.length} jobs differ:\n${differences.slice(0, 40).join('\n')}`,
    );
    assert.ok(
      hadoopErrorCount < jobCount / 4,
      `Hadoop failed on ${hadoopErrorCount} of ${jobCount} jobs; fewer than a quarter may fail for a meaningful comparison`,
    );
  });
});
