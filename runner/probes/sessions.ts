import { randomInt, randomUUID } from 'node:crypto';
import { createSelector } from '../engine/selector.js';
import { type ClientConflictError, findClientConflict } from '../mcp/concurrent-clients.js';
import type { McpClient } from '../mcp/session.js';
import type { ServerJob } from '../model/job.js';
import type { Revision } from '../model/revision.js';
import {
  AssertionFailure,
  assertResult,
  assertThat,
  getRequestErrorDetails,
  NotApplicable,
  quoteValue,
  requireControl,
} from './assertions.js';
import { openBackgroundStream } from './background-stream.js';
import { type CheckContext, defineSetup, getClient, openClient } from './context.js';
import {
  assertNotServed,
  assertRejected,
  getStreamHeadersWaitMs,
  requireConclusive,
  tryRequest,
  withHeaders,
} from './http-outcome.js';
import { type CheckDefinition, defineCheck, type Probe } from './probe.js';
import { STREAMABLE_HTTP_SPEC } from './spec-paths.js';
import { sendControlRequest } from './stream-monitor.js';

const specPath = 'basic/transports#session-management';
const prerequisites = { session: true };
const NOT_FOUND_FIX = 'Respond with 404 to an unknown or terminated Mcp-Session-Id, which makes a client reinitialize.';
const SAMPLE_SIZE = 4;
/** Just under 64, since a position of a random id may be equal in every sample by chance. */
const MIN_ID_BITS = 60;

export function buildConflictFailure({ subject, cause }: ClientConflictError): AssertionFailure {
  return new AssertionFailure({
    subject,
    expected: 'the same result as for one client',
    ...getRequestErrorDetails(cause),
  });
}

export const concurrentClients: CheckDefinition = defineCheck({
  id: 'concurrent-clients',
  requirement: {
    level: 'MUST',
    summary: 'Several clients can use the server at once.',
    specPath: STREAMABLE_HTTP_SPEC,
  },
  fix: 'Create a new server instance and transport for each session or, without sessions, for each request. In the TypeScript SDK, a shared McpServer or transport serves only one client: call new McpServer() in the request handler.',
  async run({ http, revision }) {
    const conflict = await findClientConflict(http, revision);
    if (conflict) throw buildConflictFailure(conflict);
  },
});

const idCharacters = defineCheck({
  id: 'id-characters',
  requirement: { level: 'MUST', summary: 'A session id has only visible ASCII characters (0x21 to 0x7E).', specPath },
  prerequisites,
  fix: 'Generate session ids such as UUIDs, without spaces or non-ASCII characters.',
  async run(context) {
    const invalid = /[^!-~]/.exec((await getClient(context)).id ?? '')?.[0];
    const actual = `the character 0x${invalid?.charCodeAt(0).toString(16)}`;
    assertThat(!invalid, { subject: 'Mcp-Session-Id', expected: 'only visible ASCII characters', actual });
  },
});

/** An upper bound on the entropy of `ids`: the positions that vary, times the bits of their alphabet. */
export function estimateIdBits(ids: string[]): number {
  const length = Math.max(...ids.map((id) => id.length));
  const columns = Array.from({ length }, (_, index) => ids.map((id) => id[index] ?? ''));
  const varying = columns.filter((column) => new Set(column).size > 1);
  const text = varying.flat().join('');
  const alphabetSize = /^\d*$/.test(text) ? 10 : /^[\da-f]*$/i.test(text) ? 16 : /^[\da-z]*$/.test(text) ? 36 : 64;
  return varying.length * Math.log2(alphabetSize);
}

const idUnique = defineCheck({
  id: 'id-unique',
  requirement: {
    level: 'SHOULD',
    summary: `Session ids are distinct, and vary by at least ${MIN_ID_BITS} bits, unlike a counter or a timestamp. A repeated id is a failure.`,
    specPath,
  },
  prerequisites: { ...prerequisites, once: true },
  dependsOn: [concurrentClients],
  fix: 'Generate each session id with a cryptographically secure generator, such as crypto.randomUUID().',
  async run(context) {
    const ids: string[] = [];
    while (ids.length < SAMPLE_SIZE) {
      const client = await openClient(context);
      ids.push(client.id ?? '');
      await tryRequest(context, client.buildDeleteRequest());
    }
    const failure = {
      subject: `Mcp-Session-Id of ${SAMPLE_SIZE} sessions`,
      detail: `The ids were ${quoteValue(ids)}.`,
    };
    assertThat(new Set(ids).size === ids.length, {
      ...failure,
      expected: 'distinct ids',
      actual: 'a repeated id',
      level: 'MUST',
    });
    assertThat(estimateIdBits(ids) >= MIN_ID_BITS, { ...failure, expected: 'random ids', actual: 'predictable ids' });
  },
});

