import { uniq } from 'es-toolkit';
import { expect, test } from 'vitest';
import { CASES } from '../../test/support/spec-server/cases/index.js';
import { CONTAINER_CHECKS } from './container-checks.js';
import { PROBES } from './index.js';
import { listCheckDescriptions } from './probe.js';

test('every check of a probe is the only leading finding of some case', () => {
  const testedNames = CASES.flatMap(({ expected = {} }) => {
    const leaders = Object.keys(expected).filter((name) => expected[name] !== 'consequent');
    return leaders.length === 1 ? leaders : [];
  });
  const names = PROBES.flatMap((probe) =>
    listCheckDescriptions(probe).map(({ id }) => `${probe.name.replace('probe/', '')}:${id}`),
  );
  expect(names.filter((name) => !testedNames.includes(name))).toEqual([]);
});

test('the container checks are those that have a faulty image in test/docker/container.test.ts', () => {
  expect(CONTAINER_CHECKS.map(({ id }) => id).sort()).toEqual([
    'arbitrary-uid',
    'drains-requests',
    'healthcheck',
    'loopback-sidecar',
    'no-capabilities',
    'read-only-filesystem',
    'stdio-stop-signal',
  ]);
});

test('each case has its own name', () => {
  const names = CASES.map(({ name }) => name);
  expect(uniq(names)).toEqual(names);
});
