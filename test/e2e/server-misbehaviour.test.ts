import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { LIMITS } from '../../runner/model/limits.js';
import { getDistPath } from '../../runner/util/paths.js';
import { listFailures, runCli } from '../support/cli.js';
import { startProduct } from '../support/servers/http.js';

const HEAP_LIMIT = { env: { NODE_OPTIONS: '--max-old-space-size=512' } };
const SCENARIOS = ['server-initialize', 'ping', 'resources-list'].flatMap((it) => ['--only', it]);
const startSse = (response) => response.writeHead(200, { 'Content-Type': 'text/event-stream' });
const startJson = (response) => response.writeHead(200, { 'Content-Type': 'application/json' });
const listPassedIds = ({ checks }) =>
  checks.filter(({ scenario, id, status }) => status === 'pass' && id === scenario).map(({ id }) => id);

/** The messages of the failed checks, with the bodies and errors of their exchanges. */
function describeFailures({ checks }) {
  return checks
    .filter(({ status }) => status === 'fail')
    .flatMap(({ message, exchanges = [] }) => [
      message,
      ...exchanges.flatMap(({ response, error }) => [response?.body, error]),
    ])
    .join('\n');
}

function writeRepeatedly(response, text, repeatCount = Number.POSITIVE_INFINITY) {
  function* generateChunks() {
    for (let count = 0; count < repeatCount; count++) yield text;
  }
  pipeline(Readable.from(generateChunks()), response).catch(() => {});
}

function writeAtInterval(ms, response, text) {
  const timer = setInterval(() => response.write(text), ms);
  response.on('close', () => clearInterval(timer));
}

/** Runs the CLI against a correct server in which `handler` responds to `method`. */
async function runWithHandler(method, handler, args = SCENARIOS, timeoutSeconds = 60) {
  // Discovery also sends ping. Only the suite sends User-Agent.
  const front = (request, response, next) =>
    request.body?.method === method && (method !== 'ping' || request.get('user-agent'))
      ? handler(response, request, product)
      : next();
  await using product = await startProduct({ front });
  return await runCli(
    [
      'server',
      '--url',
      product.url,
      '--revision',
      '2025-11-25',
      '--timeout',
      `${timeoutSeconds}`,
      '--concurrency',
      '1',
      ...args,
    ],
    HEAP_LIMIT,
  );
}

test.concurrent.each([
  [
    'streams indefinitely',
    (response) => writeAtInterval(10, startSse(response), ': more\n\n'),
    /made no progress for 5 s/,
    5,
  ],
  [
    'sends one byte per second',
    (response) => writeAtInterval(1000, startJson(response), ' '),
    /made no progress for 5 s/,
    5,
  ],
  [
    'sends a 1 GB body',
    (response) => writeRepeatedly(startJson(response), ' '.repeat(2 ** 20), 1024),
    /exceeded the limit of 64 MB/,
  ],
  ['sends invalid JSON', (response) => startJson(response).end('{"jsonrpc":'), /Unexpected end of JSON input/],
  [
    'sends invalid SSE',
    (response) => startSse(response).end('data: {"jsonrpc"\n\nda'),
    /made no progress for 5 s.*data: \{"jsonrpc"/s,
    5,
  ],
  ['resets the connection', (response) => response.socket.resetAndDestroy(), /ECONNRESET/],
])(
  'a server that %s fails that scenario with the cause, and the others still run',
  async (_, handler, cause, timeoutSeconds) => {
    const { code, report } = await runWithHandler('ping', handler, SCENARIOS, timeoutSeconds);
    expect(describeFailures(report)).toMatch(cause);
    expect(code).toBe(1);
    expect(new Set(listFailures(report).map((name) => name.split(':')[0]))).toEqual(new Set(['ping']));
    expect(listPassedIds(report)).toEqual(['server-initialize', 'resources-list']);
  },
);

const buildResponse = (request, result) => JSON.stringify({ jsonrpc: '2.0', id: request.body.id, result });
const NESTED_JSON = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;

test.each([
  [
    'a cursor that never ends',
    (response, request) =>
      startJson(response).end(buildResponse(request, { tools: [], nextCursor: `${Math.random()}` })),
    /exceeded the limit of 2000 pages/,
  ],
  [
    'invalid UTF-8',
    (response, request) => startJson(response).end(buildResponse(request, { tools: [{ name: '\xff\xfe' }] }), 'latin1'),
    /utf-8/i,
  ],
  [
    '50,000 nesting levels',
    (response, request) =>
      startJson(response).end(buildResponse(request, { tools: 0 }).replace('"tools":0', `"tools":${NESTED_JSON}`)),
    /exceeds the nesting limit/,
  ],
  [
    'an endless event stream',
    (response) => writeRepeatedly(startSse(response), 'data: {"method":"x"}\n\n'.repeat(1000)),
    /exceeded the limit of 100000 events/,
  ],
])('a listing with %s fails with the cause', async (_, handler, cause) => {
  const { code, report } = await runWithHandler('tools/list', handler, [
    '--only',
    'probe/catalogue',
    '--only',
    'probe/capabilities',
  ]);
  expect(describeFailures(report)).toMatch(cause);
  expect(code).toBe(1);
});

test.each([
  ['exits mid-run', (_response, _request, product) => product.close(), /became unreachable during the run/, []],
  ['keeps responding with 429', (response) => response.status(429).end(), /429.*rate limit/s, ['resources-list']],
])('a server that %s gets no verdict, and the results so far are kept', async (_, handler, cause, laterPasses) => {
  const { code, report, output } = await runWithHandler('ping', handler);
  expect(output).toMatch(cause);
  expect([code, report.verdict, listFailures(report)]).toEqual([2, 'error', []]);
  expect(listPassedIds(report)).toEqual(['server-initialize', ...laterPasses]);
  expect(report.plan.filter(({ state }) => state === 'unfinished').map(({ scenario }) => scenario)).toEqual(
    ['ping', 'resources-list'].filter((scenario) => !laterPasses.includes(scenario)),
  );
});

test('a token that expires mid-run gives no verdict, and no failure', async () => {
  let expired = false;
  const front = ({ body }, response, next) => {
    expired ||= body?.method === 'ping';
    return expired ? response.status(401).json({ error: 'invalid_token' }) : next();
  };
  await using product = await startProduct({ front, apiKey: 'key-of-orders' });
  const flags = ['--header', 'Authorization: Bearer key-of-orders', '--revision', '2025-11-25', '--concurrency', '1'];
  const { code, report } = await runCli(['server', '--url', product.url, ...flags, ...SCENARIOS]);
  expect([code, listFailures(report)]).toEqual([2, []]);
  expect(report.errors[0].message).toContain('stopped accepting the credentials during the run');
});

test('a server that writes 300 MB to stderr passes, and its log is truncated', async () => {
  const command = `yes ${'x'.repeat(200)} | head -c 300000000 >&2; exec "${process.execPath}" "${getDistPath('fixture-server.mjs')}" --stdio`;
  const { code, out } = await runCli(
    ['server', '--stdio', command, '--revision', '2025-11-25', '--only', 'ping', '--timeout', '60'],
    HEAP_LIMIT,
  );
  expect(code).toBe(0);
  const sizes = readdirSync(join(out, 'logs')).map((name) => statSync(join(out, 'logs', name)).size);
  expect(Math.max(...sizes)).toBeGreaterThan(LIMITS.logBytes / 4);
  expect(Math.max(...sizes)).toBeLessThan(LIMITS.logBytes * 1.1);
});
