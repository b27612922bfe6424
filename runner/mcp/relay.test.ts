import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createAgent } from './agent.js';
import { RecordingHttpClient } from './http-client.js';
import { startRelay } from './relay.js';

/** Starts a relay in front of a TCP server, which records the forwarded bytes. */
async function startTestRelay(
  respond: (socket: Socket, request: string) => unknown,
  { headers = {}, ...options } = {},
) {
  const received: string[] = [];
  const target = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (data) => {
        received.push(data.toString('latin1'));
        respond(socket, data.toString('latin1'));
      }),
  );
  await once(target.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(`http://127.0.0.1:${target.address().port}/mcp?tenant=1`);
  const agent = createAgent(url);
  const client = new RecordingHttpClient({ url, host: 'orders:8000', headers, agent }, new AbortController().signal);
  const relay = await startRelay({ getClient: () => client, ...options });
  onTestFinished(async () => {
    await relay.close();
    agent.destroy();
    target.close();
  });
  const { host, port } = new URL(relay.url);
  const sendRaw = async (...lines: string[]) => {
    const socket = connect(Number(port), '127.0.0.1');
    socket.write(`${lines.join('\r\n')}\r\n\r\n`);
    const [responseText] = await once(socket, 'data');
    socket.destroy();
    return String(responseText);
  };
  return { url: relay.url, host, received, client, sendRaw };
}

const respondWith = (head: string) => (socket: Socket) => socket.write(`HTTP/1.1 ${head}\r\nContent-Length: 0\r\n\r\n`);
const STREAM_HEADERS = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n';

test('any chunking of a stream arrives unchanged', async () => {
  let chunks: Uint8Array[] = [];
  const { url } = await startTestRelay(async (socket) => {
    socket.setNoDelay().write(STREAM_HEADERS);
    for (const chunk of chunks) await tick(socket.write(chunk));
    socket.end();
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.uint8Array({ maxLength: 9000, size: 'max' }), { maxLength: 12 }),
      async (generated) => {
        chunks = generated;
        expect(Buffer.from(await (await fetch(url)).arrayBuffer()).equals(Buffer.concat(generated))).toBe(true);
      },
    ),
    { seed: 20270105, numRuns: 40 },
  );
});

test('forwards the headers and each event immediately, and forwards a disconnect', async () => {
  let upstream: Socket;
  const { url } = await startTestRelay((socket) => {
    upstream = socket;
    socket.write(STREAM_HEADERS);
  });
  const reader = (await fetch(url)).body.getReader();
  for (const event of ['data: 1\n\n', 'data: 2\n\n']) {
    upstream.write(event);
    expect(Buffer.from((await reader.read()).value).toString()).toBe(event);
  }
  await Promise.all([once(upstream, 'close'), reader.cancel()]);
});

test('preserves header case, whitespace and status on every request of a connection', async () => {
  const { host, received, sendRaw, url } = await startTestRelay(respondWith('418 Odd Words\r\nx-ODD-case: 1'));
  const responseText = await sendRaw(
    'DELETE /mcp HTTP/1.1',
    `Host: ${host}`,
    'MCP-METHOD: tools/call',
    'Mcp-Name:  padded ',
  );
  expect(received[0]).toMatch(/^DELETE \/mcp\?tenant=1 HTTP\/1.1\r\n/);
  expect(received[0]).toContain('\r\nMCP-METHOD: tools/call\r\nMcp-Name:  padded \r\n');
  expect(responseText).toMatch(/^HTTP\/1.1 418 Odd Words\r\nx-ODD-case: 1\r\n/);

  for (const sequence of ['one', 'two', 'three']) {
    await (await fetch(url, { method: 'POST', headers: { sequence }, body: 'x\r\n\r\nsequence: body' })).text();
    expect(received.at(-1)).toContain(`\r\nsequence: ${sequence}\r\n`);
  }
});

test("replaces its own host with the target's, and keeps a forged host", async () => {
  const { host, received, sendRaw } = await startTestRelay(respondWith('200 OK'), { origin: 'https://app.example' });
  await sendRaw('GET /mcp HTTP/1.1', `Host: ${host}`, `Origin: http://${host}`);
  await sendRaw('GET /mcp HTTP/1.1', 'Host: evil.example.com', 'Origin: http://evil.example.com');
  expect(received[0]).toContain('Host: orders:8000\r\nOrigin: https://app.example\r\n');
  expect(received[1]).toContain('Host: evil.example.com\r\nOrigin: http://evil.example.com\r\n');
});

test("adds the user's headers without recording them, and removes Location", async () => {
  const headers = { Authorization: 'Bearer hunter2hunter2' };
  const { url, received, client } = await startTestRelay(respondWith('307 Moved\r\nLocation: http://127.0.0.1:1/'), {
    headers,
  });
  const response = await fetch(url);
  expect([response.status, response.headers.get('location')]).toEqual([307, null]);
  expect(received[0]).toContain('Authorization: Bearer hunter2hunter2');
  expect(JSON.stringify(client.exchanges)).not.toContain('hunter2');
});

test('deletes an abandoned session when the client closes', async () => {
  const { url, received, client } = await startTestRelay(respondWith('200 OK\r\nMcp-Session-Id: abc'));
  await fetch(url, { method: 'POST', body: '{}' });
  await client.close();
  expect(received.at(-1)).toMatch(/^DELETE .*Mcp-Session-Id: abc\r\n/s);
});
