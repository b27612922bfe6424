import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';

const probeProduct = createProductProber('cors');

const allowedOrigins = ['https://app.example.com'];

it.each([
  ['cors-blocks-version', 'allows-headers', 'fail', /without Mcp-Protocol-Version\.$/],
  ['cors-hides-session', 'exposes-session', 'fail', /expected Mcp-Session-Id in Access-Control-Expose-Headers/],
  ['cors-preflight-only', 'allows-origin', 'fail', /no Access-Control-Allow-Origin/],
  ['cors-no-delete', 'allows-delete', 'warn', /without DELETE/],
] as const)('reports only the matching check for the fault %s', async (fault, id, status, message) => {
  const { failures, getCheck } = await probeProduct({ fault });
  expect(failures).toEqual([`cors:${id}`]);
  expect(getCheck(failures[0])).toMatchObject({
    status,
    scored: status === 'fail',
    message: expect.stringMatching(message),
  });
});

it('sends a preflight without credentials, as a browser does', async () => {
  const probeOptions = { headers: { Authorization: 'Bearer key-of-orders' } };
  const { failures, getCheck } = await probeProduct(
    { fault: 'cors-preflight-401', apiKey: 'key-of-orders' },
    probeOptions,
  );
  expect(failures).toEqual(['cors:preflight']);
  expect(getCheck(failures[0]).message).toContain('HTTP 401');
  const correct = await probeProduct({ cors: true, apiKey: 'key-of-orders' }, probeOptions);
  expect(correct.getCheck('cors:allows-headers')).toMatchObject({
    status: 'pass',
    message: expect.stringContaining('Authorization'),
  });
});

it('requests only the headers of the tested revision', async () => {
  expect((await probeProduct({ fault: 'cors-blocks-version' }, { revisions: ['2025-03-26'] })).failures).toEqual([]);
  const { failures, getCheck } = await probeProduct(
    { kind: 'sdk2', cors: true, allowedOrigins },
    { allowedOrigins, revisions: ['2026-07-28'] },
  );
  expect(failures).toEqual([]);
  expect(getCheck('cors:allows-headers').message).toContain('Mcp-Method, Mcp-Name');
  expect(getCheck('cors:exposes-session').status).toBe('not-applicable');
});

it.each([
  ['Content-Type', '2025-11-25'],
  ['Mcp-Session-Id', '2025-11-25'],
  ['Mcp-Method', '2026-07-28'],
  ['Mcp-Name', '2026-07-28'],
] as const)('fails a preflight that lacks only %s, at %s', async (missing, revision) => {
  const all = ['Content-Type', 'Mcp-Protocol-Version', 'Mcp-Session-Id', 'Mcp-Method', 'Mcp-Name'];
  const front = (request, response, next) => {
    if (request.method !== 'OPTIONS') return next();
    response.set({ 'Access-Control-Allow-Origin': request.get('origin'), 'Access-Control-Allow-Methods': 'DELETE' });
    response.set('Access-Control-Allow-Headers', all.filter((name) => name !== missing).join()).sendStatus(204);
  };
  const kind = revision === '2026-07-28' ? 'sdk2' : 'sdk1';
  const { failures, getCheck } = await probeProduct({ kind, cors: true, front }, { revisions: [revision] });
  expect(failures).toEqual(['cors:allows-headers']);
  expect(getCheck(failures[0]).message).toContain(`without ${missing}.`);
});

it('does not apply when CORS is off', async () => {
  expect((await probeProduct({})).getCheck('cors:scenario').status).toBe('not-applicable');
});

it.each([
  ['*', '*', []],
  [allowedOrigins[0], 'content-type', ['cors:allows-headers']],
])('with the fixed Origin %s and the headers %s, reports %j', async (origin, headers, names) => {
  const front = (request, response, next) => {
    response.set({ 'Access-Control-Allow-Origin': origin, 'Access-Control-Allow-Headers': headers });
    response.set({ 'Access-Control-Allow-Methods': '*', 'Access-Control-Expose-Headers': '*' });
    return request.method === 'OPTIONS' ? response.sendStatus(204) : next();
  };
  const { failures, getCheck } = await probeProduct({ front, allowedOrigins });
  expect(failures).toEqual(names);
  expect(getCheck('cors:preflight').status).toBe('pass');
});

const allowHeaders = (allowedHeaders: string, requiredHeader: string) => (request, response, next) => {
  response.set({ 'Access-Control-Allow-Origin': '*', 'Access-Control-Allow-Headers': allowedHeaders });
  response.set({ 'Access-Control-Allow-Methods': '*', 'Access-Control-Expose-Headers': '*' });
  if (request.method === 'OPTIONS') return response.sendStatus(204);
  return request.get(requiredHeader) ? next() : response.sendStatus(401);
};
const MCP_HEADERS = 'Content-Type, Mcp-Protocol-Version, Mcp-Session-Id';

it.each([
  [MCP_HEADERS, 'X-API-Key', 'fail'],
  [`${MCP_HEADERS}, x-api-key`, 'X-API-Key', 'pass'],
  ['*', 'X-API-Key', 'pass'],
  ['*', 'Authorization', 'warn'],
  ['*, Authorization', 'Authorization', 'pass'],
])(
  'with the allowed headers "%s" and the required header %s, allows-headers is a %s',
  async (allowed, name, status) => {
    const headers = { [name]: 'key-of-orders', 'X-Trace': 'not-required' };
    const { getCheck } = await probeProduct({ front: allowHeaders(allowed, name) }, { headers });
    expect(getCheck('cors:allows-headers').status).toBe(status);
  },
);
