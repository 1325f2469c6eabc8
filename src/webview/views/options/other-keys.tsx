import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { FormatOption } from '../../../common/data/job';
import { isSecretKey } from '../../../common/secrets';
import { changeConf, settings } from '../../state/state';
import { getMaskAttributes, KeyField } from './key-field';

const MAX_DISPLAYED_KEYS = 50;

/** Lists the configuration properties that have no field among `formatOptions`, with a row for adding one. */
export function OtherKeys({ formatOptions }: { formatOptions: FormatOption[] }): ComponentChildren {
  const [draft, setDraft] = useState({ key: '', value: '' });
  const otherEntries = Object.entries(settings.value.conf).filter(
    ([key]) => !formatOptions.some((option) => option.key === key),
  );
  const listedEntries =
    otherEntries.length > MAX_DISPLAYED_KEYS
      ? otherEntries.filter(([key]) => key.includes(draft.key.trim())).slice(0, MAX_DISPLAYED_KEYS)
      : otherEntries;
  const addProperty = (): void => {
    if (draft.key.trim() === '') return;
    // Split a pasted `key=value`, which would otherwise be stored as a key, including any secret in the
    // value.
    const [key, ...rest] = draft.value === '' ? draft.key.split('=') : [draft.key, draft.value];
    changeConf({ [key.trim()]: rest.join('=') });
    setDraft({ key: '', value: '' });
  };
  const addOnEnter = (event: KeyboardEvent): unknown => event.key === 'Enter' && addProperty();
  return (
    <>
      <div class="line">
        <input
          type="text"
          class="grow"
          aria-label={t('Configuration key')}
          placeholder={t('Configuration key')}
          value={draft.key}
          onInput={(event) => setDraft({ ...draft, key: event.currentTarget.value })}
          onKeyDown={addOnEnter}
        />
        <input
          {...getMaskAttributes(isSecretKey(draft.key))}
          aria-label={t('Value')}
          placeholder={t('Value')}
          value={draft.value}
          onInput={(event) => setDraft({ ...draft, value: event.currentTarget.value })}
          onKeyDown={addOnEnter}
        />
        <button onClick={addProperty}>{t('Add')}</button>
      </div>
      {listedEntries.map(([key]) => (
        <div class="line" key={key}>
          <KeyField name={key} onChange={(next) => changeConf({ [key]: next ?? '' })} />
          <button aria-label={t('Remove {0}', key)} onClick={() => changeConf({ [key]: null })}>
            ✕
          </button>
        </div>
      ))}
      {listedEntries.length < otherEntries.length && (
        <p class="faint">
          {t(
            '{0} of {1} keys are listed. To find another key, type part of its name above.',
            listedEntries.length,
            otherEntries.length,
          )}
        </p>
      )}
    </>
  );
}
