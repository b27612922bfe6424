import type { RecordingHttpClient } from '../mcp/http-client.js';
import { type HttpRequest, sendHttpRequest } from '../mcp/http-response.js';
import type { RevisionProfile } from '../mcp/server-info.js';
import { type RpcResponse, toRpcResponse } from '../mcp/session.js';

/** Both lanes at one revision. Attribution sends only handshakes, pings and list requests, and never calls a tool. */
export interface LaneClients {
  direct: RecordingHttpClient;
  proxied: RecordingHttpClient;
  profile: RevisionProfile;
  replicaCount: number;
}

/** Returns the response, or undefined if no complete response arrives. */
export function trySendRequest(client: RecordingHttpClient, request: HttpRequest): Promise<RpcResponse | undefined> {
  return sendHttpRequest(client, request)
    .then(toRpcResponse)
    .catch(() => undefined);
}

export function overrideHeader(request: HttpRequest, name: string, value: string | null): HttpRequest {
  return { ...request, headers: { ...request.headers, [name]: value } };
}
