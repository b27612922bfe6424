import { isIP } from 'node:net';

/** A hostname in a domain that is reserved for examples. It is used only as a header value. */
export const FOREIGN_HOSTNAME = 'attacker.example';

/** Returns the hostname of a `host[:port]`. */
export function getHostname(host: string): string {
  return new URL(`http://${host}`).hostname;
}

/** Builds hostnames that a third party could register, and that a prefix, suffix or unanchored match accepts. */
export function buildLookalikes(hostname: string): string[] {
  if (hostname.startsWith('[')) return [];
  const names = [`${hostname}.${FOREIGN_HOSTNAME}`];
  // A server may deliberately trust a whole private domain, or every subdomain of a public one.
  if (isIP(hostname) || /\.(internal|local|localhost)$/.test(hostname)) return names;
  const labels = hostname.split('.');
  const domain = labels.splice(-2).join('.');
  return [...names, `${labels.join('.') || 'not'}-${domain}`];
}
