import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useId, useState } from 'preact/hooks';
import { isSecretKey, isVariableReference, parsePlaceholderId } from '../../../common/secrets';
import { loadFailure, settings } from '../../state/state';
import { ESCAPED_NOTATION, TextField, VERBATIM_NOTATION } from '../../widgets/fields';

interface KeyFieldProps {
  name: string;
  placeholder?: string;
  onChange: (value: string | null) => void;
}

export const getMaskAttributes = (
  isSecret: boolean,
): { type: 'password'; autocomplete: 'off' } | { type: 'text' } =>
  isSecret ? { type: 'password', autocomplete: 'off' } : { type: 'text' };

/**
 * Sends the typed value only on Enter or blur, so that a partial secret is never stored or used to sign a
 * request.
 */
function SecretField({ name, placeholder, onChange }: KeyFieldProps): ComponentChildren {
  const id = useId();
  const [draft, setDraft] = useState<string>();
  const value: string | undefined = settings.value.conf[name];
  // A secret that has just been typed stays in `conf` until the extension host replaces it with a
  // placeholder.
  const isHidden =
    value === undefined ||
    parsePlaceholderId(value) ||
    (isSecretKey(name, value) && !isVariableReference(value));
  const visibleValue = isHidden ? '' : value;
  const failure = loadFailure.value?.failure.key === name ? loadFailure.value.failure : undefined;
  const commitDraft = (): void => {
    if (draft !== undefined && draft !== visibleValue) onChange(draft || null);
    setDraft(undefined);
  };
  return (
    <div class={`field wide ${failure ? 'invalid' : ''}`} title={name}>
      <label for={id}>{name}</label>
      <input
        id={id}
        {...getMaskAttributes(!visibleValue)}
        spellcheck={false}
        value={draft ?? visibleValue}
        placeholder={
          value && !visibleValue ? `•••••••• ${t('Type a new value to replace the secret')}` : placeholder
        }
        aria-invalid={failure !== undefined}
        aria-describedby={`${id}-note`}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && commitDraft()}
        onBlur={commitDraft}
      />
      <span id={`${id}-note`} class={failure ? 'error' : 'hint'} role={failure ? 'alert' : undefined}>
        {failure && `${failure.message} ${failure.remedy ?? ''}`}
      </span>
    </div>
  );
}

/** Shows the field of a configuration key that has no `FormatOption`. */
export function KeyField(props: KeyFieldProps): ComponentChildren {
  const { name } = props;
  const value: string | undefined = settings.value.conf[name];
  if (isSecretKey(name) || parsePlaceholderId(value)) return <SecretField {...props} />;
  const notation = /\p{Cc}/u.test(value ?? '') ? ESCAPED_NOTATION : VERBATIM_NOTATION;
  return <TextField {...props} label={name} class="wide" value={value} notation={notation} />;
}