/** A server may also offer the HTTP+SSE transport at this URL, whose stream has no session id and starts with `endpoint`. */
async function assertStreamNeedsId(client: McpClient): Promise<void> {
  const controller = new AbortController();
  const request = client.buildStreamRequest({ 'Mcp-Session-Id': null });
  const { isOpen, exchange } = await openBackgroundStream(client, request, controller.signal);
  if (isOpen) await sendControlRequest(client);
  controller.abort();
  assertThat(!isOpen || /^event: ?endpoint/m.test(exchange.response?.body ?? ''), {
    subject: 'GET without Mcp-Session-Id',
    expected: 'HTTP 400',
    actual: 'an event stream',
    exchanges: [exchange],
  });
}

const missingId = defineCheck({
  id: 'missing-id',
  requirement: { level: 'SHOULD', summary: 'A request without a required `Mcp-Session-Id` gets HTTP 400.', specPath },
  prerequisites,
  fix: 'Respond with 400 to a request other than initialize that has no Mcp-Session-Id.',
  async run(context) {
    const client = await getClient(context);
    requireControl('ping', await client.sendRequest('ping'));
    const outcome = await tryRequest(context, withHeaders(client.buildRequest('ping'), { 'Mcp-Session-Id': null }));
    if (outcome.verdict === 'accepted')
      throw new NotApplicable('id-optional', 'The server does not require a session id.');
    const message = assertRejected('ping without Mcp-Session-Id', outcome, 400);
    const headers = { 'Mcp-Session-Id': null };
    const others = {
      'A notification': client.buildRequest('notifications/initialized'),
      DELETE: client.buildDeleteRequest(),
    };
    for (const [name, request] of Object.entries(others)) {
      assertNotServed(`${name} without Mcp-Session-Id`, await tryRequest(context, withHeaders(request, headers)));
    }
    await assertStreamNeedsId(client);
    return message;
  },
});

/** Opens a session, and deletes it while the shared session is open. */
const deleteSession = defineSetup(async (context) => {
  await getClient(context);
  const client = await openClient(context);
  requireControl('ping', await client.sendRequest('ping'));
  const outcome = await tryRequest(context, client.buildDeleteRequest());
  requireConclusive('DELETE', outcome);
  return { client, outcome, isDeleted: outcome.verdict === 'accepted' };
});

/** Asserts that a request, a notification, a GET and a DELETE with `sessionId` get HTTP 404. The last two may get 405. */
async function assertNotFound(
  context: CheckContext,
  client: McpClient,
  sessionId: string,
  kind: string,
): Promise<void> {
  const headers = { 'Mcp-Session-Id': sessionId };
  const post = await tryRequest(context, withHeaders(client.buildRequest('ping'), headers));
  assertRejected(`POST with ${kind} Mcp-Session-Id`, post, 404);
  const notification = await tryRequest(
    context,
    withHeaders(client.buildRequest('notifications/initialized'), headers),
  );
  assertRejected(`A notification with ${kind} Mcp-Session-Id`, notification, 404);
  const get = await tryRequest(context, client.buildStreamRequest(headers));
  if (get.status !== 405 && get.verdict !== 'inconclusive') assertRejected(`GET with ${kind} Mcp-Session-Id`, get, 404);
  const deletion = await tryRequest(context, withHeaders(client.buildDeleteRequest(), headers));
  if (deletion.status !== 405) assertRejected(`DELETE with ${kind} Mcp-Session-Id`, deletion, 404);
}

