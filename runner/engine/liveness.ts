import { FORWARD_PROXY_ERROR } from '../mcp/agent.js';
import { createRateLimitError, describeHandshakeResult, TargetError } from '../mcp/diagnosis.js';
import { getExchangeError } from '../mcp/exchange-recording.js';
import { checkHandshake } from '../mcp/health-check.js';
import type { Endpoint } from '../mcp/http-client.js';
import { GATEWAY_ERROR_STATUSES } from '../mcp/readiness.js';
import { OVERLOAD_STATUSES } from '../mcp/throttle.js';
import type { Exchange } from '../model/check.js';
import type { RunContext } from './run-context.js';

export class ServerUnreachableError extends TargetError {}

/** Throws unless the server still responds to a handshake. Failures seen after it has stopped are not findings. */
export async function assertServerAlive(endpoint: Endpoint, { settings, signal }: RunContext): Promise<void> {
  const result = await checkHandshake(endpoint, settings.timeout, signal);
  // A server at its session limit rejects the handshake while the run holds its sessions.
  if (OVERLOAD_STATUSES.includes(result.response?.status ?? 0) && endpoint.throttle?.sessionCount) return;
  if (result.response?.status === 429) throw createRateLimitError();
  if (result.response?.status === 401) {
    throw new TargetError(
      `The server stopped accepting the credentials during the run: ${describeHandshakeResult(result)}.`,
      'Use a token that is valid for the whole run. The server may also lock a client out after the requests of probe/auth.',
    );
  }
  if (!result.response || GATEWAY_ERROR_STATUSES.includes(result.response.status)) {
    throw new ServerUnreachableError(
      `The server became unreachable during the run: ${describeHandshakeResult(result)}.`,
    );
  }
}

/** The codes of errors whose cause is this machine or its forward proxy. */
const LOCAL_ERROR_CODES = ['EMFILE', 'ENFILE', 'ENOBUFS', 'ENOMEM', 'EADDRNOTAVAIL', FORWARD_PROXY_ERROR];

/** Throws if a request failed before it could reach the server. Such a failure is not a finding. */
export function assertNoLocalError(exchanges: Exchange[]): void {
  const failed = exchanges.find((exchange) => LOCAL_ERROR_CODES.includes(Object(getExchangeError(exchange)).code));
  if (!failed) return;
  throw new TargetError(
    `mcp-testbed could not send a request: ${failed.error}.`,
    "Check this machine's limits and its proxy variables, or lower --concurrency.",
  );
}
