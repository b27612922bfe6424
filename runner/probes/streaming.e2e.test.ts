import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGzip } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { startFixture } from '../../test/support/fixture.js';
import {
  forwardResponse,
  getStatuses,
  listCauses,
  type ProxyBehavior,
  runLanes,
  startTestProxy,
} from '../../test/support/proxy.js';
import { startProduct } from '../../test/support/servers/http.js';

const fixture = await startFixture();
afterAll(fixture.stop);

const ONLY = ['probe/streaming'];
const ALL_PASS = {
  'stream-opens': 'pass',
  'stream-opens-gzip': 'pass',
  'events-arrive': 'pass',
  'events-arrive-gzip': 'pass',
  'quiet-stream': 'pass',
};

const bufferResponses: ProxyBehavior = {
  body: (answer, response) =>
    buffer(answer).then(
      (body) => response.end(body),
      () => {},
    ),
};

function compressStreams(flush: number): ProxyBehavior {
  let shouldCompress = false;
  return {
    head(answer) {
      shouldCompress =
        answer.headers['content-type'] === 'text/event-stream' && answer.req.getHeader('accept-encoding') === 'gzip';
      if (shouldCompress) answer.headers['content-encoding'] = 'gzip';
    },
    body: (answer, response) =>
      forwardResponse(shouldCompress ? (pipeline(answer, createGzip({ flush }), () => {}) as never) : answer, response),
  };
}

describe.concurrent.for(['2025-11-25', '2026-07-28'] as const)('at %s', (revision) => {
  test('passes a proxy that flushes compressed events, and reports the idle period', async () => {
    using proxy = await startTestProxy([fixture.url], compressStreams(constants.Z_SYNC_FLUSH));
    const outcome = await runLanes(fixture.url, proxy.lane, revision, ONLY);
    expect([getStatuses('direct', outcome), getStatuses('proxy', outcome)]).toEqual([ALL_PASS, ALL_PASS]);
    expect(outcome.checks.at(-1)?.message).toMatch(/stayed open for 0.1 s.*--idle 65/);
  });

  test('fails only events-arrive-gzip when compression buffers events', async () => {
    using proxy = await startTestProxy([fixture.url], compressStreams(constants.Z_NO_FLUSH));
    const outcome = await runLanes(fixture.url, proxy.lane, revision, ONLY);
    expect(getStatuses('proxy', outcome)).toEqual({ ...ALL_PASS, 'events-arrive-gzip': 'fail' });
    expect(listCauses(outcome)).toEqual(['the proxy holds events back to gzip them']);
  });

  test('detects buffering in front of a product server without calling a tool', async () => {
    await using product = await startProduct({ kind: revision === '2026-07-28' ? 'sdk2' : 'sdk1' });
    using proxy = await startTestProxy([product.url], bufferResponses);
    const outcome = await runLanes(product.url, proxy.lane, revision, ONLY);
    expect(listCauses(outcome)).toEqual(['the proxy holds events back in a buffer']);
    expect(product.uses).toEqual([]);
  });
});

test.concurrent('passes a proxy that delays every response', async () => {
  const slow: ProxyBehavior = { body: (answer, response) => setTimeout(forwardResponse, 600, answer, response) };
  using proxy = await startTestProxy([fixture.url], slow);
  expect(getStatuses('proxy', await runLanes(fixture.url, proxy.lane, '2026-07-28', ONLY))).toEqual(ALL_PASS);
});

const endStreams = (end: 'end' | 'destroy'): ProxyBehavior => ({
  body(answer, response, { method }) {
    if (method !== 'GET') return forwardResponse(answer, response);
    response.write(':\n\n', () => response[end]());
  },
});
const QUIET_STREAM = ['probe/streaming:quiet-stream'];

test.concurrent('fails quiet-stream when only the proxy closes the SSE stream', async () => {
  using proxy = await startTestProxy([fixture.url], endStreams('end'));
  const directOnly = await runLanes(proxy.url, undefined, '2025-11-25', QUIET_STREAM, { idle: 2 });
  expect(getStatuses('direct', directOnly)).toEqual({ 'quiet-stream': 'not-applicable' });
  const proxied = await runLanes(fixture.url, proxy.lane, '2025-11-25', QUIET_STREAM, { idle: 2 });
  expect(listCauses(proxied)).toEqual(['the proxy cuts a quiet stream']);
});

test.concurrent('fails quiet-stream on the direct lane when the connection is reset', async () => {
  using server = await startTestProxy([fixture.url], endStreams('destroy'));
  const outcome = await runLanes(server.url, undefined, '2025-11-25', QUIET_STREAM, { idle: 2 });
  expect(getStatuses('direct', outcome)).toEqual({ 'quiet-stream': 'fail' });
});

test.concurrent('attributes a GET that only the proxy rejects to the proxy', async () => {
  using proxy = await startTestProxy([fixture.url], {
    request: ({ method }, response) => method === 'GET' && response.writeHead(405).end(),
  });
  const outcome = await runLanes(fixture.url, proxy.lane, '2025-11-25', ONLY);
  expect(listCauses(outcome)).toEqual(['the proxy answers HTTP 405 where the server answers 200']);
});

test.concurrent("waits longer than the proxy's configured idle timeout, on the proxy lane only", async () => {
  using proxy = await startTestProxy([fixture.url], {
    body(answer, response, { method }) {
      if (method === 'GET') setTimeout(() => response.destroy(), 1000);
      forwardResponse(answer, response);
    },
  });
  const outcome = await runLanes(fixture.url, { ...proxy.lane, idleTimeoutSeconds: 1 }, '2025-11-25', QUIET_STREAM);
  expect(outcome.checks).toMatchObject([
    { lane: 'direct', status: 'pass', message: expect.stringContaining('for 0.1 s') },
    { lane: 'proxy', status: 'fail', message: expect.stringContaining('idle for up to 3 s') },
  ]);
});
