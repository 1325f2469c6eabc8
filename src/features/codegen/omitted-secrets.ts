// Messages about the secrets that are omitted from copied code and generated tests.
import { t } from '@vscode/l10n';

/** Joins `keys` for use in a comment. Characters that could terminate the comment are replaced with `?`. */
const formatKeyList = (keys: string[]): string =>
  keys.map((key) => key.replace(/[^\w.-]|(?<=-)-/g, '?')).join(', ');

const isS3Key = (key: string): boolean => /\bfs\.s3[an]?\./.test(key);

/**
 * Returns comment lines that list the omitted secret `keys`, each line enclosed in `openingDelimiter` and
 * `closingDelimiter`.
 */
export function formatOmittedSecretsComment(
  keys: string[],
  openingDelimiter: string,
  closingDelimiter = '',
): string {
  if (keys.length === 0) return '';
  return [
    `Omitted secrets: ${formatKeyList(keys)}`,
    'Set these properties in the target environment, for example in core-site.xml or a Hadoop credential provider.',
    ...(keys.some(isS3Key)
      ? ["S3A's default providers also read AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN."]
      : []),
  ]
    .map((line) => `${openingDelimiter} ${line}${closingDelimiter}\n`)
    .join('');
}

export function formatOmittedSecretsNotice(keys: string[]): string {
  const remedy = keys.some(isS3Key)
    ? t(
        'Set these properties in a configuration file in the target environment, or provide S3 credentials through the AWS environment variables.',
      )
    : t('Set these properties in a configuration file in the target environment.');
  return `${t('Omitted secrets: {0}.', formatKeyList(keys))} ${remedy}`;
}
