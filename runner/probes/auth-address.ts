import { findHeader } from '../mcp/headers.js';
import { getPathPrefix } from '../mcp/resource-metadata.js';
import { isLoopback } from '../util/hostnames.js';
import type { CheckContext } from './context.js';

/** The URL by which clients reach the server, and which of its parts the run can be sure of. */
export interface PublicAddress {
  url: URL;
  isSchemeKnown: boolean;
  isPathKnown: boolean;
}

/** Returns undefined for a container without `--public-url` or `--public-host`, whose address we chose. */
export function getPublicAddress({ job, lane, http }: CheckContext): PublicAddress | undefined {
  const { publicUrl, publicHost } = job.connection;
  const { url, host } = http.endpoint;
  const hasTls = url.protocol === 'https:';
  // A proxy without TLS tells the server that the scheme is http, whatever terminates TLS in production.
  if (publicUrl) return { url: new URL(publicUrl), isSchemeKnown: hasTls || lane === 'direct', isPathKnown: true };
  if (publicHost) {
    const isSchemeKnown = hasTls || !!job.proxy?.url.startsWith('https:');
    return { url: new URL(`https://${publicHost}${url.pathname}`), isSchemeKnown, isPathKnown: false };
  }
  if (lane !== 'direct' || host !== url.host || !('names' in job.server && job.server.names.includes(host)))
    return undefined;
  const isProduction = hasTls && !isLoopback(url.hostname);
  return { url, isSchemeKnown: hasTls, isPathKnown: isProduction };
}

/** Returns the headers that an ingress would add, for a request that bypasses it. The user's own take precedence. */
export function buildForwardedHeaders(context: CheckContext): Record<string, string> {
  const { publicHost, publicUrl } = context.job.connection;
  const { url, headers } = context.http.endpoint;
  if (!publicHost || context.lane !== 'direct') return {};
  const forwarded = {
    'X-Forwarded-Proto': new URL(publicUrl ?? `https://${publicHost}`).protocol.slice(0, -1),
    'X-Forwarded-Prefix': getPathPrefix(url, publicUrl),
  };
  return Object.fromEntries(Object.entries(forwarded).filter(([name, value]) => value && !findHeader(headers, name)));
}

export function isSameHostname(first: string, second: string): boolean {
  return first === second || (isLoopback(first) && isLoopback(second));
}

/** Returns the part in which `advertised`, a URL on the public hostname, is known to differ from the public URL. */
export function findOriginMismatch(advertised: URL, context: CheckContext): 'scheme' | 'port' | undefined {
  const address = getPublicAddress(context);
  if (!address || !isSameHostname(advertised.hostname, address.url.hostname)) return undefined;
  const { publicHost } = context.job.connection;
  if (advertised.protocol !== address.url.protocol) {
    if (address.isSchemeKnown) return 'scheme';
    // --url bypasses a TLS front end, whose port is unknown.
    if (!publicHost) return undefined;
  }
  return advertised.port === new URL(`${advertised.protocol}//${publicHost ?? address.url.host}`).port
    ? undefined
    : 'port';
}
