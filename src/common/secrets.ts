// Detects secrets by the name of a key or by the format of a value.

/**
 * The suffixes of secret key names. Hadoop's sensitive keys and Spark's redaction pattern are similar, but
 * both also match keys such as `fs.s3a.delegation.token.binding`, which a copied job needs in order to run.
 */
const SECRET_KEY_SUFFIXES = [
  'secret(?:\\.id)?|password|passwd|passphrase|pwd|(?:key|trust)store\\.pass|credentials?',
  '(?:secret|access|session|private|api|account|shared|encryption|master|sas)\\.?key(?:\\.id|\\.list)?',
  '(?:session|security|access|refresh|auth|bearer|sas)\\.?token|hadoop\\.tokens',
  '(?:zk|zookeeper)\\.auth|header\\.authorization',
];
const SECRET_SUFFIX_PATTERN = new RegExp(`(?:${SECRET_KEY_SUFFIXES.join('|')})$`);
/** A key that ends in "token" is often a parser option, so its value is also checked. */
const TOKEN_KEY_PATTERN = /(?:^|\.)token$/;
/** Azure's secret keys end in the account name, so a suffix does not identify them. */
const AZURE_SECRET_KEY_PATTERN =
  /\bfs\.azure\.(?:account\.key\b|sas\.(?!token\.|expiry\.)|.*\.refresh\.token\.(?!endpoint\b))/;
const SECRET_SEGMENT_PATTERN = /(?:^|\.)(?:secret|password)\./;
/**
 * Matches keys that describe a secret's location or use, and per-bucket keys, since a bucket may have any
 * name.
 */
const NON_SECRET_KEY_PATTERN =
  /\.(?:file|path|alias|provider|class|impl|type|name|length|algorithm|dir)$|\bfs\.s3a\.bucket\./;
const MAX_KEY_CHARACTERS = 1000;

/** `awsSecretAccessKey` and `AWS_SECRET_ACCESS_KEY` both become `aws.secret.access.key`. */
const normalizeKey = (key: string): string =>
  key
    .trim()
    .slice(-MAX_KEY_CHARACTERS)
    .replace(/(?<=[a-z\d])(?=[A-Z])|[_-]/g, '.')
    .toLowerCase();

/**
 * Returns whether `key` is the name of a secret. If `value` is passed, also checks its format: a boolean or
 * an empty value is never a secret.
 */
export function isSecretKey(key: string, value?: string): boolean {
  if (value !== undefined && /^(?:true|false|)$/i.test(value.trim())) return false;
  const normalizedKey = normalizeKey(key);
  if (SECRET_SUFFIX_PATTERN.test(normalizedKey) || AZURE_SECRET_KEY_PATTERN.test(normalizedKey)) return true;
  if (TOKEN_KEY_PATTERN.test(normalizedKey))
    return value === undefined || /^[^\s<>]{16}[^\s<>]*$/.test(value.trim());
  return SECRET_SEGMENT_PATTERN.test(normalizedKey) && !NON_SECRET_KEY_PATTERN.test(normalizedKey);
}

/**
 * Matches `KEY:SECRET@` before the bucket in an S3 URL. A bucket name has no colon or `@`, and a secret may
 * contain slashes.
 */
const S3_CREDENTIALS_PATTERN = /(?<=\bs3[an]?:\/\/)[^\s,/:@]{0,256}(?::[^\s@]{0,256})?@/gi;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)=/g;
const ASSIGNED_VALUE = /"([^"]*)|'([^']*)|([^\s;&,]*)/y;
/** Matches keys whose values describe the data format, in which `password=` is ordinary text. */
const DATA_FORMAT_KEY_PATTERN = /(?:regex|pattern|delimiter|separator|sep)$/i;

export const hasS3Credentials = (url: string): boolean => url.search(S3_CREDENTIALS_PATTERN) >= 0;
export const withoutS3Credentials = (url: string): string => url.replace(S3_CREDENTIALS_PATTERN, '');

function* findAssignedSecrets(value: string): Generator<string, void, void> {
  let end = 0;
  for (const { 0: match, 1: name, index } of value.matchAll(ASSIGNMENT)) {
    // An Azure SAS URL has its signature in the `sig` parameter.
    const key = name === 'sig' ? 'sas.token' : name.replace(/^-D/, '');
    if (index < end || !isSecretKey(key)) continue;
    ASSIGNED_VALUE.lastIndex = index + match.length;
    const text = ASSIGNED_VALUE.exec(value)!.slice(1).join('');
    end = ASSIGNED_VALUE.lastIndex;
    if (isSecretKey(key, text)) yield text;
  }
}

/**
 * Returns the secrets that are embedded in `value`, such as in a URL, a JDBC URL or JVM options. `key` is the
 * name of the property.
 */
export function findEmbeddedSecrets(value: string, key = ''): string[] {
  if (DATA_FORMAT_KEY_PATTERN.test(key)) return [];
  return [
    ...(value.match(S3_CREDENTIALS_PATTERN) ?? []).flatMap((credentials) =>
      credentials.slice(0, -1).split(':'),
    ),
    ...Array.from(value.matchAll(URL_PASSWORD), ([, password]) => password),
    ...findAssignedSecrets(value),
  ].filter((text) => text !== '' && !isVariableReference(text));
}

/**
 * Returns whether `value` is only a variable reference. Returns false for `${env.NAME:-fallback}`, which
 * contains a literal value.
 */
export const isVariableReference = (value: string): boolean =>
  /^\$\{(?!env\.[^}-]*-)[^}$ ]+\}$/.test(value.trim());

const PLACEHOLDER_PATTERN = /^\$\{inputformat\.secret\.([\da-f-]{36})\}$/;

/**
 * Returns the placeholder that a panel stores instead of the secret `id`, whose value stays in the editor.
 * The placeholder references an unset variable, so it is never used to sign a request.
 */
export const createPlaceholder = (id: string): string => `\${inputformat.secret.${id}}`;
export const parsePlaceholderId = (value: string | undefined): string | undefined =>
  PLACEHOLDER_PATTERN.exec(value ?? '')?.[1];