const deleteStatus = defineCheck({
  id: 'delete-status',
  requirement: {
    level: 'MUST',
    summary: 'A DELETE of a session gets 2xx or 405, and after 405 the session still works. Another 4xx is advisory.',
    specPath,
  },
  prerequisites,
  dependsOn: [concurrentClients],
  fix: 'Terminate the session on DELETE, or respond with 405 and keep it.',
  async run(context) {
    const { client, outcome, isDeleted } = await deleteSession(context);
    const { status, actual, exchanges } = outcome;
    const level = status >= 400 && status < 500 ? 'ADVISORY' : 'MUST';
    assertThat(isDeleted || status === 405, {
      subject: 'DELETE',
      expected: 'HTTP 2xx or 405',
      actual,
      exchanges,
      level,
    });
    if (!isDeleted) assertResult('ping, after DELETE got HTTP 405', await client.sendRequest('ping'));
  },
});

const terminated = defineCheck({
  id: 'terminated',
  requirement: { level: 'MUST', summary: 'After a DELETE, a request with that session id gets HTTP 404.', specPath },
  prerequisites,
  dependsOn: [concurrentClients],
  fix: NOT_FOUND_FIX,
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const { client, isDeleted } = await deleteSession(context);
    if (!isDeleted) throw new NotApplicable('no-delete', 'The server does not let clients terminate sessions.');
    await assertNotFound(context, client, client.id ?? '', 'a terminated');
  },
});

/** Builds an id that was never issued, in the format of `id`. A short id is not imitated, as it might be in use. */
function buildUnknownId(id: string): string {
  const digits = '0123456789abcdef';
  const indexes = [...id.matchAll(/[\da-f]/g)].map(({ index }) => index).slice(-12);
  if (indexes.length < 12) return randomUUID();
  const replaceDigit = (char: string): string => digits[/\d/.test(char) ? randomInt(10) : randomInt(10, 16)] as string;
  return [...id].map((char, index) => (indexes.includes(index) ? replaceDigit(char) : char)).join('');
}

const unknownId = defineCheck({
  id: 'unknown-id',
  requirement: {
    level: 'MUST',
    summary:
      'An unknown session id, as after a restart, gets HTTP 404. Accepting it is advisory if the server never terminates sessions.',
    specPath,
  },
  prerequisites,
  dependsOn: [terminated],
  fix: NOT_FOUND_FIX,
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const client = await getClient(context);
    const sessionId = buildUnknownId(client.id ?? '');
    const { isDeleted } = await deleteSession(context);
    if (!isDeleted && (await client.sendRequest('ping', {}, { headers: { 'Mcp-Session-Id': sessionId } })).result) {
      const subject = 'POST with an unknown Mcp-Session-Id';
      throw new AssertionFailure({ subject, expected: 'HTTP 404', actual: 'HTTP 200', level: 'ADVISORY' });
    }
    await assertNotFound(context, client, sessionId, 'an unknown');
  },
});

const isolation = defineCheck({
  id: 'isolation',
  requirement: {
    level: 'MUST',
    summary: 'A DELETE from one client leaves the server working for the others.',
    specPath,
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  dependsOn: [concurrentClients, idUnique],
  fix: 'On DELETE, close only the transport and server instance of that session. Without sessions, respond to DELETE with 405, and share no McpServer or transport between requests.',
  async run(context) {
    if (!(await deleteSession(context)).isDeleted)
      throw new NotApplicable('no-delete', 'No session could be terminated.');
    const client = await getClient(context);
    assertResult('ping, after a DELETE from another client', await client.sendRequest('ping'));
  },
});

export const sessions: Probe = {
  name: 'probe/sessions',
  summary: 'Concurrent clients, session ids and session termination.',
  prerequisites: { transport: 'http' },
  mayCrash: true,
  checks: [concurrentClients, idCharacters, idUnique, missingId, deleteStatus, terminated, unknownId, isolation],
};

/** Whether --skip excludes `concurrent-clients` at `revision`. Otherwise discovery runs it, before any scenario. */
export function isConcurrencyCheckSkipped({ target, settings }: ServerJob, revision: Revision): boolean {
  const key = { target, lane: 'direct', side: 'server', revision, scenario: sessions.name } as const;
  return !createSelector({ ...settings, only: [] }).includesCheck({ ...key, id: concurrentClients.id });
}
