import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { getDistPath } from '../../runner/util/paths.js';
import { runCli } from '../support/cli.js';
import { startProduct } from '../support/servers/http.js';

const PING_ONLY = ['--only', 'ping', '--revision', '2025-11-25'];
const FIXTURE = `"${process.execPath}" "${getDistPath('fixture-server.mjs')}"`;

async function startHttpServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function getClosedPort() {
  const product = await startProduct();
  await product.close();
  return product;
}

async function expectError(args, cause) {
  const { code, report, output } = await runCli(['server', ...args]);
  expect(output).toMatch(cause);
  expect([code, report.verdict]).toEqual([2, 'error']);
  expect(report.checks.filter(({ status }) => status === 'pass')).toEqual([]);
  return report;
}

test('exits 2 for a closed port', async () => {
  await expectError(['--url', (await getClosedPort()).url, '--timeout', '1'], /nothing listens there/);
});

test('exits 2 for a server that never responds', async () => {
  await expectError(
    ['--url', await startHttpServer(() => {}), '--timeout', '1'],
    /accepts connections, but sent no response/,
  );
});

test('exits 2 for a wrong path, and names the correct one', async () => {
  await using product = await startProduct();
  await expectError(['--url', product.url.replace('/mcp', '/api')], /wrong path: the MCP endpoint is at \/mcp/);
});

test('exits 2 for an HTML page', async () => {
  await expectError(
    ['--url', await startHttpServer((_, response) => response.writeHead(404).end('<h1>Hi</h1>'))],
    /not an MCP endpoint/,
  );
});

test('exits 2 for a rejected Host, and passes with --public-host', async () => {
  await using product = await startProduct({ publicHost: 'orders.example' });
  await expectError(['--url', product.url], /rejects the Host.*--public-host/s);
  expect((await runCli(['server', '--url', product.url, '--public-host', 'orders.example', ...PING_ONLY])).code).toBe(
    0,
  );
});

test('exits 2 without credentials, and passes with --header', async () => {
  await using product = await startProduct({ apiKey: 'correct-horse-battery' });
  await expectError(['--url', product.url], /requires credentials.*--header/s);
  const args = [
    'server',
    '--url',
    product.url,
    '--header',
    'Authorization: Bearer correct-horse-battery',
    ...PING_ONLY,
  ];
  expect((await runCli(args)).code).toBe(0);
});

test('exits 2 for the deprecated HTTP+SSE transport', async () => {
  const url = await startHttpServer(({ url }, response) =>
    url === '/sse'
      ? response.writeHead(200, { 'Content-Type': 'text/event-stream' }).write('event: endpoint\ndata: /message\n\n')
      : response.writeHead(404).end(),
  );
  await expectError(['--url', url], /deprecated HTTP\+SSE transport, at \/sse/);
});

test('reports a redirect to another server without its query values, and does not follow it', async () => {
  const receivedHeaders = [];
  const otherUrl = await startHttpServer((request, response) =>
    response.end(String(receivedHeaders.push(request.headers))),
  );
  const url = await startHttpServer((_, response) =>
    response.writeHead(307, { Location: `${otherUrl}?code=S3CRET` }).end(),
  );
  await expectError(
    ['--url', url, '--header', 'X-Key: correct-horse-battery'],
    /redirects to http\S+\?code=\[redacted\],/,
  );
  expect(receivedHeaders).toEqual([]);
});

test('follows a redirect that only adds a trailing slash', async () => {
  const front = (request, response, next) => (request.path === '/mcp' ? response.redirect(307, '/mcp/') : next());
  await using product = await startProduct({ front });
  expect((await runCli(['server', '--url', product.url, ...PING_ONLY])).code).toBe(0);
});

test('exits 2 for a server that supports only 2024-11-05', async () => {
  const result = { protocolVersion: '2024-11-05', capabilities: {}, serverInfo: { name: 'old', version: '1' } };
  const url = await startHttpServer((_, response) => response.end(JSON.stringify({ jsonrpc: '2.0', id: 1, result })));
  await expectError(['--url', url], /offers only 2024-11-05/);
});

test('--start starts the server, keeps its log and stops it', async () => {
  const { url, port } = await getClosedPort();
  const { code, out } = await runCli([
    'server',
    '--url',
    url,
    '--start',
    `PORT=${port} ${FIXTURE} | cat`,
    ...PING_ONLY,
  ]);
  expect(code).toBe(0);
  expect(readFileSync(join(out, 'logs/server-server.log'), 'utf8')).toContain('listening on');
  await expect(fetch(url)).rejects.toThrow();
});

test('--start rejects a port in use, so that a leftover server is never tested', async () => {
  await using leftover = await startProduct();
  await expectError(['--url', leftover.url, '--start', 'sleep 60'], /already in use/);
});

test('a --start command that fails is reported with its output', async () => {
  const { url } = await getClosedPort();
  await expectError(['--url', url, '--start', 'echo no database >&2; exit 3'], /exited with code 3.*no database/s);
});

test.each([
  ['echo no database >&2; exit 3', /exited with code 3.*no database/s],
  ['no-such-program', /exited with code 127.*no-such-program/s],
  ['sleep 60', /no response within/],
])('exits 2 for a stdio server that never responds: %s', async (command, cause) => {
  await expectError(['--stdio', command, '--timeout', '3'], cause);
});
