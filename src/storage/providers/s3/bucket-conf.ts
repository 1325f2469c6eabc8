// Reads S3A properties, with the per-bucket overrides of one bucket.
import { t } from '@vscode/l10n';
import type { S3Access } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import { type Configuration, createDetachedConfiguration } from '../../../engine/conf/configuration';
import { S3_ANONYMOUS_KEY, S3_PROFILE_KEY } from '../../../engine/conf/s3-keys';

const S3A_PREFIX = 'fs.s3a.';
export const CREDENTIALS_PROVIDER_OPTION = 'aws.credentials.provider';

export { S3_ANONYMOUS_KEY, S3_PROFILE_KEY };

export class S3BucketConf {
  constructor(
    readonly conf: Configuration,
    private readonly bucket: string,
    private readonly access: S3Access = {},
  ) {}

  /**
   * Returns the configuration key for `option`, such as `endpoint`: the per-bucket key if it is set,
   * otherwise the global key.
   */
  getKey(option: string): string {
    if (option === S3_PROFILE_KEY) return option;
    const bucketKey = `${S3A_PREFIX}bucket.${this.bucket}.${option}`;
    return this.conf.getRaw(bucketKey) === undefined ? S3A_PREFIX + option : bucketKey;
  }

  /** Returns undefined for an empty value, because a job XML lists unset options as empty. */
  get(option: string): string | undefined {
    const key = this.getKey(option);
    // Check `getRaw()` first: `getTrimmed()` would report an unset key as requested by the user's reader.
    return (this.conf.getRaw(key) && this.conf.getTrimmed(key)) || undefined;
  }

  getList(option: string): string[] {
    return this.get(option)?.match(/[^\s,]+/g) ?? [];
  }

  /**
   * Returns an option that selects the endpoint or the credentials. In an untrusted workspace, throws unless
   * the value equals `defaultValue` or the value in the user settings.
   */
  getRestrictedOption(option: string, defaultValue?: string): string | undefined {
    const value = this.get(option);
    const { trustedConf } = this.access;
    if (!trustedConf || value === undefined || value.toLowerCase() === defaultValue) return value;
    if (new S3BucketConf(createDetachedConfiguration(trustedConf), this.bucket).get(option) === value)
      return value;
    const key = this.getKey(option);
    throw new InputError(t('An untrusted workspace cannot set {0}.', key), {
      key,
      remedy: t('Trust the workspace, or set the key in inputformat.defaults.conf in your user settings.'),
      action: 'trust',
    });
  }

  /** Parses `option` with `readValue`, or returns undefined if the option is not set. */
  parseOption<Value>(
    option: string,
    readValue: (conf: Configuration, key: string) => Value,
  ): Value | undefined {
    return this.get(option) === undefined ? undefined : readValue(this.conf, this.getKey(option));
  }

  createOptionError(option: string, remedy: string): InputError {
    const key = this.getKey(option);
    return new InputError(t('The value of {0} is invalid or unsupported.', key), { key, remedy });
  }
}

export const isTrue = (value: string | undefined): boolean => value?.toLowerCase() === 'true';
