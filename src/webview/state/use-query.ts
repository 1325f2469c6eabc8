import { useEffect, useRef, useState } from 'preact/hooks';
import type { PanelQueries } from '../../common/data/preview';
import { consentCount, generations, queryPreview, summary } from './state';

/**
 * Returns the response to a query, which is repeated when `args`, `revision` or the preview changes, and
 * after the user consents to a download. One query runs at a time, and the last response is retained until
 * the next response arrives, so dragging causes neither a backlog nor flicker.
 */
export function useQuery<Name extends keyof PanelQueries>(
  name: Name,
  args: Parameters<PanelQueries[Name]> | undefined,
  revision?: unknown,
): { response?: ReturnType<PanelQueries[Name]>; pending: boolean } {
  const queryId = JSON.stringify([summary.value?.generation, args, revision, consentCount.value]);
  const [lastResult, setLastResult] = useState<{ id: string; response?: ReturnType<PanelQueries[Name]> }>();
  const isRequesting = useRef(false);
  useEffect(() => {
    if (!args || isRequesting.current || lastResult?.id === queryId) return;
    isRequesting.current = true;
    const { signal } = generations.current;
    void queryPreview(name, ...args).then((response) => {
      isRequesting.current = false;
      setLastResult((previous) => ({
        id: queryId,
        response: signal.aborted ? previous?.response : response,
      }));
    });
  }, [queryId, lastResult]);
  return {
    response: args && lastResult?.response,
    pending: args !== undefined && lastResult?.id !== queryId,
  };
}
