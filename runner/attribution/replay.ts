import type { RecordingHttpClient } from '../mcp/http-client.js';
import type { HttpRequest } from '../mcp/http-response.js';
import type { RpcResponse } from '../mcp/session.js';
import { truncateAtWord } from '../model/truncate.js';
import { overrideHeader, trySendRequest } from './lane-clients.js';
import { buildRequestHeaderFault, type ProxyFault } from './proxy-faults.js';

/** A name that no server accepts, and that can be found in a rejection that quotes it. */
const MARKER = 'mcp-testbed-replay.invalid';

function formatRejection({ status, error, exchange }: RpcResponse): string {
  return `${status} ${error?.code ? `${error.code} ${error.message}` : exchange.response?.body}`;
}

/**
 * Finds how the proxy changed `request`. Sends it directly to the server with one change at a time, until the server
 * responds with the `rejection` that came through the proxy.
 */
export async function findRequestChange(
  direct: RecordingHttpClient,
  request: HttpRequest,
  rejection: RpcResponse,
): Promise<ProxyFault | undefined> {
  const proxiedText = formatRejection(rejection);
  /** If the rejection is the same, returns the text that replaces `MARKER` in it, or '' if it quotes no marker. */
  const replayRequest = async (changedRequest: HttpRequest): Promise<string | undefined> => {
    const response = await trySendRequest(direct, changedRequest);
    if (!response || response.result) return undefined;
    const [prefix = '', suffix] = formatRejection(response).split(MARKER);
    if (suffix === undefined) return prefix === proxiedText ? '' : undefined;
    if (!proxiedText.startsWith(prefix)) return undefined;
    const remainder = proxiedText.slice(prefix.length);
    const endIndex = suffix ? remainder.indexOf(suffix) : remainder.length;
    return endIndex < 0 ? undefined : truncateAtWord(remainder.slice(0, endIndex), 100);
  };
  const isReproducedBy = async (name: string, value: string | null): Promise<boolean> =>
    (await replayRequest(overrideHeader(request, name, value))) !== undefined;

  const { host, headers: endpointHeaders } = direct.endpoint;
  const hostname = host.replace(/:\d+$/, '');
  const rewrittenHost = await replayRequest(overrideHeader(request, 'Host', MARKER));
  if (hostname !== host && (await isReproducedBy('Host', hostname))) {
    // A rejection that does not quote the Host is the same for both changes.
    return { behavior: `drops the port from Host${rewrittenHost === '' ? ', or replaces Host' : ''}`, fixKey: 'host' };
  }
  if (rewrittenHost !== undefined) {
    return {
      behavior: `rewrites Host to ${rewrittenHost ? `${rewrittenHost}, ` : 'a name '}which the server refuses`,
      fixKey: 'host',
    };
  }
  for (const name of [...Object.keys(request.headers), ...Object.keys(endpointHeaders)]) {
    if (await isReproducedBy(name, null)) return buildRequestHeaderFault(name);
  }
  if (await isReproducedBy('Origin', `http://${MARKER}`)) {
    return { behavior: 'adds an Origin that the server refuses', fixKey: 'origin' };
  }
  // A server and a proxy can send identical 404 responses, so only a response that quotes another path is evidence.
  const path = await replayRequest({ ...request, path: `/${MARKER}` });
  const isPathChanged =
    path !== undefined &&
    `/${path}` !== direct.endpoint.url.pathname &&
    rejection.exchange.response?.body.includes(` /${path}`);
  return isPathChanged ? { behavior: `changes the path to /${path}`, fixKey: 'path' } : undefined;
}
