import { afterEach, beforeEach, expect, it } from 'vitest';
import { createSpecStdioServer } from '../../test/support/spec-server/stdio.js';
import { ProcessLog } from '../io/process-log.js';
import { Secrets } from '../model/secrets.js';
import { createAgent } from './agent.js';
import { type Bridge, startBridge } from './bridge.js';
import type { Endpoint } from './http-client.js';
import { McpClient } from './session.js';
import { getReuseHeaders } from './stdio-session.js';
import { runWithTimeout } from './timeout.js';

let bridge: Bridge;
let endpoint: Endpoint;
let launchCount = 0;
let methods = [];

beforeEach(async () => {
  launchCount = 0;
  methods = [];
  const onLine = (line, next, server) => {
    const { method, params } = JSON.parse(line);
    methods.push(method);
    if (params?.cursor === 'exit') return server.crash();
    return params?.cursor === 'hang' ? undefined : next();
  };
  const { launch } = createSpecStdioServer({ onLine });
  bridge = await startBridge({ launch: () => ++launchCount && launch() }, new ProcessLog(new Secrets()));
  const { url, openStdioChannel } = bridge;
  endpoint = { url, host: url.host, headers: {}, agent: createAgent(url), openStdioChannel };
});
afterEach(() => bridge.close());

function runSession(work, { revision = '2025-11-25', headers = getReuseHeaders(endpoint) } = {}) {
  return runWithTimeout(60, endpoint, new AbortController().signal, async (http) =>
    work(await McpClient.open(http, revision, undefined, headers)),
  );
}

const sendPing = (client) => client.sendRequest('ping');

it('serves consecutive read-only sessions from one process, which gets one handshake', async () => {
  await runSession((client) => client.sendRequest('tools/list'));
  expect((await runSession(sendPing)).result).toEqual({});
  expect([launchCount, methods]).toEqual([1, ['initialize', 'notifications/initialized', 'tools/list', 'ping']]);
});

it('starts a process for a session that overlaps another', async () => {
  await runSession(() => runSession(sendPing));
  expect(launchCount).toBe(2);
});

it.each([
  ['does not accept a reused process', { headers: {} }],
  ['has another revision', { revision: '2025-06-18' }],
])('starts a process for a handshake that %s', async (_name, options) => {
  await runSession(sendPing);
  await runSession(sendPing, options);
  expect(launchCount).toBe(2);
});

it.each([
  ['set the log level', (client) => client.sendRequest('logging/setLevel', { level: 'error' })],
  ['called a tool', (client) => client.sendRequest('tools/call', { name: 'unknown' })],
  ['sent exact bytes', (client) => client.sendRaw({ body: '{}' })],
  ['ended the process', (client) => client.sendRequest('tools/list', { cursor: 'exit' })],
  [
    'abandoned a request',
    (client) =>
      client.sendRequest('tools/list', { cursor: 'hang' }, { signal: AbortSignal.timeout(200) }).catch(() => {}),
  ],
])('starts a process after a session that %s', async (_name, work) => {
  await runSession(work);
  expect((await runSession(sendPing)).result).toEqual({});
  expect(launchCount).toBe(2);
});
