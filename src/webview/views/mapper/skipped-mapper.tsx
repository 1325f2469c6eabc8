import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { getSimpleName } from '../../../common/formatting/paths';
import { postToHost } from '../../state/host';
import { mapperLoadFailure, settings } from '../../state/state';
import { FailureView, focusRecords } from '../../widgets/common';

function removeMapper(): void {
  focusRecords();
  postToHost({ type: 'action', action: 'removeMapper' });
}

/** Explains why the preview has no output from the configured Mapper. */
export function SkippedMapperNotice(): ComponentChildren {
  const failure = mapperLoadFailure.value;
  const { mapper } = settings.value;
  if (!failure || mapper === undefined) return undefined;
  const heading = t(
    'The records are shown without the Mapper {0}, which failed to load.',
    getSimpleName(mapper),
  );
  return (
    <FailureView failure={{ ...failure, message: `${heading}\n${failure.message}` }}>
      <button onClick={removeMapper}>{t('Remove Mapper')}</button>
    </FailureView>
  );
}
