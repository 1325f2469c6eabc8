import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { FormatOption } from '../../../common/data/job';
import { postToHost } from '../../state/host';
import { changeSettings, format, settings } from '../../state/state';
import { Checkbox, OptionField } from '../../widgets/fields';
import { OtherKeys } from './other-keys';

const CHARSETS = [
  'utf-8',
  'gbk',
  'gb18030',
  'big5',
  'shift_jis',
  'euc-jp',
  'euc-kr',
  'windows-1252',
  'windows-1250',
  'windows-1251',
  'koi8-r',
  'utf-16le',
];

export function MoreOptions({
  options,
  advanced,
}: {
  options: FormatOption[];
  advanced: FormatOption[];
}): ComponentChildren {
  const { charset = 'utf-8', jvm, conf } = settings.value;
  return (
    <div class="more" id="more">
      <div class="fields">
        {advanced.map((option) => (
          <OptionField key={option.key} option={option} />
        ))}
        <label class="field">
          {t('Display charset')}
          <select
            value={charset}
            onChange={({ currentTarget: { value } }) =>
              changeSettings({ charset: value === 'utf-8' ? undefined : value })
            }
          >
            {[...new Set([...CHARSETS, charset])].map((name) => (
              <option value={name}>{name === 'windows-1252' ? 'Latin-1' : name.toUpperCase()}</option>
            ))}
          </select>
        </label>
        {format.value?.hasInputFormat && (
          <Checkbox
            label={t('Run on the JVM')}
            checked={jvm === true}
            onChange={(checked) => changeSettings({ jvm: checked })}
          />
        )}
        <button onClick={() => postToHost({ type: 'action', action: 'loadXml' })}>
          {t('Load configuration…')}
        </button>
        <button disabled={Object.keys(conf).length === 0} onClick={() => changeSettings({ conf: {} })}>
          {t("Reset to Hadoop's defaults")}
        </button>
      </div>
      <OtherKeys formatOptions={options} />
      <dl class="facts faint">
        {options.map(({ label, key }) => (
          <>
            <dt>{label}</dt>
            <dd>{key}</dd>
          </>
        ))}
      </dl>
    </div>
  );
}
