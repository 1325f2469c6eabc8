// ROW_SCENARIOS sets the number of scenarios, and DIFFERENTIAL_SEED the first seed. Each scenario has a
// separate seed, so it can be rerun alone. If ROW_FAILURE_DIRECTORY is set, the files of each failing scenario
// are copied to that directory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { compareRowsWithJava } from '../../support/differential/row-comparison';
import { Random } from '../../support/random';
import { ROW_FILE_KINDS, requireRowReaders, RowOracle } from '../../support/rows';
import { createTempDirectory } from '../../support/tools';
import { generateRowScenario } from './random-row-files';

const SCENARIO_COUNT = Number(process.env.ROW_SCENARIOS ?? 70);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const FAILURE_OUTPUT_DIRECTORY = process.env.ROW_FAILURE_DIRECTORY;

describe('Row formats compared with the Java readers', () => {
  let oracle: RowOracle;
  before(async function () {
    oracle = new RowOracle(await requireRowReaders(this));
  });
  after(() => oracle?.close());

  for (const kind of ROW_FILE_KINDS)
    it(`returns the same splits and values for ${SCENARIO_COUNT} random ${kind} inputs`, async function () {
      this.timeout(0);
      const root = createTempDirectory();
      const differences: string[] = [];
      let [jobCount, javaErrorCount] = [0, 0];
      for (let seed = SEED; seed < SEED + SCENARIO_COUNT; seed++) {
        const directory = path.join(root, `${kind}-${seed}`);
        const scenario = await generateRowScenario(
          new Random(Math.imul(seed, 0x632be5ab)),
          kind,
          directory,
          oracle,
        );
        const pendingResults = scenario.jobs.map((job) => oracle.runJob(kind, job));
        for (const [index, job] of scenario.jobs.entries()) {
          const javaResult = await pendingResults[index];
          const difference = await compareRowsWithJava(javaResult, job);
          jobCount++;
          javaErrorCount += Number(javaResult.error !== undefined);
          if (!difference) continue;
          differences.push(`seed ${seed}, job ${index}, ${job.format}: ${difference.slice(0, 500)}`);
          if (!FAILURE_OUTPUT_DIRECTORY) continue;
          const report = JSON.stringify(
            { difference, job, fileParameters: scenario.fileParameters, java: javaResult },
            null,
            1,
          );
          fs.writeFileSync(path.join(directory, `job-${index}.json`), report);
          fs.cpSync(directory, path.join(FAILURE_OUTPUT_DIRECTORY, path.basename(directory)), {
            recursive: true,
          });
        }
        fs.rmSync(directory, { recursive: true });
      }
      assert.ok(
        differences.length === 0,
        `${differences.length} of ${jobCount} jobs differ:\n${differences.slice(0, 40).join('\n')}`,
      );
      assert.ok(
        javaErrorCount <= jobCount / 3,
        `The Java reader failed on ${javaErrorCount} of ${jobCount} jobs; at most a third may fail for a meaningful comparison`,
      );
    });
});
