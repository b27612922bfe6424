import { expect, test } from 'vitest';
import { TrafficResults } from '../traffic/results.js';
import { linkCascades } from './index.js';

const PREFIX = 'orders/direct/server/2025-11-25/';
const PING = 'probe/lifecycle:ping';

function buildFailure(name: string, changes = {}) {
  const [scenario, id] = name.split(':');
  const key = { target: 'orders', lane: 'direct', side: 'server', revision: '2025-11-25', scenario, id };
  return { ...key, status: 'fail', scored: true, layer: 'server', message: '', fix: name, ...changes };
}

const listLeaders = (...checks) =>
  linkCascades(checks, { getTraffic: () => new TrafficResults() }).map(({ causedBy }) => causedBy?.replace(PREFIX, ''));

test('a probe leads the suite check of the same requirement', () => {
  expect(listLeaders(buildFailure('ping:ping'), buildFailure(PING))).toEqual([PING, undefined]);
});

const withExchange = (body, responseBody = '') => ({
  exchanges: [{ request: { method: 'POST', body }, response: { status: 400, body: responseBody } }],
});

test.each([
  [0, 'probe/json-rpc:integer-id'],
  [-1, undefined],
])("a failure at the id %i leads the suite's timeout at id 0: %s", (id, leader) => {
  const timeout = buildFailure('ping:scenario', withExchange('{"method":"initialize","id":0}'));
  const probe = buildFailure('probe/json-rpc:integer-id', withExchange(`{"id":${id},"method":"ping"}`));
  expect(listLeaders(timeout, probe)[0]).toBe(leader);
});

test.each([
  [-32600, 'probe/http:method-header'],
  [-32602, undefined],
])('error -32600 for Mcp-Method leads error %i for Mcp-Param: %s', (code, leader) => {
  const param = buildFailure(
    'probe/calls:param-header-required',
    withExchange('', `{"error":{"code":${code},"message":"a"}}`),
  );
  const method = buildFailure('probe/http:method-header', withExchange('', '{"error":{"code":-32600,"message":"b"}}'));
  expect(listLeaders(param, method)[0]).toBe(leader);
});

test('the first variant of a suite check leads the others', () => {
  const names = ['404-ping', '404'].map((it) => `server-stateless:sep-2575-http-server-method-not-found-${it}`);
  expect(listLeaders(...names.map((name) => buildFailure(name)))).toEqual([undefined, names[0]]);
});

test('two probe checks of one requirement with different fixes are independent', () => {
  const checks = ['probe/auth:expired-token', 'probe/auth:bad-signature'].map((name) => buildFailure(name));
  expect(listLeaders(...checks)).toEqual([undefined, undefined]);
});

test.each([{ status: 'warn' }, { scored: false }, { revision: '2025-06-18' }, { lane: 'proxy' }, { layer: 'proxy' }])(
  'a finding with %j does not lead a failure',
  (changes) => {
    expect(listLeaders(buildFailure('ping:ping'), buildFailure(PING, changes))[0]).toBeUndefined();
  },
);
