import { randomUUID } from 'node:crypto';
import { createSession, STATEFUL_REVISIONS, STATELESS_REVISION } from './defaults.js';
import { buildError, dispatchMessage, getMetaRevision, isRequest } from './dispatch.js';
import type { HttpCall, HttpReply, Json, Session } from './types.js';

const LOOPBACK = /^(https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const NAME_FIELDS = { 'tools/call': 'name', 'prompts/get': 'name', 'resources/read': 'uri' };
const STATELESS_STATUSES = { [-32601]: 404, [-32021]: 400, [-32022]: 400, [-32602]: 400 };

export function buildErrorReply(status: number, code = -32600, id: Json = undefined): HttpReply {
  return { status, json: buildError(id, code, `HTTP ${status}`) };
}

function decodeHeaderValue(value: Json): string | undefined {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(value ?? '')?.[1];
  return encoded === undefined ? value : Buffer.from(encoded, 'base64').toString();
}

/** Whether the `Mcp-Param` header of each annotated property of `schema` mirrors its part of `value`. */
function hasParameterHeaders(schema: Json, value: Json, headers: HttpCall['headers']): boolean {
  const name = schema?.['x-mcp-header'];
  if (name === undefined) {
    return Object.entries(schema?.properties ?? {}).every(([key, child]) =>
      hasParameterHeaders(child, value?.[key], headers),
    );
  }
  const header = headers[`mcp-param-${name.toLowerCase()}`];
  if (/[^\t -~]/.test(String(header))) return false;
  const text = decodeHeaderValue(header);
  if (value === undefined || typeof value === 'object') return true;
  return typeof value === 'number' ? Number(text) === value : text === String(value);
}

function hasHeaderMismatch({ headers, message, server }: HttpCall): boolean {
  const revision = headers['mcp-protocol-version'];
  const name = message.params?.[NAME_FIELDS[message.method]];
  const tool = message.method === 'tools/call' && server.behavior.tools.find((it) => it.name === name);
  return (
    !hasParameterHeaders(tool?.inputSchema, message.params?.arguments, headers) ||
    !revision ||
    revision !== (getMetaRevision(message) ?? revision) ||
    headers['mcp-method'] !== message.method ||
    (typeof name === 'string' && decodeHeaderValue(headers['mcp-name']) !== name)
  );
}

function isStatelessRequest({ headers, message, server: { behavior } }: HttpCall): boolean {
  if (!behavior.revisions.includes(STATELESS_REVISION)) return false;
  if (behavior.revisions.length === 1) return true;
  return getMetaRevision(message) !== undefined || headers['mcp-protocol-version'] === STATELESS_REVISION;
}

async function handlePost(request: HttpCall, session: Session, revision: string): Promise<HttpReply> {
  const { message, server } = request;
  const isStateless = revision === STATELESS_REVISION;
  const messages: Json[] = [];
  const send = (related: Json): void => void messages.push(related);
  const response = await dispatchMessage({ message, revision, isStateless, transport: 'http', session, server, send });
  const hasRequest = [message].flat().some(isRequest);
  if (!hasRequest && response === undefined) return { status: 202 };
  const code = response?.error?.code;
  if (code === -32600) return { status: 400, json: response };
  if (isStateless && STATELESS_STATUSES[code]) return { status: STATELESS_STATUSES[code], json: response };
  if (response && server.behavior.responseType === 'json') return { status: 200, json: response };

  const events: HttpReply['events'] = [...messages, ...[response ?? []].flat()].map((item) => ({ message: item }));
  if (!isStateless && server.behavior.hasEventIds) {
    if (revision >= '2025-11-25') events.unshift({});
    const streamId = randomUUID();
    for (const [index, event] of events.entries()) {
      event.id = `${streamId}/${index}`;
      session.events.push({ id: event.id, streamId, message: event.message });
    }
  }
  return { status: 200, events, onOpen: response ? undefined : () => undefined };
}

function handleGet({ headers, server }: HttpCall, session: Session): HttpReply {
  const lastIndex = session.events.findIndex(({ id }) => id === headers['last-event-id']);
  if (lastIndex >= 0) {
    const { streamId } = session.events[lastIndex];
    return { status: 200, events: session.events.slice(lastIndex + 1).filter((event) => event.streamId === streamId) };
  }
  if (!server.behavior.hasGetStream) return { status: 405, headers: { allow: 'POST, DELETE' } };
  const onOpen: HttpReply['onOpen'] = (send) => {
    session.streams.add(send);
    return () => session.streams.delete(send);
  };
  return { status: 200, events: [], onOpen };
}

async function handleStatefulRequest(request: HttpCall): Promise<HttpReply> {
  const { method, headers, message, server } = request;
  const { revisions, createSessionId } = server.behavior;
  if (message?.method === 'initialize' && isRequest(message)) {
    const session = createSession();
    const reply = await handlePost(
      request,
      session,
      message.params?.protocolVersion === '2025-11-25' ? '2025-11-25' : '2025-06-18',
    );
    if (!createSessionId || !session.revision) return reply;
    session.id = createSessionId();
    server.sessions.set(session.id, session);
    return { ...reply, headers: { 'mcp-session-id': session.id } };
  }
  const revision = headers['mcp-protocol-version'] as string | undefined;
  if (revision && !(revisions.includes(revision) && STATEFUL_REVISIONS.includes(revision))) return buildErrorReply(400);
  const sessionId = headers['mcp-session-id'] as string | undefined;
  if (createSessionId && !sessionId) return buildErrorReply(400);
  const session = createSessionId ? server.sessions.get(sessionId as string) : createSession();
  if (!session) return buildErrorReply(404);
  if (method === 'POST') return handlePost(request, session, session.revision ?? revision ?? '2025-03-26');
  if (method === 'GET') return handleGet(request, session);
  return { status: server.sessions.delete(sessionId as string) ? 204 : 405 };
}

/** The correct reply of the MCP endpoint, at /mcp. */
export async function handleHttpRequest(request: HttpCall): Promise<HttpReply> {
  const { method, path, headers, message } = request;
  if (!LOOPBACK.test(headers.host ?? '') || !LOOPBACK.test(headers.origin ?? 'localhost')) return buildErrorReply(403);
  if (path.split('?')[0] !== '/mcp') return { status: 404 };
  const isStateless = isStatelessRequest(request);
  const allowedMethods = isStateless ? ['POST'] : ['POST', 'GET', 'DELETE'];
  if (!allowedMethods.includes(method)) return { status: 405, headers: { allow: allowedMethods.join(', ') } };
  if (method === 'POST' && message === undefined) return buildErrorReply(400, -32700, null);
  if (!isStateless) return handleStatefulRequest(request);
  if (isRequest(message) && hasHeaderMismatch(request)) {
    const { revisions } = request.server.behavior;
    return { status: 400, json: buildError(message.id, -32020, `Header mismatch. Supported versions: ${revisions}`) };
  }
  return handlePost(request, createSession(), STATELESS_REVISION);
}
