import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { JobOptions } from '../../../common/data/job';
import { getFormatLabel } from '../../../common/formatting/format-label';
import { getSimpleName } from '../../../common/formatting/paths';
import { getOverriddenKeys } from '../../../common/mapreduce/overrides';
import { SECRET_MASK } from '../../../common/parsing/arguments';
import { isSecretKey, parsePlaceholderId } from '../../../common/secrets';
import { postToHost } from '../../state/host';
import { formats, settings } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { focusRecords } from '../../widgets/common';

type DriverOverride = [name: string, current: string | undefined, submitted: string | undefined];

function getFormatDisplayName(id: string): string {
  const info = formats.value.find((candidate) => candidate.id === id);
  return info ? getFormatLabel(info) : id;
}

function getOverrides(current: JobOptions, submitted: JobOptions): DriverOverride[] {
  const maskSecret = (key: string, value: string | undefined): string | undefined =>
    value && (parsePlaceholderId(value) || isSecretKey(key, value)) ? SECRET_MASK : value;
  const overrides = getOverriddenKeys(submitted.conf, current.conf).map((key): DriverOverride => [
    key,
    maskSecret(key, current.conf[key]),
    maskSecret(key, submitted.conf[key]),
  ]);
  if (current.mapper !== submitted.mapper)
    overrides.unshift([
      'Mapper',
      current.mapper && getSimpleName(current.mapper),
      submitted.mapper && getSimpleName(submitted.mapper),
    ]);
  if (current.format !== submitted.format)
    overrides.unshift([
      t('Format'),
      getFormatDisplayName(current.format),
      getFormatDisplayName(submitted.format),
    ]);
  return overrides;
}

/** Lists the values that override the driver's job, with a button that resets them. */
export function DriverOverrides({ submitted }: { submitted: JobOptions }): ComponentChildren {
  const overrides = getOverrides(settings.value, submitted);
  if (overrides.length === 0) return undefined;
  const resetToDriver = (): void => {
    focusRecords();
    postToHost({ type: 'action', action: 'resetToDriver' });
  };
  const unsetLabel = t('not set');
  return (
    <div class="line variations">
      <div class="folded" tabIndex={0}>
        <strong>{t("Overrides of the driver's configuration:")}</strong>
        {overrides.map(([name, currentValue = unsetLabel, driverValue = unsetLabel]) => (
          <p class="data">
            <EscapedText text={t('{0}: {1} (driver: {2})', name, currentValue, driverValue)} />
          </p>
        ))}
      </div>
      <button onClick={resetToDriver}>{t("Reset to the driver's job")}</button>
    </div>
  );
}
