import type { Message } from '../../mcp/json-rpc.js';
import { buildHandshakeRequest, buildRpcRequest } from '../../mcp/session.js';
import { STATELESS_SINCE } from '../../model/revision.js';
import { assertThat, NotApplicable, Skip } from '../assertions.js';
import { defineCheck } from '../probe.js';
import { integerId, stringId } from './messages.js';
import {
  assertNoServerError,
  assertResponseId,
  assertServed,
  buildMessage,
  getWorkingClient,
  sendRawRequest,
  toRawRequest,
  tryRawRequest,
} from './raw-requests.js';

const specPath = 'basic/transports';
const STDIO_SPEC = { '2025-03-26': 'basic/transports#stdio', '2026-07-28': 'basic/transports/stdio' };
/** Above the 64 KiB of a pipe's buffer, and of the default line limit in several languages. */
const LARGE_MESSAGE_BYTES = 256 * 1024;

export const utf8 = defineCheck({
  id: 'utf-8',
  requirement: {
    level: 'MUST',
    summary: 'Characters of two, three and four bytes in an id come back unchanged, and so does U+2028.',
    specPath,
  },
  dependsOn: [stringId],
  fix: 'Read and write UTF-8, count Content-Length in bytes, and end a line at a line feed only.',
  async run(context) {
    const id = 'é€😀\u2028.';
    const body = JSON.stringify(buildMessage(await getWorkingClient(context), { id }));
    assertResponseId(await assertServed(context, 'A request with a non-ASCII id', { body }), id);
  },
});

export const splitMessage = defineCheck({
  id: 'split-message',
  requirement: {
    level: 'MUST',
    summary: 'A message that arrives in several reads, split inside a character, is read as one.',
    specPath,
  },
  dependsOn: [utf8],
  fix: 'Collect the bytes of a whole message before decoding and parsing them.',
  async run(context) {
    const id = 'split-€';
    const bytes = Buffer.from(JSON.stringify(buildMessage(await getWorkingClient(context), { id })));
    const offset = bytes.indexOf('€') + 1;
    const body = [bytes.subarray(0, 5), bytes.subarray(5, offset), bytes.subarray(offset)];
    assertResponseId(await assertServed(context, 'A request written in three parts', { body }), id);
  },
});

export const jsonSyntax = defineCheck({
  id: 'json-syntax',
  requirement: {
    level: 'MUST',
    summary: 'A request is served with its members in any order, with escapes, with whitespace, and followed by CRLF.',
    specPath: 'basic#messages',
  },
  fix: 'Use a complete JSON parser, and split stdin at line feeds only.',
  async run(context) {
    const entries = Object.entries(buildMessage(await getWorkingClient(context))).reverse();
    const text = JSON.stringify(Object.fromEntries(entries), null, '\t').replace('"method"', '"\\u006dethod"');
    const body = ` ${text.replaceAll('\n', context.transport === 'stdio' ? ' ' : '\r\n')} `;
    await assertServed(context, 'A request with reordered members, escapes and whitespace', {
      body,
      delimiter: '\r\n',
    });
  },
});

export const largeMessage = defineCheck({
  id: 'large-message',
  requirement: {
    level: 'MUST',
    summary: 'A request of 256 KiB gets a result, an error or an HTTP 4xx status.',
    specPath,
  },
  dependsOn: [splitMessage],
  fix: 'Read a message of any size up to a limit, and reject a larger one with an error or HTTP 413.',
  async run(context) {
    const client = await getWorkingClient(context);
    const _meta = { 'com.example/padding': 'padding '.repeat(LARGE_MESSAGE_BYTES / 8) };
    const request = toRawRequest(client.buildRequest(client.wireFormat.controlMethod, { _meta }));
    const outcome = await tryRawRequest(context, 'A request of 256 KiB', {
      ...request,
      mayBeSlow: context.transport === 'http',
    });
    // HTTP lets a server close the connection to stop an upload.
    if (outcome.status === 0) return void (await getWorkingClient(context));
    assertNoServerError(outcome);
    assertThat(outcome.response || outcome.status >= 400, { ...outcome.evidence, expected: 'a response' });
  },
});

export const joinedMessages = defineCheck({
  id: 'joined-messages',
  requirement: { level: 'MUST', summary: 'Three messages in one write each get a response.', specPath: STDIO_SPEC },
  prerequisites: { transport: 'stdio' },
  dependsOn: [integerId],
  fix: 'Split the input at each line feed: one read may hold several messages.',
  async run(context) {
    const client = await getWorkingClient(context);
    const messages = [buildMessage(client), buildMessage(client), buildMessage(client)];
    const body = messages.map((message) => JSON.stringify(message)).join('\n');
    const { responses, evidence } = await sendRawRequest(context, 'Three requests in one write', {
      body,
      responseCount: 3,
    });
    const resultCount = messages.filter(({ id }) =>
      responses.some((message) => message.id === id && message.result),
    ).length;
    assertThat(resultCount === 3, { ...evidence, expected: '3 results', actual: `${resultCount}` });
  },
});

export const discoverFallback = defineCheck({
  id: 'discover-fallback',
  requirement: {
    level: 'SHOULD',
    summary: 'A process that receives `server/discover` first, and does not support it, still serves `initialize`.',
    specPath: `https://modelcontextprotocol.io/specification/${STATELESS_SINCE}/basic/transports/stdio#backward-compatibility`,
  },
  prerequisites: { transport: 'stdio', revisions: { until: '2025-11-25' }, once: true },
  fix: 'Respond to an unknown request before initialize with an error, and keep running: newer clients send server/discover first.',
  async run({ http, revision, discovery, timeouts }) {
    if (discovery.offered.includes(STATELESS_SINCE) || !http.endpoint.openStdioChannel) {
      throw new NotApplicable('supports-discover', 'The server supports server/discover, so no client falls back.');
    }
    if (discovery.failedRevisions.has(STATELESS_SINCE)) {
      const dependency = 'probe/revisions:handshake';
      throw new Skip('dependency-failed', `This check depends on ${dependency}, which failed.`, dependency);
    }
    const channel = await http.endpoint.openStdioChannel(undefined, http.signal);
    const discover = buildHandshakeRequest(STATELESS_SINCE).body as Message;
    const initialize = buildHandshakeRequest(revision).body as Message;
    const { responses, status, exchange } = await channel.sendRaw(
      {
        body: [`${JSON.stringify(discover)}\n`, JSON.stringify(initialize)],
        responseCount: 2,
        controlIntervalMs: timeouts.controlRequestIntervalMs,
      },
      buildRpcRequest(revision, 'ping').body as Message,
      http,
    );
    assertThat(
      responses.some(({ result }) => result),
      {
        subject: 'server/discover and then initialize, on a new process',
        expected: 'a result for one of them',
        actual: status === 502 ? 'a process exit' : 'none',
        exchanges: [exchange],
        level: status === 502 ? 'MUST' : undefined,
      },
    );
  },
});
