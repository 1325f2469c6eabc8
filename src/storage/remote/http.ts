// The HTTP client of the stores and of downloads.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { t } from '@vscode/l10n';
import { getProxyUrl, sendRequest, UNTRUSTED_CERTIFICATE_CODE } from './connect';
import { recordFetchIncrement } from './meter';

/** The result of an HTTP request: either a `status` and a `body`, or a `problem`. */
export interface HttpResult {
  /** The host and port of the last request, which differs from the requested host after a redirect. */
  host: string;
  /** Undefined if no complete response was received. */
  status?: number;
  headers?: IncomingHttpHeaders;
  body?: Uint8Array<ArrayBuffer>;
  /** The reason that there is no body. The text may contain the request URL. */
  problem?: string;
  timedOut?: boolean;
  /** Advice for a certificate or proxy failure. If `remedy` is set, a retry will not succeed. */
  remedy?: string;
}

export interface HttpOptions {
  method?: 'GET' | 'HEAD';
  /** The maximum time for which the server may send no data. */
  idleTimeoutMs: number;
  /** These headers are sent after a redirect only if the origin is unchanged. */
  headers?: Record<string, string>;
  /** The required body length of a successful response, in bytes. */
  exactLength?: number;
  /**
   * Returns the URL to follow after `redirectCount` earlier redirects, or undefined to reject the redirect.
   * With `never`, the redirect response itself is returned.
   */
  redirect?: 'never' | ((from: URL, to: URL, redirectCount: number) => URL | undefined);
  /** Returns true for a host that is treated as timed out without sending a request. */
  isHostTimedOut?: (host: string) => boolean;
}

const MAX_BODY_BYTES = 128 * 2 ** 20;
/** The redirect limit of the Fetch standard. */
const MAX_REDIRECTS = 20;

const createTimeoutResult = (host: string): HttpResult => ({ host, problem: 'timed out', timedOut: true });

/**
 * Describes a network error `code`. Returns undefined if Node's error message for `code` is already readable.
 */
function describeErrorCode(code = ''): string | undefined {
  if (code === 'ECONNREFUSED') return t('the connection was refused');
  if (/^(?:ENOTFOUND|EAI_)/.test(code)) return t('the host name cannot be resolved');
  if (/^E(?:HOST|NET)(?:UNREACH|DOWN)$/.test(code)) return t('there is no route to the host');
  if (code.startsWith('HPE_')) return t('the response is not valid HTTP');
  if (/^(?:ERR_SSL_|EPROTO)/.test(code))
    return t('the server does not support TLS, so its address must specify the unencrypted scheme');
  return /^(?:ECONNRESET|EPIPE)/.test(code) ? t('the connection was reset') : undefined;
}

function acceptHttpRedirect(_from: URL, to: URL, redirectCount: number): URL | undefined {
  return redirectCount < MAX_REDIRECTS && ['http:', 'https:'].includes(to.protocol) ? to : undefined;
}

/** Returns the body of a 2xx response, or undefined for any other result. */
export function getSuccessBody({ status = 0, body }: HttpResult): Uint8Array<ArrayBuffer> | undefined {
  return status >= 200 && status < 300 ? body : undefined;
}

/** Returns the body in a dedicated buffer, which can be transferred to another thread. */
async function readBody(
  response: IncomingMessage,
  expectedLength: number | undefined,
  idleTimer: NodeJS.Timeout,
): Promise<Uint8Array<ArrayBuffer>> {
  // If the length is known, each chunk is copied directly to its final offset.
  let body = new Uint8Array(Buffer.allocUnsafeSlow(expectedLength ?? 0).buffer);
  let length = 0;
  response.on('data', (chunk: Uint8Array) => {
    idleTimer.refresh();
    recordFetchIncrement(chunk.length, 0);
    const end = length + chunk.length;
    if (end > (expectedLength ?? MAX_BODY_BYTES))
      return void response.destroy(new Error('the response body exceeds the expected length'));
    if (end > body.length) {
      const previousBody = body;
      body = new Uint8Array(2 * end);
      body.set(previousBody);
    }
    body.set(chunk, length);
    length = end;
  });
  await finished(response);
  return length === body.length ? body : body.slice(0, length);
}

