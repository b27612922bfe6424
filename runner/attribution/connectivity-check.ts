import { findLegacySsePath } from '../mcp/diagnosis.js';
import { buildHandshakeRequest, McpClient, type RpcResponse, UnexpectedResponseError } from '../mcp/session.js';
import { type LaneClients, trySendRequest } from './lane-clients.js';
import { buildResponseHeaderFault, NO_SESSION_AFFINITY, type ProxyFault } from './proxy-faults.js';
import { findRequestChange } from './replay.js';

/** The number of concurrent requests that is enough for some of them to reach another replica. */
const CONCURRENT_REQUEST_COUNT = 8;

/** A fault that prevents an ordinary client from working through the proxy. */
export interface ConnectivityFailure {
  fault: ProxyFault;
  /** What fails: the handshake, every request after it, or only some of those requests. */
  scope: 'handshake' | 'all-requests' | 'some-requests';
  /** The HTTP status of the rejection. */
  status?: number;
}

/** Describes a rejection that no changed request reproduces on the direct lane, so it comes from the proxy itself. */
function buildProxyRejectionFault(subject: string, response: RpcResponse | undefined): ProxyFault {
  if (!response) return { behavior: `sends no complete response to ${subject}`, fixKey: 'upstream' };
  const { status } = response;
  const behavior = `responds to ${subject} itself, with HTTP ${status}`;
  if (status === 401 || status === 403) return { behavior, fixKey: 'credentials' };
  return { behavior, fixKey: status >= 500 ? 'upstream' : 'route' };
}

async function diagnoseHandshake(
  { direct, proxied, profile: { revision } }: LaneClients,
  error: unknown,
): Promise<ProxyFault> {
  const response = error instanceof UnexpectedResponseError ? error.answer : undefined;
  const isMcp = response && (response.result || response.error?.code) && [200, 400, 404].includes(response.status);
  const isNotFound = !isMcp && [404, 405].includes(response?.status ?? 0);
  const legacyPath = isNotFound && (await findLegacySsePath(proxied.endpoint, proxied.signal));
  if (legacyPath)
    return { behavior: `serves the deprecated HTTP+SSE transport, at ${legacyPath}`, fixKey: 'transport' };
  return (
    (response && (await findRequestChange(direct, buildHandshakeRequest(revision), response))) ??
    (isMcp
      ? { behavior: `does not support ${revision}`, fixKey: 'revision' }
      : buildProxyRejectionFault('the handshake', response))
  );
}

/** Sends a handshake and then a request on both lanes, and returns what fails only through the proxy. */
export async function findConnectivityFailure(clients: LaneClients): Promise<ConnectivityFailure | undefined> {
  const { direct, proxied, profile, replicaCount } = clients;
  const directClient = await McpClient.open(direct, profile.revision).catch(() => undefined);
  if (!directClient) return undefined;
  let proxiedClient: McpClient;
  try {
    proxiedClient = await McpClient.open(proxied, profile.revision);
  } catch (error) {
    const status = error instanceof UnexpectedResponseError ? error.answer.status : undefined;
    return { fault: await diagnoseHandshake(clients, error), scope: 'handshake', status };
  }

  const method = directClient.wireFormat.controlMethod;
  if (!(await trySendRequest(direct, directClient.buildRequest(method)))?.result) return undefined;
  const responses = await Promise.all(
    Array.from({ length: replicaCount > 1 ? CONCURRENT_REQUEST_COUNT : 1 }, () =>
      trySendRequest(proxied, proxiedClient.buildRequest(method)),
    ),
  );
  const rejections = responses.filter((response) => !response?.result);
  if (rejections.length === 0) return undefined;
  const [rejection] = rejections;
  const status = rejection?.status;
  const scope = rejections.length < responses.length ? 'some-requests' : 'all-requests';

  if (directClient.id && !proxiedClient.id) return { fault: buildResponseHeaderFault('Mcp-Session-Id'), scope, status };
  const requestChange =
    rejection &&
    scope === 'all-requests' &&
    (await findRequestChange(direct, directClient.buildRequest(method), rejection));
  if (requestChange) return { fault: requestChange, scope, status };
  const isSessionLost = proxiedClient.id && replicaCount > 1 && (status === 400 || status === 404);
  const subject = `${scope === 'some-requests' ? 'some ' : ''}requests after the handshake`;
  return { fault: isSessionLost ? NO_SESSION_AFFINITY : buildProxyRejectionFault(subject, rejection), scope, status };
}
