import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { FormatOption } from '../../common/data/job';
import { escapeText, formatHexBytes, unescapeText } from '../../common/formatting/escapes';
import { formatExactSize, parseCount, parseSize } from '../../common/formatting/sizes';
import { changeConf, loadFailure, settings } from '../state/state';

/** Converts between a configuration value and the text in its field. */
interface FieldNotation {
  formatValue: (value: string) => string;
  /** Returns undefined if `text` is invalid. */
  parseText: (text: string) => string | undefined;
  getErrorMessage?: () => string;
}

export const VERBATIM_NOTATION: FieldNotation = { formatValue: (value) => value, parseText: (text) => text };
export const ESCAPED_NOTATION: FieldNotation = { formatValue: escapeText, parseText: unescapeText };
const NOTATIONS: Partial<Record<FormatOption['type'], FieldNotation>> = {
  bytes: ESCAPED_NOTATION,
  size: {
    formatValue: (value) => (/^\d{1,15}$/.test(value) ? formatExactSize(Number(value)) : value),
    parseText: parseSize,
    getErrorMessage: () => t('Enter a size, such as {0}.', '300, 64 KB, 128m'),
  },
  count: {
    formatValue: VERBATIM_NOTATION.formatValue,
    parseText: parseCount,
    getErrorMessage: () => t('Enter an integer.'),
  },
};

/**
 * Returns null for an empty field, which removes the property. A `${variable}` is left for Hadoop to expand.
 */
function parseInput(text: string, notation: FieldNotation): string | null | undefined {
  if (text === '') return null;
  return text.includes('${') ? text : notation.parseText(text);
}

interface TextFieldProps {
  label: string;
  /** The configuration key, by which a failure is matched to this field. */
  name: string;
  class: string;
  value: string | undefined;
  placeholder?: string;
  notation: FieldNotation;
  hint?: string;
  onChange: (value: string | null) => void;
}

/** A text field that keeps a local draft, so that an incomplete value is neither sent nor overwritten. */
export function TextField({
  label,
  name,
  value,
  placeholder,
  notation,
  hint,
  onChange,
  ...props
}: TextFieldProps): ComponentChildren {
  const id = useId();
  const [inputState, setInputState] = useState<{
    text: string;
    isValid: boolean;
    /** The property's value before this edit began. */
    previousValue: string | undefined;
    isFocused: boolean;
  }>();
  const draft =
    inputState && (inputState.isFocused || (!inputState.isValid && inputState.previousValue === value))
      ? inputState
      : undefined;
  const failure = loadFailure.value?.failure.key === name ? loadFailure.value.failure : undefined;
  const error =
    draft?.isValid === false
      ? notation.getErrorMessage?.()
      : failure && `${failure.message} ${failure.remedy ?? ''}`;

  const onInput = (text: string): void => {
    const parsedValue = parseInput(text, notation);
    const previousValue = inputState?.isFocused ? inputState.previousValue : value;
    setInputState({ text, isValid: parsedValue !== undefined, previousValue, isFocused: true });
    // Invalid text restores `previousValue`, because a valid prefix, such as `1` of `1.5x`, may already have
    // been applied.
    const nextValue = parsedValue === undefined ? (previousValue ?? null) : parsedValue;
    if (nextValue !== (value ?? null)) onChange(nextValue);
  };
  return (
    <div class={`field ${props.class} ${error ? 'invalid' : ''}`} title={name}>
      <label for={id}>{label}</label>
      <input
        id={id}
        type="text"
        spellcheck={false}
        value={draft?.text ?? (value === undefined ? '' : notation.formatValue(value))}
        placeholder={placeholder}
        aria-invalid={error !== undefined}
        aria-describedby={`${id}-note`}
        onInput={(event) => onInput(event.currentTarget.value)}
        onBlur={() => setInputState(inputState && { ...inputState, isFocused: false })}
      />
      <span id={`${id}-note`} class={error ? 'error' : 'hint'} role={error ? 'alert' : undefined}>
        {error ?? hint}
      </span>
    </div>
  );
}

export function Checkbox({
  label,
  title,
  checked,
  onChange,
}: {
  label: string;
  title?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ComponentChildren {
  return (
    <label class="field" title={title}>
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export function OptionField({
  option: { key, label, type, choices, default: fallback },
}: {
  option: FormatOption;
}): ComponentChildren {
  const value: string | undefined = settings.value.conf[key];
  const setValue = (next: string | null): void => changeConf({ [key]: next });
  if (type === 'boolean')
    return (
      <Checkbox
        label={label}
        title={key}
        checked={(value ?? fallback)?.trim().toLowerCase() === 'true'}
        onChange={(checked) => setValue(checked === (fallback === 'true') ? null : String(checked))}
      />
    );
  if (type === 'choice') {
    return (
      <label class="field" title={key}>
        {label}
        <select value={value ?? fallback} onChange={(event) => setValue(event.currentTarget.value)}>
          {[...new Set([...choices!, value ?? fallback!])].map((choice) => (
            <option value={choice}>{choice.replace(/.*[.$]/, '')}</option>
          ))}
        </select>
      </label>
    );
  }
  const notation = NOTATIONS[type] ?? VERBATIM_NOTATION;
  const hint =
    type === 'bytes' ? formatHexBytes(new TextEncoder().encode(value ?? fallback ?? '')) : undefined;
  return (
    <TextField
      label={label}
      name={key}
      class={type}
      value={value}
      placeholder={fallback && notation.formatValue(fallback)}
      notation={notation}
      hint={hint}
      onChange={setValue}
    />
  );
}
