import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, test } from 'vitest';
import { createCertificate } from '../../runner/oauth/certificate.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { selectScenarios } from '../support/clients/commands.js';
import { startProvider } from '../support/oauth/provider.js';
import { findFreePort } from '../support/probing.js';
import { startProduct } from '../support/servers/http.js';

/** Only the forward proxy resolves this name. */
const HOSTNAME = 'orders.invalid';
const FLAGS = selectScenarios('2025-11-25', 'ping', 'dns-rebinding-protection');

/** Starts a forward proxy that connects every tunnel to loopback, or responds with `status`. */
async function startForwardProxy(status = 200) {
  const requests = [];
  const server = createServer((request, response) => response.writeHead(502).end(String(requests.push(request.url))));
  server.on('connect', ({ url }, socket) => {
    requests.push(url);
    socket.write(`HTTP/1.1 ${status} Status\r\n\r\n`);
    if (status === 200) pipeline(socket, connect(Number(url.split(':')[1]), '127.0.0.1'), socket, () => {});
    else socket.on('error', () => {}).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    NODE_USE_ENV_PROXY: '1',
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    http_proxy: url,
    https_proxy: url,
    NO_PROXY: '',
    no_proxy: '',
  };
  return { env, requests, [Symbol.dispose]: () => server.close() };
}

test('sends no loopback traffic to the proxy, from a server run or a client run', async () => {
  using proxy = await startForwardProxy();
  await using product = await startProduct();
  const serverRun = await runCli(['server', '--url', product.url, ...FLAGS], proxy);
  const clientRun = await runCli(['client', ...selectScenarios('2025-11-25', 'tools_call')], proxy);
  expect([serverRun.code, clientRun.code, proxy.requests]).toEqual([0, 0, []]);
});

test('reaches an https URL through HTTPS_PROXY, and verifies its certificate against --ca-file', async () => {
  const { ca, cert, key } = await createCertificate([HOSTNAME]);
  const caFile = join(createScratchDirectory(), 'ca.pem');
  writeFileSync(caFile, ca);
  using proxy = await startForwardProxy();
  await using product = await startProduct({ tls: { key, cert }, allowedHosts: [HOSTNAME] });
  const args = ['server', '--url', product.url.replace('127.0.0.1', HOSTNAME), ...FLAGS];
  const trusted = await runCli([...args, '--ca-file', caFile], proxy);
  expect(trusted.code, trusted.output).toBe(0);
  expect(new Set(proxy.requests)).toEqual(new Set([`${HOSTNAME}:${product.port}`]));
  expect(await runCli(args, proxy)).toMatchObject({ code: 2, output: expect.stringContaining('certificate') });
});

test('`authorization` completes the code grant through HTTPS_PROXY', async () => {
  const tls = await createCertificate([HOSTNAME]);
  const caFile = join(createScratchDirectory(), 'ca.pem');
  writeFileSync(caFile, tls.ca);
  const callbackPort = await findFreePort();
  using proxy = await startForwardProxy();
  await using provider = await startProvider({ tls, hostname: HOSTNAME, callbackPort });
  const flags = ['--client-id', 'app', '--callback-port', `${callbackPort}`, '--ca-file', caFile];
  flags.push('--scope', 'orders:read', '--resource', 'https://mcp.example.com/mcp');
  const { code, output } = await runCli(
    ['authorization', '--url', provider.url, ...flags, ...selectScenarios('2025-11-25', 'authorization-code-grant')],
    { env: { ...proxy.env, NODE_USE_ENV_PROXY: '' } },
  );
  expect([code, provider.grants.length], output).toEqual([0, 1]);
  expect(new Set(proxy.requests)).toEqual(new Set([new URL(provider.url).host]));
});

test('exits 2 and names the proxy when it rejects the tunnel', async () => {
  using proxy = await startForwardProxy(407);
  const { code, output } = await runCli(['server', '--url', `https://${HOSTNAME}/mcp`, '--timeout', '1'], proxy);
  expect(code).toBe(2);
  expect(output).toContain('responded to CONNECT with HTTP 407');
});
