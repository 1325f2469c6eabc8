import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { Configuration } from '../../engine/conf/configuration';

export const DEFAULT_TIMEOUT_MS = 30_000;
const TIME_UNITS = new Map([
  ['', 1],
  ['ms', 1],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
]);

/** Returns the idle timeout in milliseconds from the property `key`. */
export function getTimeoutMs(conf: Configuration, key: string): number {
  const durationText = conf.getTrimmed(key)?.toLowerCase() ?? String(DEFAULT_TIMEOUT_MS);
  const [, digits, unit] = /^(\d+)\s*([a-z]*)$/.exec(durationText) ?? [];
  const timeoutMs = Number(digits) * (TIME_UNITS.get(unit) ?? NaN);
  if (timeoutMs > 0 && timeoutMs < 2 ** 31) return timeoutMs;
  throw new InputError(t('{0} is "{1}", which is not a valid timeout.', key, conf.get(key, '')), {
    key,
    remedy: t('Use a duration such as {0}.', '500ms, 30s, 2m'),
  });
}
