import { t } from '@vscode/l10n';
import { ConsentRequiredError, type RequiredDownload } from '../../../common/consent';
import { type InputFile, sumFileLengths } from '../../../common/data/splits';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { getScheme } from '../../../engine/fs/path';
import type { JobReader } from '../../../runtimes/contract/runtime';

export const MAX_BYTES_WITHOUT_CONSENT = 4 * 2 ** 20;
/** The file count is also limited, because each file needs at least one request regardless of its size. */
const MAX_FILES_WITHOUT_CONSENT = 100;
const MAX_FOOTERS_WITHOUT_CONSENT = 8;

type DownloadRange = Pick<InputFile, 'path' | 'length'>;

/**
 * Returns the size of the download for `ranges` if it exceeds the byte or file limit and so needs consent,
 * otherwise undefined.
 */
export function estimateLargeDownload(ranges: DownloadRange[]): RequiredDownload | undefined {
  const remoteRanges = ranges.filter(({ path, length }) => length > 0 && getScheme(path));
  const [bytes, files] = [sumFileLengths(remoteRanges), new Set(remoteRanges.map(({ path }) => path)).size];
  if (files > MAX_FILES_WITHOUT_CONSENT) return { bytes, fileCount: files };
  return bytes > MAX_BYTES_WITHOUT_CONSENT ? { bytes } : undefined;
}

export const isLargeDownload = (ranges: DownloadRange[]): boolean =>
  estimateLargeDownload(ranges) !== undefined;

export function createConsentError(download: RequiredDownload): ConsentRequiredError {
  const message = t(
    'Reading up to this position requires downloading up to {0}.',
    formatDownloadSize(download),
  );
  return new ConsentRequiredError(message, download);
}

/** Tracks the large downloads to which the user has consented. */
export class DownloadConsent {
  /** The download for the entire input, or undefined if it is too small to need consent. */
  readonly fullDownload?: RequiredDownload;
  private isFullDownloadGranted = false;
  private readonly grantedSplits = new Set<number>();

  constructor(
    private readonly plannedJob: JobReader,
    private readonly files: DownloadRange[],
  ) {
    this.fullDownload = estimateLargeDownload(files);
  }

  /** Whether the input needs consent and the user has consented to downloading all of it. */
  get isFullDownloadActive(): boolean {
    return this.fullDownload !== undefined && this.isFullDownloadGranted;
  }

  grantConsent(split: number | undefined): void {
    if (split === undefined) this.isFullDownloadGranted = true;
    else this.grantedSplits.add(split);
  }

  revokeConsent(): void {
    this.isFullDownloadGranted = false;
    this.grantedSplits.clear();
  }

  /** The download for the entire input if it still needs consent, otherwise undefined. */
  get pendingInputDownload(): RequiredDownload | undefined {
    return this.isFullDownloadGranted ? undefined : this.fullDownload;
  }

  /**
   * Returns whether the input needs consent, and the user has consented neither to the entire input nor to
   * `split`.
   */
  needsConsent(split?: number): boolean {
    return this.pendingInputDownload !== undefined && (split === undefined || !this.grantedSplits.has(split));
  }

  /**
   * Whether even reading the footers needs consent: the input exceeds `MAX_FOOTERS_WITHOUT_CONSENT` files.
   */
  get needsConsentForFooters(): boolean {
    return this.pendingInputDownload !== undefined && this.files.length > MAX_FOOTERS_WITHOUT_CONSENT;
  }

  /**
   * Returns the download for reading `split` if it still needs consent. `maxBytes` is an upper bound on the
   * bytes to read.
   */
  async estimateSplitDownload(split: number, maxBytes = Infinity): Promise<RequiredDownload | undefined> {
    if (!this.pendingInputDownload || this.grantedSplits.has(split) || maxBytes <= MAX_BYTES_WITHOUT_CONSENT)
      return undefined;
    const [{ parts }] = await this.plannedJob.getSplits(split, 1, true);
    const download = estimateLargeDownload(parts);
    return download && { split, ...download };
  }

  /**
   * Returns a guard for a search for rows, which can skip any number of empty splits. Call the guard with
   * each empty split. The guard returns the download that needs consent once those splits cover more than
   * `MAX_FILES_WITHOUT_CONSENT` files.
   */
  createEmptySplitGuard(): (split: number) => Promise<RequiredDownload | undefined> {
    const files = new Set<string>();
    return async (split) => {
      if (this.pendingInputDownload?.fileCount === undefined) return undefined;
      const [{ parts }] = await this.plannedJob.getSplits(split, 1, true);
      for (const { path, length } of parts) if (length > 0) files.add(path);
      return files.size > MAX_FILES_WITHOUT_CONSENT ? this.pendingInputDownload : undefined;
    };
  }

  /** Throws `ConsentRequiredError` if reading `split` needs consent. */
  async requireConsent(split: number, maxBytes?: number): Promise<void> {
    const download = await this.estimateSplitDownload(split, maxBytes);
    if (download) throw createConsentError(download);
  }
}
