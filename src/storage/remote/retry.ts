// The retry policy of every store: the retriable failures, the number of attempts, and the backoff.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { HttpResult } from './http';

const MAX_ATTEMPTS = 6;
/** A throttled request gets more attempts, with a total backoff of 13 to 26 seconds. */
const MAX_THROTTLED_ATTEMPTS = 10;
const INITIAL_BACKOFF_MS = 50;
/**
 * The cooldown after a timeout or throttling, during which a timed-out host is skipped and a throttled
 * request gets no extra attempts. The cooldown covers the reads that immediately follow a failure, such as
 * those for findings.
 */
const HOST_COOLDOWN_MS = 10_000;
const MAX_TIMED_OUT_HOSTS = 32;

/** A store's instructions for retrying after a transient failure. */
export interface RetryDecision {
  /** Whether to report the earlier failure, because it is more informative than this failure. */
  keepsEarlierFailure?: boolean;
  /** Whether to retry without a backoff, because the next attempt sends a different request. */
  skipsBackoff?: boolean;
}

/**
 * A request that can be retried. A store with one server and only standard HTTP failures needs only
 * `attempt`.
 */
export interface RetriableRequest<Outcome extends HttpResult> {
  /** The number of alternate servers. Each server adds one attempt. */
  readonly alternateServerCount?: number;
  /** Sends the request once. Pass `isHostTimedOut` to the HTTP client. */
  sendAttempt(isHostTimedOut: (host: string) => boolean): Promise<Outcome>;
  /** Identifies the transient failures that the HTTP status does not indicate. */
  isTransient?(result: Outcome): boolean;
  /** Identifies the transient failures that indicate throttling by the server. */
  isThrottled?(result: Outcome): boolean;
  /** Prepares the next attempt, for example by selecting another server. */
  prepareRetry?(failure: Outcome): Promise<RetryDecision>;
}

export function hasTransientStatus({ status, remedy }: HttpResult): boolean {
  return status === undefined ? !remedy : status === 429 || status >= 500;
}

/** Retries the requests of one store, and tracks the hosts that timed out. */
export class RequestRetrier {
  /** The hosts that timed out recently. A request to such a host fails immediately. */
  private readonly timedOutHosts = new LRUCache<string, true>({
    max: MAX_TIMED_OUT_HOSTS,
    ttl: HOST_COOLDOWN_MS,
  });
  /**
   * After a request exhausts its attempts while throttled, later requests get no extra attempts until this
   * time.
   */
  private throttledUntilMs = 0;

  /** Returns the first result that is not transient, or else the failure to report. */
  async run<Result extends HttpResult>(request: RetriableRequest<Result>): Promise<Result> {
    /**
     * The hosts that timed out for this request. Each host may time out only once per request, even if its
     * entry in `timedOutHosts` expires.
     */
    const requestTimedOutHosts = new Set<string>();
    const isHostTimedOut = (host: string): boolean =>
      requestTimedOutHosts.has(host) || this.timedOutHosts.has(host);
    let failure: Result | undefined;
    let maxAttempts = MAX_ATTEMPTS;
    for (let attempt = 1; attempt <= maxAttempts + (request.alternateServerCount ?? 0); attempt++) {
      const result = await request.sendAttempt(isHostTimedOut);
      if (!hasTransientStatus(result) && !request.isTransient?.(result)) return result;
      if (result.timedOut && !isHostTimedOut(result.host)) {
        requestTimedOutHosts.add(result.host);
        this.timedOutHosts.set(result.host, true);
      }
      const { keepsEarlierFailure, skipsBackoff } = (await request.prepareRetry?.(result)) ?? {};
      if (!failure || !keepsEarlierFailure) failure = result;
      const isThrottled = request.isThrottled?.(result);
      if (isThrottled && performance.now() > this.throttledUntilMs) maxAttempts = MAX_THROTTLED_ATTEMPTS;
      // Add jitter, so that requests that were throttled together do not retry together.
      const jitterFactor = isThrottled ? 1 - Math.random() / 2 : 1;
      if (!skipsBackoff && !result.timedOut && attempt < maxAttempts)
        await sleep(jitterFactor * INITIAL_BACKOFF_MS * 2 ** (attempt - 1));
    }
    if (request.isThrottled?.(failure!)) this.throttledUntilMs = performance.now() + HOST_COOLDOWN_MS;
    for (const host of requestTimedOutHosts) this.timedOutHosts.set(host, true);
    return failure!;
  }
}
