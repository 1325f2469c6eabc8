import { useEffect, useState } from 'preact/hooks';
import type { MapperQueryResult } from '../../../common/mapreduce/map-results';
import { mapperConsentCount, storeMapTask } from '../../state/mapper-output';
import { queryPreview, summary } from '../../state/state';

/**
 * Runs the Mapper up to `recordIndex`, or to the end of the split if `recordIndex` is undefined, for as long
 * as the component is mounted. Returns the latest response.
 */
export function useMapperOutput(
  split: number | undefined,
  recordIndex?: number,
): MapperQueryResult | undefined {
  const queryId = JSON.stringify([summary.value?.generation, split, recordIndex, mapperConsentCount.value]);
  const [lastResult, setLastResult] = useState<{ id: string; mapped: MapperQueryResult }>();
  useEffect(() => {
    const controller = new AbortController();
    const pollOutput = async (splitIndex: number): Promise<void> => {
      const mapped = await (recordIndex === undefined
        ? queryPreview('mapTask', splitIndex)
        : queryPreview('mappedRecord', { split: splitIndex, ordinal: recordIndex }));
      if (!mapped || controller.signal.aborted) return;
      storeMapTask(splitIndex, mapped.task);
      setLastResult({ id: queryId, mapped });
      if (mapped.processedRecordCount !== undefined) void pollOutput(splitIndex);
    };
    if (split !== undefined) void pollOutput(split);
    return (): void => controller.abort();
  }, [queryId]);
  return lastResult?.id === queryId ? lastResult.mapped : undefined;
}
