import { expect, test } from 'vitest';
import { REVISIONS } from '../../runner/model/revision.js';
import { PROBES } from '../../runner/probes/index.js';
import { listLanePasses, SESSION_REVISION, STATELESS_REVISION } from './proxy-support.js';
import { runImageCommand } from './support.js';

const directOnlyChecks = PROBES.flatMap((probe) =>
  probe.checks
    .filter((check) => [probe, check].some(({ prerequisites }) => prerequisites?.lane === 'direct'))
    .map(({ id }) => `${probe.name}:${id}`),
);
const hasProxyLane = (name: string) => !/^probe\/(shutdown|container):/.test(name) && !directOnlyChecks.includes(name);

test('with three replicas the fixture passes everything through nginx, on every revision', async () => {
  const { code, output, report } = await runImageCommand(['--proxy', 'nginx', '--replicas', '3']);
  expect(code, output).toBe(0);
  const replicaChecks = report.checks.filter((it) => it.scenario === 'probe/replicas' && it.status === 'pass');
  expect([...new Set(replicaChecks.map((it) => it.revision))]).toEqual(REVISIONS);
  const tasks = report.checks.filter((it) => it.lane === 'proxy' && it.scenario === 'tasks-lifecycle');
  expect(tasks.map((it) => it.status)).toEqual(['not-applicable']);
});

test.for(['caddy', 'traefik'])('what passes on the direct lane passes through %s', async (proxy) => {
  const { code, output, report } = await runImageCommand(['--proxy', proxy, ...SESSION_REVISION]);
  expect(code, output).toBe(0);
  const direct = listLanePasses('direct', report).filter(hasProxyLane);
  expect(direct.length).toBeGreaterThan(50);
  expect(listLanePasses('proxy', report)).toEqual(direct);
});

test.for(['caddy', 'traefik'])('with three replicas the fixture passes through %s on 2026-07-28', async (proxy) => {
  const { code, output, report } = await runImageCommand(['--proxy', proxy, '--replicas', '3', ...STATELESS_REVISION]);
  expect(code, output).toBe(0);
  expect(listLanePasses('proxy', report)).toContain('probe/replicas:request-state-travels');
});
