// Types and helpers for advice about well-known configuration keys that have no effect on a preview.
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import type { FindingContext } from '../context';

/**
 * Determines the severity of a finding. `misleading` is always a warning. `minor` is a warning, and
 * `later-stage` (a key of a later job stage) is a note. If more than `SITE_CONF_KEY_THRESHOLD` keys are
 * unread, `minor` becomes a note and `later-stage` is omitted.
 */
export type PropertyHintCategory = 'misleading' | 'minor' | 'later-stage';

export interface PropertyHint {
  importance: PropertyHintCategory;
  text: string;
  fix?: Finding['fix'];
}

export interface ConfProperty {
  key: string;
  value: string;
}

export interface WellKnownKeyRule {
  keys: RegExp | readonly string[];
  /**
   * The default value of each key, which site configuration files often contain although no user chose it.
   */
  defaults?: Readonly<Record<string, string>>;
  /** Returns undefined if the property takes effect or is used appropriately. */
  getPropertyHint(context: FindingContext, property: ConfProperty): PropertyHint | undefined;
}

/** Returns a fix that moves the property's value to `targetKey`. */
export function createRenameKeyFix(targetKey: string, { key, value }: ConfProperty): Finding['fix'] {
  return { label: t('Use "{0}"', targetKey), conf: { [key]: null, [targetKey]: value } };
}

export function createSwitchFormatFix(format: string | undefined): Finding['fix'] {
  return format === undefined ? undefined : { label: t('Use "{0}"', format), format };
}
