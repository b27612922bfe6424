import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import type { Json } from '../../runner/mcp/json-rpc.js';
import { buildHandshakeRequest, buildRpcRequest } from '../../runner/mcp/session.js';

export const SESSION_ERA = '2025-11-25';
export const MODERN_ERA = '2026-07-28';
export const ERAS = [SESSION_ERA, MODERN_ERA] as const;

/** The `_meta` of a request that allows a task as its result. */
export const TASKS_META = {
  'io.modelcontextprotocol/clientCapabilities': {
    elicitation: {},
    extensions: { 'io.modelcontextprotocol/tasks': {} },
  },
};

type Headers = Record<string, string>;

/** Sends a request with exactly these headers, Host included, and resolves when the response headers arrive. */
export function openRequest(url: string, method: string, headers: object, body?: string) {
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers: headers as Headers }, resolve)
      .on('error', reject)
      .end(body);
  });
}

/** Sends a request and reads the whole response. `message` is the JSON body, or the last event of a stream. */
export async function sendHttpRequest(...args: Parameters<typeof openRequest>) {
  const response = await openRequest(...args);
  const body = await text(response);
  const json = body.match(/\{.*\}/g)?.at(-1);
  return { status: response.statusCode, headers: response.headers, body, message: json && JSON.parse(json) };
}

export function sendRpcRequest(url: string, revision: string, method: string, params?: Json, headers: Headers = {}) {
  const wire = buildRpcRequest(revision, method, params);
  return sendHttpRequest(url, 'POST', { ...wire.headers, ...headers }, JSON.stringify(wire.body));
}

export function sendHandshake(url: string, revision: string, headers: Headers = {}) {
  const wire = buildHandshakeRequest(revision);
  return sendHttpRequest(url, 'POST', { ...wire.headers, ...headers }, JSON.stringify(wire.body));
}

export async function openSession(url: string, headers: Headers = {}) {
  const id = (await sendHandshake(url, SESSION_ERA, headers)).headers['mcp-session-id'] as string;
  const sessionHeaders = { ...headers, 'Mcp-Session-Id': id };
  return {
    headers: sessionHeaders,
    ping: async (overrides: Headers = {}) =>
      (await sendRpcRequest(url, SESSION_ERA, 'ping', {}, { ...sessionHeaders, ...overrides })).status,
    openStream: () => openRequest(url, 'GET', { ...sessionHeaders, Accept: 'text/event-stream' }),
  };
}

/** Connects an SDK client at revision `era`, with handlers for the fixture's elicitation and sampling requests. */
export async function connectClient(target: string | Transport, era: string) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    {
      capabilities: { sampling: {}, elicitation: {}, roots: {} },
      versionNegotiation: era === MODERN_ERA ? { mode: { pin: era } } : undefined,
    },
  );
  client.setRequestHandler('elicitation/create', () => ({
    action: 'accept',
    content: { name: 'Ada', color: 'green', confirm: true },
  }));
  client.setRequestHandler('sampling/createMessage', ({ params }) => ({
    role: 'assistant',
    model: 'echo',
    content: params.messages[0].content,
  }));
  await client.connect(typeof target === 'string' ? new StreamableHTTPClientTransport(new URL(target)) : target);
  return Object.assign(client, {
    /** Calls a tool and returns the text of its first content block. */
    callToolForText: async (name: string, args = {}) =>
      (await client.callTool({ name, arguments: args })).content[0].text,
    [Symbol.asyncDispose]: () => client.close(),
  });
}
