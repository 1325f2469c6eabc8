// Removes a job's secrets from displayed text, including output from a server, a client or a reader.
import type { Conf, RuntimeOptions } from '../common/data/job';
import { InputError } from '../common/errors';
import { findEmbeddedSecrets } from '../common/secrets';
import { getSecretValues } from '../engine/conf/secrets';
import { redactToken } from './providers/webhdfs/redaction';

const SECRET_VARIABLES = ['AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];
/**
 * A secret shorter than this may occur inside unrelated text, so it is redacted only where it is a separate
 * token.
 */
const MIN_SUBSTRING_MATCH_LENGTH = 8;
/**
 * A secret shorter than this is not redacted, because the replacements would corrupt every message and reveal
 * its value.
 */
const MIN_SECRET_LENGTH = 4;
/**
 * `redactData` leaves these fields unchanged, with all that they contain. Every other string is redacted, so
 * a field that code reads, and does not only display, must be listed here.
 */
const UNREDACTED_FIELDS = new Set(
  [
    // The content of records and files.
    'key value bytes excerpt example instead guilty table columns metadata prefix terminator',
    // Configuration, paths and class names, which the receiver passes back in later requests.
    'conf job format charset path files root sources buildFiles layer hosts inMemoryHosts',
    'javaClass mapperClass keyClass valueClass classes unknownClasses widened',
    // Enumerations, which a short secret could equal.
    'type kind id severity verdict state action inMapper finding api planner flaw variants outcome call tailUncertainty',
  ].flatMap((names) => names.split(' ')),
);

/** A field with a dot in its name is a configuration property, such as a key in a failure's `fix`. */
const isUnredactedField = (field: string): boolean => UNREDACTED_FIELDS.has(field) || field.includes('.');

function getEncodedVariants(secret: string): string[] {
  const text = secret.trim().toWellFormed();
  // A PEM key is printed line by line, so each line is also a variant.
  const lines = text.split('\n').map((line) => line.trim());
  return [text, JSON.stringify(text).slice(1, -1), ...lines];
}

function redactSecret(text: string, secret: string): string {
  if (secret.length >= MIN_SUBSTRING_MATCH_LENGTH) return redactToken(text, secret);
  const escapedSecret = secret.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\w./-])${escapedSecret}(?![\\w/-]|[.:]\\w)`, 'g'), '…');
}

/**
 * Redacts the secrets in the environment variables, and the secrets of each job passed to `addJobSecrets()`.
 */
export class Redactor {
  /** Sorted longest first, because one secret may contain another. */
  private secrets: string[] = [];
  private readonly tokens = new Set<string>();

  constructor(conf: Conf = {}, runtimeOptions: Partial<RuntimeOptions> = {}) {
    this.addSecrets(SECRET_VARIABLES.flatMap((name) => process.env[name] ?? []));
    this.addJobSecrets(conf, runtimeOptions);
  }

  addJobSecrets(conf: Conf, { webhdfs, jvmOptions = [] }: Partial<RuntimeOptions> = {}): void {
    this.addSecrets([
      ...getSecretValues(conf),
      ...jvmOptions.flatMap((option) => findEmbeddedSecrets(option)),
    ]);
    for (const token of Object.values(webhdfs?.tokens ?? {})) this.tokens.add(token);
  }

  addSecrets(secrets: string[]): void {
    const variants = secrets.flatMap(getEncodedVariants).filter(({ length }) => length >= MIN_SECRET_LENGTH);
    this.secrets = [...new Set([...this.secrets, ...variants])].sort((a, b) => b.length - a.length);
  }

  redactText(text: string): string {
    return this.secrets.reduce(redactSecret, [...this.tokens].reduce(redactToken, text));
  }

  /** Returns a copy of the plain object `data`, with secrets redacted from all user-facing text. */
  redactData<Data>(data: Data): Data {
    return this.secrets.length + this.tokens.size === 0 ? data : (this.redactValue(data, '') as Data);
  }

  /** Redacts `error` in place, which preserves its class. */
  redactError(error: unknown): unknown {
    if (!(error instanceof InputError)) return error;
    Object.assign(error.details, this.redactData(error.details));
    return Object.assign(error, {
      message: this.redactText(error.message),
      stack: this.redactText(error.stack ?? ''),
    });
  }

  private redactValue(value: unknown, field: string): unknown {
    if (isUnredactedField(field)) return value;
    if (typeof value === 'string') return this.redactText(value);
    if (Array.isArray(value)) return value.map((item) => this.redactValue(item, field));

    if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, fieldValue]) => [
        field === 'unsetKeys' ? this.redactText(name) : name,
        this.redactValue(fieldValue, name),
      ]),
    );
  }
}
