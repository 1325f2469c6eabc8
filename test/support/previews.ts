import type { Job } from '../../src/common/data/job';
import type { PreviewPage, PreviewRow } from '../../src/common/data/preview';
import { GenerationSequence } from '../../src/common/generation';
import { Preview } from '../../src/features/preview/preview';
import { BuiltinRuntime } from '../../src/runtimes/builtin/builtin-runtime';
import type { Runtime } from '../../src/runtimes/contract/runtime';

export const createPreview = (job: Job) => openPreview(new BuiltinRuntime(), job);

/** Opens a preview of `job`, and returns the queries that the panel can send to it. */
export async function createPreviewQueries(job: Job, shouldCountRecords = true) {
  const preview = await createPreview(job);
  if (shouldCountRecords) await preview.countRecordsAndReportFindings(() => undefined);
  return preview.queries;
}

export const getTargetRow = ({ rows, targetIndex }: PreviewPage) => rows[targetIndex];
export const getRowValue = (row: PreviewRow) => row.record?.value.bytes;

export async function openPreview(runtime: Runtime, job: Job, generation = new GenerationSequence().begin()) {
  return new Preview(await runtime.planJob(job, { signal: generation.signal }), generation);
}
