import { omitBy } from 'es-toolkit';
import { afterAll, expect, test } from 'vitest';
import { startFixture } from '../../test/support/fixture.js';
import { getStatuses, listCauses, runLanes, startTestProxy } from '../../test/support/proxy.js';
import { startProduct } from '../../test/support/servers/http.js';

const ONLY = ['probe/replicas'];
const [first, sameKey, otherKey] = await Promise.all([
  startFixture({ STATE_SECRET: 'a'.repeat(32) }),
  startFixture({ STATE_SECRET: 'a'.repeat(32) }),
  startFixture({ STATE_SECRET: 'b'.repeat(32) }),
]);
afterAll(() => Promise.all([first.stop(), sameKey.stop(), otherKey.stop()]));

const getApplicableStatuses = (outcome) =>
  omitBy(getStatuses('proxy', outcome), (status) => status === 'not-applicable');

test('fails sessions-survive behind a round-robin proxy', async () => {
  using proxy = await startTestProxy([first.url, sameKey.url]);
  const outcome = await runLanes(first.url, proxy.lane, '2025-11-25', ONLY);
  expect(getApplicableStatuses(outcome)).toEqual({ 'sessions-survive': 'fail' });
  expect(listCauses(outcome)).toEqual(["the proxy sends a session's requests to replicas that do not hold it"]);
});

test('skips sessions-survive when the proxy uses only one replica', async () => {
  using proxy = await startTestProxy([first.url]);
  const lane = { ...proxy.lane, replicas: 2, replicaUrls: [first.url, sameKey.url] };
  const outcome = await runLanes(first.url, lane, '2025-11-25', ONLY);
  expect(outcome.checks.find(({ id }) => id === 'sessions-survive')).toMatchObject({
    status: 'skip',
    message: expect.stringContaining('held 16, 0 of 16'),
  });
});

test('passes request-state-travels for replicas that share a key', async () => {
  using proxy = await startTestProxy([first.url, sameKey.url]);
  const outcome = await runLanes(first.url, proxy.lane, '2026-07-28', ONLY);
  expect(getApplicableStatuses(outcome)).toEqual({
    'burst-answered': 'pass',
    'any-replica-answers': 'pass',
    'request-state-travels': 'pass',
  });
});

test('attributes a requestState that another replica rejects to the server', async () => {
  using proxy = await startTestProxy([first.url, otherKey.url]);
  const only = [...ONLY, 'input-required-result-multi-round'];
  const outcome = await runLanes(first.url, proxy.lane, '2026-07-28', only, { concurrency: 1 });
  expect(getStatuses('proxy', outcome)['request-state-travels']).toBe('fail');
  expect(listCauses(outcome)).toEqual([
    "the proxy spreads requests over replicas that refuse each other's request state",
    'server',
  ]);
});

test('fails burst-answered when the proxy returns 502 for some requests', async () => {
  let requests = 0;
  using proxy = await startTestProxy([first.url, sameKey.url], {
    request: ({ headers }, response) =>
      headers['mcp-method'] === 'tools/list' && ++requests % 4 === 0 && response.writeHead(502).end(),
  });
  const outcome = await runLanes(first.url, proxy.lane, '2026-07-28', ONLY);
  expect(outcome.checks.filter(({ layer }) => layer === 'proxy').map(({ id }) => id)).toEqual(['burst-answered']);
});

test.for([
  ['cursor-travels', 'pass', {}],
  ['cursor-travels', 'fail', { fault: 'cursor-refused' }],
  ['any-replica-answers', 'fail', { apiKey: 'only-here' }],
] as const)('%s is a %s beside a replica with %j', async ([id, status, difference]) => {
  const paged = { kind: 'sdk1-stateless', tools: 4, pageSize: 2 } as const;
  await using one = await startProduct(paged);
  await using other = await startProduct({ ...paged, ...difference });
  using proxy = await startTestProxy([one.url]);
  const lane = { ...proxy.lane, replicas: 2, replicaUrls: [one.url, other.url] };
  const outcome = await runLanes(one.url, lane, '2025-11-25', ONLY);
  expect(getStatuses('proxy', outcome)[id]).toBe(status);
  expect(listCauses(outcome)).toEqual(status === 'fail' ? ['server'] : []);
});
