import type { Exchange } from '../model/check.js';
import { getErrorMessage } from '../model/errors.js';
import { isStateless, REVISIONS, STATELESS_SINCE } from '../model/revision.js';
import type { Endpoint } from './http-client.js';
import { sendHttpRequest } from './http-response.js';
import { INVALID_PARAMS, UNSUPPORTED_PROTOCOL_VERSION } from './json-rpc.js';
import { buildHandshakeRequest, type RpcResponse, toRpcResponse } from './session.js';
import { runWithTimeout } from './timeout.js';

export interface HandshakeResult {
  /** An MCP server responded, even if it only rejected the revision. */
  isMcp: boolean;
  /** Absent if no complete HTTP response arrived. */
  response?: RpcResponse;
  error?: NodeJS.ErrnoException;
}

const NEWEST_STATEFUL_REVISION = REVISIONS.findLast((revision) => !isStateless(revision)) ?? '';

function isMcpResponse({ result, error }: RpcResponse): boolean {
  if (result || error?.code === UNSUPPORTED_PROTOCOL_VERSION) return true;
  return error?.code === INVALID_PARAMS && /version/i.test(`${error.message}`);
}

/** Whether the body has a handshake result, even one whose JSON or SSE framing is invalid, which discovery reports. */
function hasHandshakeResult({ response }: Exchange): boolean {
  return response?.status === 200 && /"result"\s*:.*"(protocolVersion|supportedVersions)"\s*:/s.test(response.body);
}

/** Sends a handshake in each wire format. Returns the first result with `isMcp`, or else that of `initialize`. */
export async function checkHandshake(
  endpoint: Endpoint,
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<HandshakeResult> {
  const sendHandshake = async (revision: string): Promise<HandshakeResult> => {
    let exchanges: Exchange[] = [];
    const result: HandshakeResult = await runWithTimeout(timeoutSeconds, endpoint, signal, async (httpClient) => {
      exchanges = httpClient.exchanges;
      return toRpcResponse(await sendHttpRequest(httpClient, buildHandshakeRequest(revision)));
    }).then(
      (response) => ({ isMcp: isMcpResponse(response), response }),
      (error) => ({ isMcp: false, error: error instanceof Error ? error : new Error(getErrorMessage(error)) }),
    );
    return { ...result, isMcp: result.isMcp || exchanges.some(hasHandshakeResult) };
  };
  const attempts = [sendHandshake(NEWEST_STATEFUL_REVISION), sendHandshake(STATELESS_SINCE)] as const;
  const result = await Promise.any(
    attempts.map(async (attempt) => ((await attempt).isMcp ? attempt : Promise.reject())),
  ).catch(() => attempts[0]);
  signal.throwIfAborted();
  return result;
}
