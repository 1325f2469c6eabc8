import { InputError } from './errors';

/**
 * The download that is needed to read the split with index `split`, or the entire input if `split` is unset.
 */
export interface RequiredDownload {
  split?: number;
  bytes: number;
  /** Set only above `MAX_FILES_WITHOUT_CONSENT` files, since each file needs a separate request. */
  fileCount?: number;
}

/** The result of an operation that will run only if the user consents to a download. */
export interface ConsentResult {
  consent: { message: string; download: RequiredDownload };
}

export function isConsentResult(result: unknown): result is ConsentResult {
  return typeof result === 'object' && result !== null && 'consent' in result;
}

/**
 * Thrown to abort a read that needs the user's consent. The worker process converts it to a `ConsentResult`.
 */
export class ConsentRequiredError extends InputError {
  constructor(
    message: string,
    readonly download: RequiredDownload,
  ) {
    super(message);
  }

  toResult(): ConsentResult {
    return { consent: { message: this.message, download: this.download } };
  }
}
