import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { rootCertificates } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { isLoopback } from '../util/hostnames.js';

/** Idle connections are dropped sooner than any common server drops them. */
const POOL_OPTIONS = { keepAlive: true, timeout: 1000, noDelay: true };

export const FORWARD_PROXY_ERROR = 'ERR_FORWARD_PROXY';

/** Tunnels with CONNECT, also for plain HTTP, so that the forward proxy changes no header. */
class TunnelAgent extends HttpsProxyAgent<string> {
  constructor(
    proxyUrl: string,
    private readonly tlsOptions: https.AgentOptions,
  ) {
    super(proxyUrl, { keepAlive: true, noDelay: true });
  }

  override async connect(
    ...[request, options]: Parameters<HttpsProxyAgent<string>['connect']>
  ): ReturnType<HttpsProxyAgent<string>['connect']> {
    let status = 0;
    request.once('proxyConnect', ({ statusCode }) => {
      status = statusCode;
    });
    const socket = await super.connect(request, { ...options, ...this.tlsOptions } as typeof options);
    if (status === 200) return socket;
    // The library would present the proxy's rejection as the server's response.
    const message = `the forward proxy ${this.proxy.host} responded to CONNECT with HTTP ${status}`;
    throw Object.assign(new Error(message), { code: FORWARD_PROXY_ERROR });
  }
}

/** Returns the forward proxy from `HTTPS_PROXY` or `HTTP_PROXY`, unless `NO_PROXY` excludes `url` or it is local. */
export function findForwardProxy(url: URL): string | undefined {
  // A name without a dot is a service on a container network.
  const isLocal = isLoopback(url.hostname) || !/[.:]/.test(url.hostname);
  const proxyUrl = isLocal ? '' : getProxyForUrl(url.href);
  return /^https?:/i.test(proxyUrl) ? proxyUrl : undefined;
}

/** Creates a connection pool that verifies certificates against `name`, whatever the `Host` of a request. */
export function createAgent(url: URL, name: string = url.hostname, ca?: string): http.Agent {
  const servername = isIP(name.replace(/^\[|\]$/g, '')) ? '' : name;
  const tlsOptions = { servername, ...(ca && { ca: [...rootCertificates, ca] }) };
  const proxyUrl = findForwardProxy(url);
  if (proxyUrl) return new TunnelAgent(proxyUrl, tlsOptions);
  return url.protocol === 'https:' ? new https.Agent({ ...POOL_OPTIONS, ...tlsOptions }) : new http.Agent(POOL_OPTIONS);
}
