import { getWireFormatName, type WireFormatName } from '../model/revision.js';
import { TESTBED_VERSION } from '../model/versions.js';
import type { HttpRequest } from './http-response.js';
import type { Json } from './json-rpc.js';

const CLIENT_INFO = { name: 'mcp-testbed', version: TESTBED_VERSION };

/** The capabilities that the suite's client declares. Some servers list more tools to a client that declares them. */
export const CLIENT_CAPABILITIES: Json = { sampling: {}, elicitation: {} };

export interface ClientIdentity {
  revision: string;
  capabilities: Json;
}

/** The client behavior that differs between revisions. */
export interface WireFormat {
  /** Whether the handshake starts a session, with `notifications/initialized` and resumable streams. */
  hasSessions: boolean;
  /** A method without side effects that every server implements. */
  controlMethod: string;
  buildRequest(client: ClientIdentity, method: string, params?: Json): HttpRequest;
  buildHandshakeRequest(client: ClientIdentity): HttpRequest;
  buildStreamRequest(client: ClientIdentity): HttpRequest;
  /** The revisions that the result of a handshake accepts. */
  listAcceptedRevisions(result: Json): unknown[];
}

/** Ids are integers, as in the SDKs' clients, so that a server that mishandles strings fails only that check. */
let nextRequestId = 1;

function buildPostRequest(method: string, params: Json | undefined, headers: HttpRequest['headers']): HttpRequest {
  const id = method.startsWith('notifications/') ? undefined : nextRequestId++;
  return {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream', ...headers },
    body: { jsonrpc: '2.0', ...(id && { id }), method, params },
  };
}

export function encodeBase64Header(value: string): string {
  return `=?base64?${Buffer.from(value).toString('base64')}?=`;
}

/** Encodes an `Mcp-Name` or `Mcp-Param-*` value as Base64 unless it is visible ASCII that cannot be mistaken for that encoding. */
export function encodeHeaderValue(value: string): string {
  return /^(?!=\?base64\?)[!-~]+$/.test(value) ? value : encodeBase64Header(value);
}

const stateful: WireFormat = {
  hasSessions: true,
  controlMethod: 'ping',
  buildRequest: ({ revision }, method, params) =>
    buildPostRequest(method, params, method === 'initialize' ? {} : { 'MCP-Protocol-Version': revision }),
  buildHandshakeRequest: ({ revision, capabilities }) =>
    buildPostRequest('initialize', { protocolVersion: revision, capabilities, clientInfo: CLIENT_INFO }, {}),
  buildStreamRequest: ({ revision }) => ({
    method: 'GET',
    headers: { Accept: 'text/event-stream', 'MCP-Protocol-Version': revision },
  }),
  listAcceptedRevisions: ({ protocolVersion }) => [protocolVersion],
};

const stateless: WireFormat = {
  hasSessions: false,
  controlMethod: 'server/discover',
  buildRequest({ revision, capabilities }, method, params) {
    const name = params?.name ?? params?.uri;
    const meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      ...(params?._meta as Json | undefined),
    };
    const headers = {
      'MCP-Protocol-Version': revision,
      'Mcp-Method': method,
      ...(typeof name === 'string' && { 'Mcp-Name': encodeHeaderValue(name) }),
    };
    return buildPostRequest(method, { ...params, _meta: meta }, headers);
  },
  buildHandshakeRequest: (client) => stateless.buildRequest(client, 'server/discover'),
  buildStreamRequest: (client) =>
    stateless.buildRequest(client, 'subscriptions/listen', { notifications: { toolsListChanged: true } }),
  listAcceptedRevisions: ({ supportedVersions }) => (Array.isArray(supportedVersions) ? supportedVersions : []),
};

const WIRE_FORMATS: Record<WireFormatName, WireFormat> = { stateful, stateless };

export function getWireFormat(revision: string): WireFormat {
  return WIRE_FORMATS[getWireFormatName(revision)];
}
