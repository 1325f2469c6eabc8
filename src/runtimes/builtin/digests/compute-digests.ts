import { ALL_RECORDS } from '../../../common/data/batch';
import type { RecordDigest, DigestRequest, DigestSelection } from '../../../common/data/digest';
import { planSplits } from '../../../engine/formats/file-input-format';
import type { FileStatus } from '../../../engine/fs/file-system';
import { JobContext } from '../../../engine/mapreduce/context';
import type { SplitList } from '../../../engine/mapreduce/split';
import { PrefetchScheduler } from '../files/prefetch-scheduler';
import type { ReadContext } from '../loaded-format';
import { SplitCursor } from '../split-cursor';
import { getSplitParts, createSplitFromParts } from '../split-info';
import { RecordDigestBuilder } from './digester';

/** Returns the read context, the splits and the input files of a selection. */
function resolveSelection(
  baseContext: ReadContext,
  { conf, paths, parts, maxReadBytes }: DigestSelection,
  isCombined: boolean,
): [ReadContext, SplitList, FileStatus[]] {
  const { environment } = baseContext;
  const usesBaseConf = parts && !conf;
  const selectionContext = {
    ...baseContext,
    maxReadBytes,
    conf: usesBaseConf ? baseContext.conf : environment.createConfiguration(conf, paths),
  };
  if (parts) return [selectionContext, parts.map((part) => createSplitFromParts([part], isCombined)), []];
  environment.task = undefined;
  const clientInstance = baseContext.instantiate();
  const jobContext = new JobContext(selectionContext.conf);
  const splits = planSplits(clientInstance.format, jobContext);
  clientInstance.release?.();
  return [selectionContext, splits, jobContext.files];
}

/**
 * Computes a digest for each selection in `request`. `isCombined` is true if the job's splits are
 * CombineFileSplits.
 */
export async function digestSelections(
  baseContext: ReadContext,
  request: DigestRequest,
  isCombined: boolean,
): Promise<RecordDigest[]> {
  const { sandbox, packer, prepare } = baseContext;
  const digests: RecordDigest[] = [];
  let cursor: SplitCursor | undefined;

  /** Digests one selection. Yields wherever `prepare()` must be awaited before the format is instantiated. */
  function* digestSelection(selection: DigestSelection): Generator<void, void, void> {
    const digester = new RecordDigestBuilder(selection, request.buckets);
    digests.push(digester.digest);
    sandbox.reportHeartbeat();
    if (prepare) yield;
    const [selectionContext, splits, files] = resolveSelection(baseContext, selection, isCombined);
    digester.digest.splitCount = splits.length;
    const [firstIndex, splitCount] = selection.range ?? [0, splits.length];
    const endIndex = Math.min(splits.length, firstIndex + splitCount);
    const prefetchScheduler = new PrefetchScheduler(selectionContext, splits, files, endIndex);
    for (let index = firstIndex; index < endIndex; index++) {
      const split = splits.at(index)!;
      digester.beginSplit(getSplitParts(split));
      if (selection.planOnly) continue;
      if (prepare) yield;
      prefetchScheduler.onOpenSplit(index, split);
      cursor = new SplitCursor(selectionContext, split, index);
      cursor.open();
      while (!cursor.isDone) {
        const { recordIndex } = cursor;
        packer.clear();
        cursor.read({ mode: 'text', limit: ALL_RECORDS }, cursor.createBatch());
        digester.addRecords(packer, index, recordIndex);
        sandbox.takeOutput();
      }
      cursor.close();
      digester.endSplit(cursor.recordIndex, cursor.bytesRead, cursor.createBatch().diagnostics);
      cursor = undefined;
    }
  }

  const recordFailure = (error: unknown): RecordDigest[] => {
    cursor?.recordFailure(error);
    digests.at(-1)!.failure ??= cursor?.failure ?? sandbox.describeError(error);
    return digests;
  };

  const closeFailedCursor = (): RecordDigest[] => {
    cursor?.close();
    return digests;
  };

  let remainingBytes = request.stopAtBytes ?? Infinity;
  for (const selection of request.selections) {
    const steps = digestSelection(selection);
    while (!sandbox.guard(() => (steps.next().done ? digests : undefined), recordFailure))
      if (await prepare!().catch(recordFailure)) break;
    const { failure, bytesRead } = digests.at(-1)!;
    if (failure) sandbox.guard(closeFailedCursor, recordFailure);
    cursor = undefined;
    sandbox.takeOutput();
    remainingBytes -= bytesRead;
    if (remainingBytes < 0) break;
    if (failure && (request.stopAtFailure || failure.kind === 'stopped')) break;
  }
  return digests;
}
