import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';
import { TIMEOUTS } from '../model/timeouts.js';

const probeProduct = createProductProber('origin');

const getForeignIds = (...variants: string[]) => variants.map((variant) => `origin:foreign-origin-${variant}`);

it.each([
  [
    'origin-any',
    getForeignIds('delete', 'get', 'post', 'session'),
    /with Origin http:\/\/attacker\.example: expected .*, got HTTP 200/,
  ],
  ['origin-post-only', getForeignIds('delete', 'get'), /^DELETE with Origin/],
  ['origin-initialize-only', getForeignIds('session'), /^POST in a session/],
  ['origin-null', ['origin:null-origin'], /Origin null: expected HTTP 403, got HTTP 200/],
  ['origin-prefix', ['origin:lookalike-origin'], /http:\/\/localhost\.attacker\.example: expected .*, got HTTP 200/],
  ['origin-suffix', ['origin:lookalike-origin'], /https:\/\/app-example\.com: expected HTTP 403, got HTTP 200/],
  ['origin-400', ['origin:refusal-status'], /expected HTTP 403, got HTTP 400/],
] as const)('reports only the matching check for the fault %s', async (fault, names, message) => {
  const allowedOrigins = ['https://app.example.com'];
  const { failures, getCheck, product } = await probeProduct({ fault, allowedOrigins }, { allowedOrigins });
  expect(failures).toEqual(names);
  expect(getCheck(names[0])).toMatchObject({ status: 'fail', scored: true, message: expect.stringMatching(message) });
  expect(getCheck(names[0]).exchanges[0].request.headers.Origin).toBeDefined();
  expect(product.sessions.size).toBe(0);
});

const VARIANTS = {
  GET: ({ method }) => method === 'GET',
  DELETE: ({ method }) => method === 'DELETE',
  'POST in a session': ({ method, headers }) => method === 'POST' && 'mcp-session-id' in headers,
};

it.each(
  Object.keys(VARIANTS).flatMap((variant) => [
    [variant, 'null', 'origin:null-origin'],
    [variant, 'http://localhost.attacker.example', 'origin:lookalike-origin'],
  ]),
)('fails a server on which only %s accepts the Origin %s', async (variant, origin, name) => {
  const front = (request, _response, next) => {
    if (VARIANTS[variant](request) && request.get('origin') === origin) request.headers.origin = 'http://localhost';
    next();
  };
  const { failures, getCheck } = await probeProduct({ front });
  expect(failures).toEqual([name]);
  expect(getCheck(name).message).toContain(`${variant} with Origin ${origin}: expected HTTP 403, got HTTP 20`);
});

it('fails a stateless server that accepts any Origin, and links to that revision', async () => {
  const { failures, getCheck } = await probeProduct(
    { kind: 'sdk2', fault: 'origin-any' },
    { revisions: ['2026-07-28'] },
  );
  expect(failures).toEqual(getForeignIds('post'));
  expect(getCheck(failures[0]).spec).toContain('/2026-07-28/basic/transports/streamable-http#');
});

it('does not take the 409 of a stream that is already open for a rejection of the Origin', async () => {
  const front = (request, response, next) =>
    request.method === 'GET' && request.get('origin') ? response.sendStatus(409) : next();
  const { failures, getCheck } = await probeProduct({ front });
  expect(failures).toEqual([]);
  expect(getCheck('origin:foreign-origin-get')).toMatchObject({ status: 'skip', reason: { code: 'inconclusive' } });
});

it('does not require 403 before 2025-11-25', async () => {
  const { failures, getCheck } = await probeProduct({ fault: 'origin-400' }, { revisions: ['2025-06-18'] });
  expect(failures).toEqual([]);
  expect(getCheck('origin:refusal-status').status).toBe('not-applicable');
});

it('reports not-applicable for a method that gets 405 without Origin', async () => {
  const { failures, getCheck } = await probeProduct({ kind: 'sdk1-stateless' });
  expect(failures).toEqual([]);
  const statuses = getForeignIds('post', 'get', 'delete').map((name) => getCheck(name).status);
  expect(statuses).toEqual(['pass', 'not-applicable', 'not-applicable']);
});

it('treats a closed connection as a rejection', async () => {
  const front = (request, _response, next) => (request.get('origin') ? request.socket.destroy() : next());
  const { failures, getCheck } = await probeProduct({ front }, { revisions: ['2025-06-18'] });
  expect(failures).toEqual([]);
  expect(getCheck('origin:foreign-origin-post').message).toContain('a closed connection');
});

it('skips a GET whose response headers do not arrive', async () => {
  const front = (request, _response, next) => (request.method === 'GET' && !request.get('origin') ? undefined : next());
  const { failures, getCheck } = await probeProduct({ front }, { timeouts: { ...TIMEOUTS, streamHeadersMs: 500 } });
  expect(failures).toEqual([]);
  expect(getCheck('origin:foreign-origin-get')).toMatchObject({
    status: 'skip',
    message: expect.stringContaining('no response headers'),
  });
});

it('passes a server that trusts every subdomain of its own domain', async () => {
  const front = (request, _response, next) => {
    if (/^https:\/\/[\w-]+\.example\.com$/.test(request.get('origin'))) request.headers.origin = 'http://localhost';
    next();
  };
  expect((await probeProduct({ front }, { allowedOrigins: ['https://app.example.com'] })).failures).toEqual([]);
});

it('fails an allowed Origin that is rejected', async () => {
  const { failures } = await probeProduct({}, { allowedOrigins: ['https://app.example.com'] });
  expect(failures).toEqual(['origin:allowed-origin']);
});
