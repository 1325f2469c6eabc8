import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { FormatOption } from '../../../common/data/job';
import { changeConf, loadFailure, settings, summary } from '../../state/state';
import { KeyField } from './key-field';

/**
 * Shows a field for each unset configuration key that a user's reader has read, unless one of `formatOptions`
 * has that key. The field remains after the user sets a value.
 */
export function RequestedKeys({ formatOptions }: { formatOptions: FormatOption[] }): ComponentChildren {
  const { format } = settings.value;
  const requested = useRef({ format, keys: new Set<string>(), staleReports: [] as unknown[] });
  const reports = [summary.value?.unsetKeys, loadFailure.value?.failure.unsetKeys];
  // Immediately after a format change, the reports still belong to the previous format.
  if (requested.current.format !== format)
    requested.current = { format, keys: new Set(), staleReports: reports };
  for (const report of reports.filter((keys) => !requested.current.staleReports.includes(keys)))
    for (const key of Object.keys(report ?? {})) requested.current.keys.add(key);
  const keys = [...requested.current.keys].filter(
    (key) => !formatOptions.some((option) => option.key === key),
  );
  if (keys.length === 0) return undefined;
  return (
    <fieldset class="asked-keys">
      <legend>{t('Configuration keys that the reader reads')}</legend>
      {keys.map((key) => (
        <KeyField
          key={key}
          name={key}
          placeholder={t('Not set')}
          onChange={(value) => changeConf({ [key]: value })}
        />
      ))}
    </fieldset>
  );
}
