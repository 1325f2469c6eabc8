import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../../src/common/data/job';
import { FOOTER_FIELDS, readOrcTail } from '../../../src/engine/formats/orc/decoder/tail';
import { createMemorySource } from '../../../src/engine/io/fs-data-input-stream';
import { runRangeReadsSync } from '../../../src/engine/rows/ranges';
import type { ScanWorkSpec } from '../../../src/features/scan/pool/unit-runner';
import { createWorkUnits } from '../../../src/features/scan/pool/work-units';
import { type HadoopToolchain, QUIET_JVM_FLAGS } from '../../support/hadoop';
import { createJobForPaths, withRuntime } from '../../support/jobs';
import { readOnCores } from '../../support/pool';
import { Random } from '../../support/random';
import { ROW_FILE_KINDS, requireRowReaders, ROW_FORMATS, RowOracle } from '../../support/rows';
import { createTempDirectory } from '../../support/tools';

const TSV_OPERATION: ScanWorkSpec = { scope: {}, encoding: { form: 'tsv' } };

async function scanOnCores(job: Job, operation: ScanWorkSpec, coreCount: number) {
  const { recordCounts, failures, outputHash } = await readOnCores(job, operation, coreCount);
  return { recordCounts, failures, outputHash };
}

function countWorkUnits(job: Job) {
  return withRuntime(job, async (runtime) => {
    const plannedJob = await runtime.planJob(job);
    const units = createWorkUnits(plannedJob, [0, 1], {
      allowsSubSplits: true,
      hasOutput: true,
      hasRows: true,
    });
    let count = 0;
    while (!(await units.next()).done) count++;
    return count;
  });
}

describe('A parallel read of a single split of rows', function () {
  this.timeout(240_000);
  const directory = createTempDirectory();
  const resolvePath = (name: string) => path.join(directory, name);
  let rowReaders: HadoopToolchain;

  before(async function () {
    rowReaders = await requireRowReaders(this);
    for (const kind of ROW_FILE_KINDS)
      execFileSync(rowReaders.java, [
        ...QUIET_JVM_FLAGS,
        '-cp',
        rowReaders.classpath,
        'SalesTableGenerator',
        resolvePath(kind),
        kind,
        '250000',
      ]);
    fs.rmSync(resolvePath('.orc.crc'), { force: true });
  });

  for (const kind of ROW_FILE_KINDS) {
    it(`matches a single-core read for valid and corrupt ${kind} files`, async () => {
      const bytes = fs.readFileSync(resolvePath(kind));
      const corruptionStart = Math.floor(bytes.length * 0.8);
      fs.writeFileSync(
        resolvePath(`bad.${kind}`),
        bytes.fill(0xff, corruptionStart, corruptionStart + 300_000),
      );
      for (const name of [kind, `bad.${kind}`]) {
        const job = createJobForPaths(directory, [name], ROW_FORMATS[kind][0]);
        assert.ok((await countWorkUnits(job)) > 2);
        const [printResult, countResult] = [
          await scanOnCores(job, TSV_OPERATION, 1),
          await scanOnCores(job, { scope: {} }, 2),
        ];
        assert.deepEqual(await scanOnCores(job, TSV_OPERATION, 2), printResult);
        assert.deepEqual(countResult.recordCounts, printResult.recordCounts);
        assert.deepEqual(
          [printResult.failures.length, printResult.recordCounts[0] === 250_000],
          name === kind ? [0, true] : [1, false],
        );
      }
    });
  }

  it('locates the rows of each sub-split in nested columns', async () => {
    const oracle = new RowOracle(rowReaders);
    let dividedSplitCount = 0;
    const fileCases = [
      ['parquet', 'SNAPPY'],
      ['parquet', 'GZIP'],
      ['orc', 'ZLIB'],
      ['orc', 'NONE'],
    ] as const;
    for (const [seed, [kind, codec]] of fileCases.entries()) {
      await oracle.writeFile(kind, resolvePath(codec), {
        schemaSeed: seed + 1,
        seed,
        rows: 100_000,
        groups: 2,
        columns: 14,
        codec,
      });
      const job = createJobForPaths(directory, [codec], ROW_FORMATS[kind][0]);
      dividedSplitCount += Number((await countWorkUnits(job)) > 1);
      assert.deepEqual(await scanOnCores(job, TSV_OPERATION, 2), await scanOnCores(job, TSV_OPERATION, 1));
    }
    oracle.close();
    assert.equal(dividedSplitCount, fileCases.length);
  });

  it('is unaffected by a corrupt ORC row index, which a job does not read', async () => {
    const validBytes = fs.readFileSync(resolvePath('orc'));
    const [stripe] = runRangeReadsSync(
      readOrcTail(validBytes.length),
      createMemorySource(validBytes),
    ).footer.getMessages(FOOTER_FIELDS.stripes);
    const [start, length] = [stripe.getNumber(1)!, stripe.getNumber(2)!];
    const expected = await scanOnCores(
      createJobForPaths(directory, ['orc'], 'OrcInputFormat'),
      TSV_OPERATION,
      1,
    );
    const random = new Random(3);
    for (let round = 0; round < 4; round++) {
      const bytes = Buffer.from(validBytes);
      for (let remainingFlips = 4 ** round; remainingFlips > 0; remainingFlips--)
        bytes[start + random.nextInt(length)] ^= 1 << random.nextInt(8);
      fs.writeFileSync(resolvePath('corrupt-index'), bytes);
      assert.deepEqual(
        await scanOnCores(
          createJobForPaths(directory, ['corrupt-index'], 'OrcInputFormat'),
          TSV_OPERATION,
          2,
        ),
        expected,
      );
    }
  });
});
