import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { FormatOption } from '../../../common/data/job';
import { LAYOUT_KEY_PREFIX } from '../../../common/failure';
import {
  mergeProperties,
  blockSizeOption,
  changeSettings,
  loadFailure,
  format,
  loggedTask,
  moreIsOpen,
  settings,
  summary,
} from '../../state/state';
import { OptionField, TextField, VERBATIM_NOTATION } from '../../widgets/fields';
import { RequestedKeys } from './requested-keys';
import { SplitSizeFormula, JobFailure } from './formula';
import { MoreOptions } from './more-options';
import { SplitSkewSummary } from './skew';
import { SplitSlider } from './split-slider';

function getCurrentOptions(): FormatOption[] {
  const options = format.value?.api ? format.value.options : (summary.value?.options ?? []);
  return options.map((option) => (option.isBlockSize ? { ...option, ...blockSizeOption.value } : option));
}

function getLayoutClasses(): string[] {
  const failedClasses = loadFailure.value?.failure.key?.startsWith(LAYOUT_KEY_PREFIX)
    ? [loadFailure.value.failure.key.slice(LAYOUT_KEY_PREFIX.length)]
    : [];
  return [
    ...new Set([
      ...(summary.value?.unknownClasses ?? []),
      ...Object.keys(settings.value.layouts ?? {}),
      ...failedClasses,
    ]),
  ].sort();
}

/** Whether `key` has an always visible field, beside which its failure is shown. */
export function hasVisibleOptionField(key: string | undefined): boolean {
  return (
    key?.startsWith(LAYOUT_KEY_PREFIX) === true ||
    getCurrentOptions().some(
      (option) =>
        option.key === key && !option.isAdvanced && !option.isForDirectories && option.type !== 'choice',
    )
  );
}

export function OptionsSection(): ComponentChildren {
  const isOpen = moreIsOpen.value;
  const toggleMoreOptions = (): void => {
    moreIsOpen.value = !isOpen;
  };
  const options = getCurrentOptions();
  const isDirectoryInput = (summary.value?.fileCount ?? 1) !== 1 || (summary.value?.skippedCount ?? 0) > 0;
  const advancedOptions = options.filter(
    (option) => option.isAdvanced ?? (option.isForDirectories && !isDirectoryInput),
  );
  const { layouts } = settings.value;
  return (
    <section class="options" aria-label={t('Options')}>
      <div class="fields">
        {!loggedTask.value && <SplitSlider />}
        {options
          .filter((option) => !advancedOptions.includes(option))
          .map((option) => (
            <OptionField key={option.key} option={option} />
          ))}
      </div>
      {getLayoutClasses().map((name) => (
        <TextField
          key={name}
          label={t('Layout of {0}', name.replace(/.*\./, ''))}
          name={LAYOUT_KEY_PREFIX + name}
          class="wide"
          value={layouts?.[name]}
          placeholder="name:UTF,price:double"
          notation={VERBATIM_NOTATION}
          onChange={(layout) => changeSettings({ layouts: mergeProperties(layouts, { [name]: layout }) })}
        />
      ))}
      <RequestedKeys formatOptions={options} />
      <div class="formula-row">
        <SplitSizeFormula />
        <button
          class="link"
          aria-expanded={isOpen}
          aria-controls={isOpen ? 'more' : undefined}
          onClick={toggleMoreOptions}
        >
          {isOpen ? t('Fewer options') : t('More…')}
        </button>
      </div>
      <SplitSkewSummary />
      <JobFailure />
      {isOpen && <MoreOptions options={options} advanced={advancedOptions} />}
    </section>
  );
}
