import type { ComponentChildren } from 'preact';
import { describeLimitingFactors, describeSkew } from '../../../common/formatting/tuning';
import { counts, loadFailure, summary } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';

/** Shows the spread of split sizes, and the factor that prevented the requested number of even splits. */
export function SplitSkewSummary(): ComponentChildren {
  const preview = summary.value;
  if (!preview || loadFailure.value?.hasPreviousPreview === false) return undefined;
  const { bytes, records } = counts.value?.skew ?? {};
  const limitingFactor = preview.tuning && describeLimitingFactors(preview.tuning, preview.splitCount);
  return (
    <>
      {preview.splitCount > 1 && (
        <p class="skew faint">
          {describeSkew(preview.splitCount, bytes, records).map((text) => (
            <span>{text}</span>
          ))}
        </p>
      )}
      {limitingFactor && (
        <p class="shortfall" role="status">
          <EscapedText text={limitingFactor} />
        </p>
      )}
    </>
  );
}
