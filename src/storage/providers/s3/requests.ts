// Sends requests to a bucket, with signing, region redirects and retries.
import { createHash } from 'node:crypto';
import { sendHttpGet } from '../../remote/http';
import { RequestRetrier } from '../../remote/retry';
import { AwsCredentialsResolver } from './credentials';
import { REGION_PATTERN, type S3Endpoint } from './endpoint';
import { EXPIRED_TOKEN_CODE } from './failures';
import { getChildText, parseXml, type S3Response } from './responses';
import { getBucketUrl, resolveBucketLocation, type S3BucketLocation } from './bucket-location';

/** Allows one correction each for the region, the clock skew and the credentials. */
const MAX_CORRECTIONS = 3;
/** S3 allows 15 minutes of clock skew, and other servers allow less. */
const MAX_SKEW_MS = 4 * 60_000;

export interface S3Request {
  method?: 'HEAD';
  /** Absent for a request about the bucket. */
  key?: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  exactLength?: number;
}

/** The discovered region of each bucket, cached so that a later plan is not redirected again. */
const bucketRegions = new Map<string, string>();

const isThrottled = ({ status }: S3Response): boolean => status === 503 || status === 429;

export class S3HttpClient {
  private readonly retrier = new RequestRetrier();
  private readonly bucketId: string;
  private pendingConnection?: Promise<{
    location: S3BucketLocation;
    credentialsResolver: AwsCredentialsResolver;
  }>;
  private clockOffsetMs = 0;

  constructor(private readonly endpoint: S3Endpoint) {
    this.bucketId = endpoint.server + endpoint.bucket;
  }

  private resolveConnection(): Promise<{
    location: S3BucketLocation;
    credentialsResolver: AwsCredentialsResolver;
  }> {
    this.pendingConnection ??= resolveBucketLocation(this.endpoint).then((location) => ({
      location,
      credentialsResolver: new AwsCredentialsResolver(this.endpoint.credentialsChoice, location.region),
    }));
    return this.pendingConnection;
  }

  private async getRegion(): Promise<string> {
    return bucketRegions.get(this.bucketId) ?? (await this.resolveConnection()).location.region;
  }

  async send(request: S3Request): Promise<S3Response> {
    for (let correctionCount = 0; ; correctionCount++) {
      const offsetMs = this.clockOffsetMs;
      const response = await this.retrier.run<S3Response>({
        sendAttempt: (isHostTimedOut) => this.sendSignedRequest(request, isHostTimedOut),
        isTransient: ({ code }) => code === 'RequestTimeout',
        isThrottled,
      });
      if (correctionCount === MAX_CORRECTIONS || !(await this.correctRequestParameters(response, offsetMs)))
        return response;
    }
  }

  /**
   * Corrects the region, clock offset or credentials after a rejection. Returns whether a retry would send a
   * different request.
   */
  private async correctRequestParameters(
    { status = 0, headers, code = '', redirectRegion, keys }: S3Response,
    offsetMs: number,
  ): Promise<boolean> {
    if (redirectRegion) {
      bucketRegions.set(this.bucketId, redirectRegion);
      return true;
    }
    if (status !== 400 && status !== 403) return false;
    const skewMs = Date.parse(headers?.date ?? '') - Date.now();
    if (keys && Math.abs(skewMs - offsetMs) > MAX_SKEW_MS) {
      this.clockOffsetMs = skewMs;
      return true;
    }
    if (!EXPIRED_TOKEN_CODE.test(code) && code !== 'InvalidAccessKeyId' && code !== 'InvalidToken')
      return false;
    const { credentialsResolver } = await this.resolveConnection();
    await credentialsResolver.invalidate(keys);
    const renewedKeys = await credentialsResolver.getKeys();
    return renewedKeys?.accessKeyId !== keys?.accessKeyId || renewedKeys?.sessionToken !== keys?.sessionToken;
  }

  private buildHeaders({ key, headers }: S3Request): Record<string, string> {
    const { requesterPays, customerKey } = this.endpoint;
    const sseHeaderPrefix = 'x-amz-server-side-encryption-customer';
    return {
      ...headers,
      ...(requesterPays && { 'x-amz-request-payer': 'requester' }),
      ...(key !== undefined &&
        customerKey && {
          [`${sseHeaderPrefix}-algorithm`]: 'AES256',
          [`${sseHeaderPrefix}-key`]: customerKey,
          [`${sseHeaderPrefix}-key-md5`]: createHash('md5').update(customerKey, 'base64').digest('base64'),
        }),
    };
  }

  private async sendSignedRequest(
    request: S3Request,
    isHostTimedOut: (host: string) => boolean,
  ): Promise<S3Response> {
    const { escapeUri, Sha256, SignatureV4 } = await import('./aws');
    const { location, credentialsResolver } = await this.resolveConnection();
    const [region, keys] = await Promise.all([this.getRegion(), credentialsResolver.getKeys()]);
    const { method = 'GET', key = '', query = {}, exactLength } = request;
    const url = new URL(
      (await getBucketUrl(location, region, this.endpoint.bucket)) + key.split('/').map(escapeUri).join('/'),
    );
    url.search = Object.entries(query)
      .map(([name, value]) => `${name}=${escapeUri(value)}`)
      .join('&');
    let headers: Record<string, string> = { ...this.buildHeaders(request), host: url.host };
    if (keys) {
      const signer = new SignatureV4({
        credentials: keys,
        region,
        service: 's3',
        sha256: Sha256,
        uriEscapePath: false,
      });
      const { protocol, hostname, pathname: path } = url;
      const signingDate = new Date(Date.now() + this.clockOffsetMs);
      ({ headers } = await signer.sign(
        { method, protocol, hostname, path, query, headers },
        { signingDate },
      ));
    }
    const { idleTimeoutMs } = this.endpoint;
    // Only the region is read from a redirect. Following its location could send a signed request to an
    // arbitrary host.
    const httpResult = await sendHttpGet(url, {
      method,
      headers,
      idleTimeoutMs,
      exactLength,
      isHostTimedOut,
      redirect: 'never',
    });
    const { status = 0 } = httpResult;
    if (status < 300) return { ...httpResult, keys };
    const error = parseXml(httpResult.body);
    const bucketRegion =
      httpResult.headers?.['x-amz-bucket-region']?.toString() ?? getChildText(error, 'Region');
    const isWrongRegion =
      status <= 400 &&
      bucketRegion !== undefined &&
      bucketRegion !== region &&
      REGION_PATTERN.test(bucketRegion);
    return {
      ...httpResult,
      keys,
      code: getChildText(error, 'Code'),
      serverMessage: getChildText(error, 'Message'),
      redirectRegion: isWrongRegion ? bucketRegion : undefined,
    };
  }
}
