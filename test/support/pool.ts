import { createHash } from 'node:crypto';
import type { Job } from '../../src/common/data/job';
import type { SearchHit } from '../../src/common/data/search';
import type { Failure } from '../../src/common/failure';
import { ColumnSet } from '../../src/features/export/csv/columns';
import type { ScanWorkSpec } from '../../src/features/scan/pool/unit-runner';
import { scanJob } from '../../src/features/scan/scan-job';
import { withPlannedJob } from './jobs';

/**
 * Runs `work` on `coreCount` cores, and returns all its results. On one core there are no sub-splits, so one
 * reader reads each entire split.
 */
export async function readOnCores(job: Job, work: ScanWorkSpec, coreCount: number) {
  const [hash, columnSet] = [createHash('sha256'), new ColumnSet()];
  const result = { recordCounts: [] as number[], hits: [] as SearchHit[], failures: [] as Failure[] };
  process.env.INPUTFORMAT_CORES = String(coreCount);
  const { diagnostics } = await withPlannedJob(job, async (plannedJob) => {
    const scan = scanJob(plannedJob);
    for await (const event of scan.read(work)) {
      if (event.type === 'output') hash.update(event.chunk);
      if (event.type === 'hits') result.hits.push(...event.hits);
      if (event.type === 'columns') for (const column of event.columns) columnSet.getOrAddIndex(column);
      if (event.type !== 'splits') continue;
      result.recordCounts.push(...event.selectedCounts);
      result.failures.push(...event.failures);
      if (event.failures.length > 0 && !work.continuesOnError) break;
    }
    return scan;
  }).finally(() => delete process.env.INPUTFORMAT_CORES);
  return {
    ...result,
    outputHash: hash.digest('hex'),
    columns: columnSet.columns,
    diagnostics: diagnostics.listDiagnostics(),
    emptySplits: [...diagnostics.emptySplits],
  };
}
