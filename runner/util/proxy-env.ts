/** Returns the variables that keep a child process from sending loopback traffic to a forward proxy. */
export function getLoopbackNoProxyEnv(): Record<string, string> {
  const current = process.env.no_proxy || process.env.NO_PROXY;
  const hosts = current === '*' ? current : [current, 'localhost,127.0.0.1,::1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