async function readResponse(
  response: IncomingMessage,
  host: string,
  exactLength: number | undefined,
  idleTimer: NodeJS.Timeout,
): Promise<HttpResult> {
  const status = response.statusCode!;
  const expectedLength = status < 300 ? exactLength : undefined;
  const body = await readBody(response, expectedLength, idleTimer);
  // A server that stops during a response may close the connection without an error.
  if (expectedLength !== undefined && body.length !== expectedLength)
    return { host, problem: `received ${body.length} of ${expectedLength} bytes` };
  return { host, status, headers: response.headers, body };
}

function createErrorResult(url: URL, { code = '', message }: NodeJS.ErrnoException): HttpResult {
  const { host } = url;
  if (code === 'ETIMEDOUT') return createTimeoutResult(host);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return {
      host,
      problem: t('the server certificate does not match the host name'),
      remedy: t('Use a host name that the certificate lists.'),
    };
  if (code.endsWith('CERTIFICATE_REQUIRED'))
    return {
      host,
      problem: t('the server requires a client certificate'),
      remedy: t(
        'Run the format on the JVM (--jvm), with the client certificate configured in ssl-client.xml.',
      ),
    };
  if (UNTRUSTED_CERTIFICATE_CODE.test(code)) {
    const remedy = t(
      "Add the certificate authority to the system's certificates, or set NODE_EXTRA_CA_CERTS to its PEM file.",
    );
    return { host, problem: t('the server certificate is not trusted ({0})', message), remedy };
  }
  const problem = describeErrorCode(code) ?? message;
  return getProxyUrl(url) && /^(?:ECONNREFUSED|ENOTFOUND|EAI_|E\w+UNREACH|Proxy )/.test(code || message)
    ? createProxyErrorResult(url, problem)
    : { host, problem };
}

const createProxyErrorResult = (url: URL, reason: string): HttpResult => ({
  host: url.host,
  problem: t('the proxy {0} did not forward the request ({1})', getProxyUrl(url)!.host, reason),
  remedy: t('Check HTTPS_PROXY or the setting http.proxy, or list the server in NO_PROXY.'),
});

/** Makes one request, and follows its redirects. Never throws. */
export async function sendHttpGet(
  initialUrl: URL,
  {
    method = 'GET',
    idleTimeoutMs,
    headers = {},
    exactLength,
    redirect = acceptHttpRedirect,
    isHostTimedOut,
  }: HttpOptions,
): Promise<HttpResult> {
  const controller = new AbortController();
  const idleTimer = setTimeout(() => controller.abort(), idleTimeoutMs);
  let url = initialUrl;
  try {
    for (let redirectCount = 0; !isHostTimedOut?.(url.host); redirectCount++) {
      recordFetchIncrement(0, 1);
      const response = await sendRequest(
        url,
        method,
        url.origin === initialUrl.origin ? headers : {},
        controller.signal,
      );
      idleTimer.refresh();
      const status = response.statusCode!;
      // The proxy agent returns a proxy's rejection as if it were the server's response.
      if (url.protocol === 'https:' && !('encrypted' in response.socket))
        return createProxyErrorResult(url, `HTTP ${status}`);
      const location = status >= 300 && status < 400 ? response.headers.location : undefined;
      if (location === undefined || redirect === 'never')
        return await readResponse(response, url.host, exactLength, idleTimer);
      response.resume();
      const locationUrl = new URL(location, url);
      const target = redirect(url, locationUrl, redirectCount);
      if (!target)
        return { host: locationUrl.host, status, problem: 'the redirect cannot be followed safely' };
      url = target;
    }
    return createTimeoutResult(url.host);
  } catch (error) {
    return controller.signal.aborted
      ? createTimeoutResult(url.host)
      : createErrorResult(url, error as NodeJS.ErrnoException);
  } finally {
    clearTimeout(idleTimer);
  }
}
