import { setTimeout as sleep } from 'node:timers/promises';
import { TIMEOUTS } from '../model/timeouts.js';
import { describeHandshakeResult, diagnoseEndpoint, isTlsError, TargetError } from './diagnosis.js';
import { findHeader } from './headers.js';
import { checkHandshake, type HandshakeResult } from './health-check.js';
import type { Endpoint } from './http-client.js';

/** What a proxy returns for a server that is down. */
export const GATEWAY_ERROR_STATUSES = [502, 503, 504];
const HOST_REJECTION_STATUSES = [400, 403, 421];

export interface WaitOptions {
  seconds: number;
  signal: AbortSignal;
  /** Called once, after `TIMEOUTS.slowStartMs`. */
  onSlow?(reason: string): void;
  /** Set if the run gets its own tokens. */
  credentials?: {
    /** Returns whether it changed the token in response to `result`. */
    updateScopes(endpoint: Endpoint, result: HandshakeResult): Promise<boolean>;
    /** The remedy for a server that rejects the token. */
    rejectionFix: string;
  };
}

/** Repeats `attempt` until `isMcp`, the timeout, or `isFinal` has held for `TIMEOUTS.readinessSettleMs`. */
async function pollHandshake<Result extends HandshakeResult>(
  attempt: (timeoutSeconds: number) => Promise<Result>,
  isFinal: (result: Result) => boolean,
  { seconds, signal, onSlow }: WaitOptions,
): Promise<Result> {
  const startTime = Date.now();
  let finalSinceMs: number | undefined;
  let wasSlow = false;
  for (;;) {
    const result = await attempt(Math.max(1, seconds - (Date.now() - startTime) / 1000));
    const elapsedMs = Date.now() - startTime;
    finalSinceMs = isFinal(result) ? (finalSinceMs ?? elapsedMs) : undefined;
    const isSettled = elapsedMs - (finalSinceMs ?? elapsedMs) >= TIMEOUTS.readinessSettleMs;
    if (result.isMcp || elapsedMs >= seconds * 1000 || isSettled) return result;
    if (elapsedMs > TIMEOUTS.slowStartMs && !wasSlow) onSlow?.(describeHandshakeResult(result));
    wasSlow = elapsedMs > TIMEOUTS.slowStartMs;
    await sleep(Math.min(250, 15 + elapsedMs / 20), undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** Returns the target of a redirect that only adds or removes the trailing slash of `url`. */
function findSlashRedirect({ response }: HandshakeResult, url: URL): URL | undefined {
  if (response?.status !== 307 && response?.status !== 308) return undefined;
  const target = new URL(url);
  target.pathname = url.pathname.endsWith('/') ? url.pathname.slice(0, -1) : `${url.pathname}/`;
  const location = findHeader(response.exchange.response?.headers, 'location');
  const isMatch = location && URL.canParse(location, url) && new URL(location, url).pathname === target.pathname;
  return isMatch ? target : undefined;
}

/** Waits for an HTTP server, and returns its endpoint with the first of `hosts` that it accepts. */
export async function waitForServer(base: Endpoint, hosts: string[], options: WaitOptions): Promise<Endpoint> {
  type EndpointResult = HandshakeResult & { endpoint: Endpoint };
  const checkEndpoint = async (endpoint: Endpoint, seconds: number): Promise<EndpointResult> => {
    const result = await checkHandshake(endpoint, seconds, options.signal);
    const hasNewToken = await options.credentials?.updateScopes(endpoint, result);
    return hasNewToken ? checkEndpoint(endpoint, seconds) : { ...result, endpoint };
  };
  const checkHosts = async (seconds: number): Promise<EndpointResult> => {
    let firstRejection: EndpointResult | undefined;
    for (const host of hosts) {
      let result = await checkEndpoint({ ...base, host }, seconds);
      const url = findSlashRedirect(result, base.url);
      if (url) result = await checkEndpoint({ ...base, host, url }, seconds);
      if (result.isMcp || !HOST_REJECTION_STATUSES.includes(result.response?.status ?? 0)) return result;
      // A challenge shows that this Host was accepted, so it explains more than the rejection of another Host.
      if (findHeader(result.response?.exchange.response?.headers, 'www-authenticate')) return result;
      firstRejection ??= result;
    }
    return firstRejection as EndpointResult;
  };
  const isFinal = ({ response, error }: HandshakeResult): boolean =>
    response ? response.status < 500 : isTlsError(error);
  const result = await pollHandshake(checkHosts, isFinal, options);
  if (result.isMcp) return result.endpoint;
  throw await diagnoseEndpoint(result.endpoint, hosts, result, options.signal, options.credentials?.rejectionFix);
}

/** Waits until a proxy returns any status but a gateway error. The checks report a proxy that rejects MCP. */
export async function waitForProxy(endpoint: Endpoint, options: WaitOptions): Promise<void> {
  const isReady = ({ response }: HandshakeResult): boolean =>
    !!response && !GATEWAY_ERROR_STATUSES.includes(response.status);
  const result = await pollHandshake(
    (seconds) => checkHandshake(endpoint, seconds, options.signal),
    (attempt) => isReady(attempt) || isTlsError(attempt.error),
    options,
  );
  if (isReady(result)) return;
  throw new TargetError(
    `The proxy at ${endpoint.url.origin} never became ready: ${describeHandshakeResult(result)}.`,
    result.response
      ? "Check the proxy's upstream address."
      : 'Check that it listens on --proxy-port, on every interface.',
  );
}

/** Waits for the first response of a bridged stdio server. A process that fails is not restarted. */
export async function waitForStdioServer(endpoint: Endpoint, { seconds, signal }: WaitOptions): Promise<void> {
  const result = await checkHandshake(endpoint, seconds, signal);
  if (result.isMcp) return;
  const { response, error } = result;
  const exitDescription = response?.status === 502 ? response.exchange.response?.body : undefined;
  throw createStdioStartError(exitDescription ?? error?.message ?? describeHandshakeResult(result));
}

export function createStdioStartError(cause: string): TargetError {
  return new TargetError(
    `The stdio server never became ready: ${cause}.`,
    'The process must keep running, read JSON-RPC from stdin and respond on stdout, one message per line.',
  );
}
