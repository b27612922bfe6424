/** Whether a host name, as `URL.hostname` spells it, always means the machine that uses it. */
export function isLoopback(hostname: string): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The port of an HTTP or HTTPS URL, including the scheme's default. */
export function getPort(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}
