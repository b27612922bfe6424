import { expect, it } from 'vitest';
import { createProductProber, runProbes } from '../../test/support/probing.js';
import { startProduct } from '../../test/support/servers/http.js';
import { buildLookalikes } from './hostnames.js';

const probeProduct = createProductProber('host');

it('fails a server that answers 421 to its own name', async () => {
  const { failures, getCheck } = await probeProduct({ fault: 'host-loopback-only' }, { names: ['orders:8000'] });
  expect(failures).toEqual(['host:own-names']);
  expect(getCheck(failures[0])).toMatchObject({
    status: 'fail',
    message: 'POST with Host orders:8000: expected a successful response, got HTTP 421.',
  });
});

it('fails an allowlist that compares prefixes', async () => {
  const { failures, getCheck } = await probeProduct({ fault: 'host-prefix' });
  expect(failures).toEqual(['host:lookalike-host']);
  expect(getCheck(failures[0])).toMatchObject({ status: 'fail', scored: true });
});

it('fails an allowlist that compares suffixes', async () => {
  const front = (request, response, next) =>
    request.hostname.endsWith('example.com') ? next() : response.sendStatus(403);
  const { failures, getCheck } = await probeProduct({ front, fault: 'host-any' }, { publicHost: 'mcp.example.com' });
  expect(failures).toEqual(['host:lookalike-host']);
  expect(getCheck(failures[0]).message).toContain('Host mcp-example.com: expected a rejection, got HTTP 200');
});

it('sends a name as it is written, so an allowlist that lacks its port fails', async () => {
  const front = (request, response, next) =>
    request.get('host') === 'orders:8000' ? response.sendStatus(421) : next();
  const options = { front, allowedHosts: ['orders'] };
  expect((await probeProduct(options, { names: ['orders'] })).failures).toEqual([]);
  expect((await probeProduct(options, { names: ['orders:8000'] })).failures).toEqual(['host:own-names']);
});

it('reports a missing allowlist as advisory', async () => {
  const { failures, getCheck } = await probeProduct({ fault: 'host-any' });
  expect(failures).toEqual(['host:allowlist']);
  expect(getCheck(failures[0])).toMatchObject({ status: 'warn', scored: false });
  expect(getCheck('host:lookalike-host').status).toBe('not-applicable');
});

it.each([
  [[], ['host:beyond-loopback']],
  [['0.0.0.0'], []],
])(
  'with %j beside loopback, reports %j as advisory for a server that is reached by another name',
  async (allowedHosts, names) => {
    await using product = await startProduct({ allowedHosts });
    // This address leads to loopback without naming it, so it stands for a container's name on its network.
    const { failures, getCheck } = await runProbes(
      { url: `http://0.0.0.0:${product.port}/mcp`, names: [] },
      { only: ['probe/host'] },
    );
    expect(failures).toEqual(names);
    expect(getCheck('host:beyond-loopback').scored).toBe(false);
  },
);

it.each([404, 421, 502, 200])("treats a load balancer's default page with status %i as a rejection", async (status) => {
  const front = (request, response, next) =>
    request.hostname === 'mcp.example.com' ? next() : response.status(status).send('<h1>Default site</h1>');
  const { failures, getCheck } = await probeProduct({ front, fault: 'host-any' }, { publicHost: 'mcp.example.com' });
  expect(failures).toEqual([]);
  expect([getCheck('host:allowlist').status, getCheck('host:lookalike-host').status]).toEqual(['pass', 'pass']);
});

it.each([
  ['example.com', ['example.com.attacker.example', 'not-example.com']],
  ['a.b.example.com', ['a.b.example.com.attacker.example', 'a.b-example.com']],
  ['orders.internal', ['orders.internal.attacker.example']],
  ['10.0.0.5', ['10.0.0.5.attacker.example']],
  ['[::1]', []],
])('builds look-alikes of %s outside its domain', (name, expected) => expect(buildLookalikes(name)).toEqual(expected));
