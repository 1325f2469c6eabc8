// Sends one request, using the proxy from the environment and the system's certificate authorities.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { SecureContext } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { createSystemTrustContext } from './certificates';

export const UNTRUSTED_CERTIFICATE_CODE = /^(?!ERR_SSL_).*CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/;

type ProxyConnectMethod = HttpsProxyAgent<string>['connect'];

/**
 * Returns a tunnel socket only after its TLS handshake. Node 26 discards a new socket that has buffered
 * bytes, and with a fast proxy the server's first handshake message may already be buffered.
 */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(
    request: Parameters<ProxyConnectMethod>[0],
    options: Parameters<ProxyConnectMethod>[1] & { handshakeSignal?: AbortSignal },
  ): ReturnType<ProxyConnectMethod> {
    const socket = await super.connect(request, options);
    try {
      if ('encrypted' in socket) await once(socket, 'secureConnect', { signal: options.handshakeSignal });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }
}

const agents = new Map<string, http.Agent>();
let secureContext: SecureContext | undefined;

/** Only HTTPS requests use a proxy, because a proxy could read the token in an HTTP request. */
export function getProxyUrl(url: URL): URL | undefined {
  const proxy = url.protocol === 'https:' && getProxyForUrl(url.href);
  if (!proxy) return undefined;
  // `getProxyForUrl()` adds the request's scheme to a proxy that has none, but nearly all proxies use plain
  // HTTP.
  const hasExplicitScheme = Object.values(process.env).includes(proxy);
  return new URL(hasExplicitScheme ? proxy : proxy.replace(/^https:/, 'http:'));
}

function enableSystemCertificates(): SecureContext {
  if (secureContext !== createSystemTrustContext()) agents.clear();
  secureContext = createSystemTrustContext();
  return secureContext;
}

/** Returns an agent for another library's client, which cannot retry with the system's certificates. */
export function createSystemCertificateAgent(url: URL): http.Agent {
  enableSystemCertificates();
  return getAgent(url) ?? new https.Agent({ secureContext });
}

function getAgent(url: URL): http.Agent | undefined {
  const proxy = getProxyUrl(url);
  if (proxy && !agents.has(proxy.href))
    agents.set(proxy.href, new TunnelAgent(proxy, { keepAlive: true, secureContext }));
  return proxy && agents.get(proxy.href);
}

export async function sendRequest(
  url: URL,
  method: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  const initialSecureContext = secureContext;
  // Node does not pass `signal` to an agent, so it is also passed as `handshakeSignal`.
  const options = { method, headers, signal, handshakeSignal: signal, agent: getAgent(url), secureContext };
  // Ignore request errors after the response has started, because the response stream emits the same errors.
  const request = (url.protocol === 'https:' ? https : http).get(url, options).on('error', () => undefined);
  try {
    return ((await once(request, 'response')) as [http.IncomingMessage])[0];
  } catch (error) {
    if (
      !UNTRUSTED_CERTIFICATE_CODE.test((error as NodeJS.ErrnoException).code ?? '') ||
      initialSecureContext === enableSystemCertificates()
    )
      throw error;
    return sendRequest(url, method, headers, signal);
  }
}
