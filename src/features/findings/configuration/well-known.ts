// Findings about well-known configuration keys. The findings are grouped and filtered, so that a full site
// configuration produces only a few findings.
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import { parseSize } from '../../../common/formatting/sizes';
import type { FindingContext } from '../context';
import type { PropertyHint, WellKnownKeyRule, ConfProperty } from './advice';
import { HADOOP_KEY_RULES, TOOL_KEY_RULES } from './hadoop-keys';
import { SPARK_KEY_RULES } from './spark-keys';

/**
 * Above this number of unread keys, the configuration is assumed to come from a site file rather than to be
 * written for this input.
 */
const SITE_CONF_KEY_THRESHOLD = 5;
const MAX_LISTED_KEYS = 4;
const KEY_RULES = [...SPARK_KEY_RULES, ...HADOOP_KEY_RULES, ...TOOL_KEY_RULES];

const includesKey = ({ keys }: WellKnownKeyRule, key: string): boolean =>
  keys instanceof RegExp ? keys.test(key) : keys.includes(key);

const normalizeValue = (value: string): string => parseSize(value) ?? value.trim().toLowerCase();

function hasDefaultValue({ defaults }: WellKnownKeyRule, { key, value }: ConfProperty): boolean {
  return defaults?.[key] !== undefined && normalizeValue(defaults[key]) === normalizeValue(value);
}

export const isWellKnownKey = (key: string): boolean => KEY_RULES.some((rule) => includesKey(rule, key));

/**
 * Returns the findings for the well-known keys in `properties`. `handledKeys` contains every key for which a
 * rule returned advice, even if its finding is suppressed. Messages never include a property's value.
 */
export function checkWellKnownKeys(
  context: FindingContext,
  properties: ConfProperty[],
  unreadCount: number,
): { findings: Finding[]; handledKeys: Set<string> } {
  const isSiteConf = unreadCount > SITE_CONF_KEY_THRESHOLD;
  const handledKeys = new Set<string>();
  const adviceByText = new Map<string, PropertyHint & { names: string[] }>();
  for (const rule of context.builtinFormat ? KEY_RULES : [...SPARK_KEY_RULES, ...HADOOP_KEY_RULES]) {
    for (const property of properties.filter(({ key }) => includesKey(rule, key) && !handledKeys.has(key))) {
      const advice = rule.getPropertyHint(context, property);
      if (!advice) continue;
      handledKeys.add(property.key);
      if (isSiteConf && (advice.importance === 'later-stage' || hasDefaultValue(rule, property))) continue;
      const group = adviceByText.get(advice.text) ?? { ...advice, names: [] };
      group.names.push(property.key);
      group.fix ??= advice.fix;
      adviceByText.set(advice.text, group);
    }
  }
  const findings = Array.from(adviceByText.values(), ({ names, text, importance, fix }): Finding => {
    const listedKeys = [...names.slice(0, MAX_LISTED_KEYS), ...(names.length > MAX_LISTED_KEYS ? ['…'] : [])];
    return {
      id: 'setting-ignored',
      severity: importance === 'misleading' || (importance === 'minor' && !isSiteConf) ? 'warning' : 'note',
      message: `${t('No effect on the previewed splits or records: {0}.', listedKeys.join(', '))} ${text}`,
      fix: fix ?? {
        label: t('Remove property'),
        conf: Object.fromEntries(names.map((name) => [name, null])),
      },
    };
  });
  return { findings, handledKeys };
}
