// Sends one request to a NameNode, and follows its redirect to a DataNode.
import { getSuccessBody, type HttpOptions, type HttpResult, sendHttpGet } from '../../remote/http';

/** Has a `body` only on success. For a RemoteException, `problem` is the exception's message. */
export interface WebHdfsResponse extends HttpResult {
  /** The class of a RemoteException. */
  exception?: string;
}

interface ExceptionJson {
  RemoteException: { exception: unknown; message: unknown };
}

const MAX_REDIRECTS = 3;

function parseRemoteException(body: Uint8Array): Pick<WebHdfsResponse, 'exception' | 'problem'> {
  try {
    const { exception, message } = (JSON.parse(Buffer.from(body).toString()) as ExceptionJson)
      .RemoteException;
    return { exception: String(exception), problem: String(message) };
  } catch {
    // A proxy or an authentication filter responds with HTML.
    return {};
  }
}

/**
 * Restores the requested path in the redirect URL `to`. A NameNode normalizes the path to Unicode NFC, which
 * HDFS treats as a different file.
 */
function withRequestedPath(from: URL, to: URL): URL {
  const target = new URL(to);
  const normalizePath = ({ pathname }: URL): string => decodeURIComponent(pathname).normalize('NFC');
  try {
    if (normalizePath(target) === normalizePath(from)) target.pathname = from.pathname;
  } catch {
    // Keep the redirect's path: a gateway's path is not necessarily valid UTF-8.
  }
  return target;
}

function resolveSafeRedirect(from: URL, to: URL, redirectCount: number): URL | undefined {
  // The URL contains the token, so a redirect must not downgrade from TLS.
  const isSafe = ['https:', from.protocol].includes(to.protocol);
  return isSafe && redirectCount < MAX_REDIRECTS ? withRequestedPath(from, to) : undefined;
}

/** Never throws: a failure is returned in the response. */
export async function sendWebHdfsRequest(
  url: URL,
  options: Omit<HttpOptions, 'redirect'>,
): Promise<WebHdfsResponse> {
  const httpResult = await sendHttpGet(url, { ...options, redirect: resolveSafeRedirect });
  const { host, status, body } = httpResult;
  return body && !getSuccessBody(httpResult) ? { host, status, ...parseRemoteException(body) } : httpResult;
}
