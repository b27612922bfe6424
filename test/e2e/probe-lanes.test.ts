import { expect, it } from 'vitest';
import type { Lane } from '../../runner/model/check.js';
import { probeProduct } from '../support/probing.js';
import { startProduct } from '../support/servers/http.js';
import type { Fault } from '../support/servers/options.js';

/** A second server acts as the gateway, so only requests on the proxy lane can observe `fault`. */
async function probeGateway(fault?: Fault) {
  const options = { cors: true, redirect: true, apiKey: 'key-of-orders' };
  await using gateway = await startProduct({ ...options, fault });
  const { outcome } = await probeProduct(options, {
    proxy: { url: gateway.url, kind: 'gateway', replicas: 1 },
    headers: { Authorization: 'Bearer key-of-orders' },
    revisions: ['2025-03-26'],
  });
  expect(gateway.uses).toEqual([]);
  const directOnlyProbes = outcome.checks
    .filter(({ id, reason }) => id === 'scenario' && reason?.code === 'other-lane')
    .map(({ scenario }) => scenario);
  /** Without `statuses`, lists the checks of the probes that run on both lanes. With them, omits SDK deviations. */
  const listNames = (lane: Lane, ...statuses: string[]) =>
    outcome.checks
      .filter((check) => check.lane === lane)
      .filter(({ scenario, status, reason }) =>
        statuses.length === 0
          ? !directOnlyProbes.includes(scenario)
          : statuses.includes(status) && reason?.code !== 'sdk-deviation',
      )
      .map(({ scenario, id }) => `${scenario}:${id}`)
      .sort();
  return listNames;
}

it('gives both lanes the same checks, except for probes of the direct lane', async () => {
  const listNames = await probeGateway();
  expect(listNames('proxy')).toEqual(listNames('direct'));
  expect(listNames('proxy', 'fail', 'warn')).toEqual([]);
});

it.each([
  ['prompts-unanswered', 'probe/capabilities:prompts-list'],
  ['tools-empty', 'probe/capabilities:tools-not-empty'],
  ['cursor-loop', 'probe/catalogue:pagination-ends'],
  ['schema-invalid', 'probe/catalogue:schemas-compile'],
  ['revision-echo', 'probe/revisions:negotiation'],
  ['host-any', 'probe/host:allowlist'],
] as const)('reports %s only on the proxy lane', async (fault, name) => {
  const listNames = await probeGateway(fault);
  expect(listNames('proxy', 'fail', 'warn')).toContain(name);
  expect(listNames('direct', 'fail', 'warn')).toEqual([]);
});

it('fails the handshake of a proxy that rejects it', async () => {
  await using gateway = await startProduct({ front: (_request, response) => response.sendStatus(404) });
  const proxy = { url: gateway.url, kind: 'gateway', replicas: 1 };
  const { failures, getCheck } = await probeProduct({}, { proxy, only: ['probe/revisions'] });
  expect(failures).toEqual(['revisions:handshake']);
  expect(getCheck(failures[0])).toMatchObject({ lane: 'proxy', message: expect.stringContaining('HTTP 404') });
});
