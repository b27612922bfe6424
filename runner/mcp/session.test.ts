import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { readLines } from '../io/lines.js';
import { listenOnLoopback } from '../io/listen.js';
import { LIMITS } from '../model/limits.js';
import { createAgent } from './agent.js';
import { startBridge } from './bridge.js';
import { BodyLimitError, getExchangeError } from './exchange-recording.js';
import { RecordingHttpClient } from './http-client.js';
import { sendHttpRequest } from './http-response.js';
import { McpClient } from './session.js';

const HANDSHAKE_RESULT = { protocolVersion: '2025-11-25', supportedVersions: ['2026-07-28'] };
const PARSE_ERROR = { jsonrpc: '2.0', id: null, error: { code: -32700, message: 'Parse error' } };

function buildResponse(text, getResult = () => ({})) {
  try {
    const { id, method, params } = JSON.parse(text);
    const result = /initialize|discover/.test(method) ? HANDSHAKE_RESULT : getResult(params);
    return id === undefined ? undefined : { jsonrpc: '2.0', id, result };
  } catch {
    return PARSE_ERROR;
  }
}

function createRoute(url, extra = {}) {
  const endpoint = { url, host: url.host, headers: {}, agent: createAgent(url), ...extra };
  const route = new RecordingHttpClient(endpoint, new AbortController().signal);
  onTestFinished(() => route.close());
  return route;
}

async function startHttpServer(handler, path = '/mcp') {
  const { url, close } = await listenOnLoopback(createServer(handler));
  onTestFinished(close);
  return createRoute(new URL(path, url));
}

async function connectHttp(revision, getResult) {
  const chunks = [];
  const route = await startHttpServer((request, response) => {
    chunks.length = 0;
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => response.end(JSON.stringify(buildResponse(Buffer.concat(chunks), getResult))));
  });
  return { client: await McpClient.open(route, revision), chunks };
}

async function connectStdio(revision) {
  const chunks = [];
  const launch = async () => {
    const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
    let exit = (_) => {};
    const ended = new Promise((resolve) => {
      exit = resolve;
    });
    const write = stdin.write.bind(stdin);
    stdin.write = (chunk) => chunks.push(Buffer.from(chunk)) && write(chunk);
    readLines(stdin, (line) => {
      const response = buildResponse(line);
      if (line === 'exit') exit('exited with code 3');
      else if (response) stdout.write(`${JSON.stringify(response)}\n`);
    });
    return { stdin, stdout, stderr, ended, stop: async () => exit('exited with code 0') };
  };
  const bridge = await startBridge({ source: 'test', launch }, { follow() {}, write() {} });
  onTestFinished(bridge.close);
  const client = await McpClient.open(createRoute(bridge.url, { openStdioChannel: bridge.openStdioChannel }), revision);
  chunks.length = 0;
  return { client, chunks };
}

const CONNECTIONS = ['2025-11-25', '2026-07-28'].flatMap((revision) => [
  { revision, transport: 'HTTP', connect: connectHttp, delimiter: '' },
  { revision, transport: 'stdio', connect: connectStdio, delimiter: '\n' },
]);

test.each(CONNECTIONS)('sendRaw keeps the bytes and the id on $transport at $revision', async (row) => {
  const { client, chunks } = await row.connect(row.revision);
  const bytes = Buffer.from('{ "id":"é" , "method":"ping"}');
  const { responses } = await client.sendRaw({ body: [bytes.subarray(0, 9), bytes.subarray(9)], responseCount: 1 });
  expect(Buffer.concat(chunks).toString()).toBe(bytes + row.delimiter);
  expect(responses).toEqual([{ jsonrpc: '2.0', id: 'é', result: {} }]);
});

test.each(CONNECTIONS)(
  'sendRaw returns a parse error, and nothing for a notification, on $transport at $revision',
  async (row) => {
    const { client } = await row.connect(row.revision);
    expect((await client.sendRaw({ body: '{' })).messages).toEqual([PARSE_ERROR]);
    expect((await client.sendRaw({ body: '{"method":"notifications/x"}' })).messages).toEqual([]);
  },
);

test('sendRaw reports the exit of a stdio process', async () => {
  const { client } = await connectStdio('2025-11-25');
  const { status, error } = await client.sendRaw({ body: 'exit', responseCount: 1 });
  expect([status, error.message]).toEqual([502, 'the server process exited with code 3']);
});

test.each([
  ['page-limit', LIMITS.pages, (params) => ({ tools: [], nextCursor: `${Number(params?.cursor ?? 0) + 1}` })],
  ['item-limit', 1, () => ({ tools: Array(LIMITS.items / 2 + 1).fill({}), nextCursor: 'a' })],
  ['repeated-cursor', 1, () => ({ tools: [], nextCursor: 'a' })],
  [undefined, 1, (params) => (params ? {} : { tools: [], nextCursor: 'a' })],
])('listAll rejects with code %s at page index %i', { timeout: 60_000 }, async (code, pageIndex, getResult) => {
  const { client } = await connectHttp('2025-11-25', getResult);
  const error = await client.listAll('tools/list', 'tools').catch((reason) => reason);
  expect([error.code, error.pageIndex]).toEqual([code, pageIndex]);
});

test('a body above LIMITS.bodyBytes is recorded as a BodyLimitError', async () => {
  const route = await startHttpServer((_, response) => response.end(Buffer.alloc(LIMITS.bodyBytes + 1, ' ')));
  const response = await sendHttpRequest(route, { method: 'GET', headers: {} });
  await expect(response.readText()).rejects.toThrow(BodyLimitError);
  await expect.poll(() => getExchangeError(response.exchange)).toBeInstanceOf(BodyLimitError);
});

test('query values are sent, and are recorded in neither the path nor Location', async () => {
  const path = '/mcp?code=s3cr%2ft&sig=YQ==&bare-key&Yg==';
  const route = await startHttpServer(({ url }, response) => response.writeHead(307, { Location: url }).end(), path);
  const { headers, exchange } = await sendHttpRequest(route, { method: 'GET', headers: {} });
  expect(headers.location).toBe(path);
  const expected = '/mcp?code=[redacted]&sig=[redacted]&[redacted]&[redacted]';
  expect([exchange.request.path, exchange.response.headers.Location]).toEqual([expected, expected]);
});
