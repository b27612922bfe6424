import { expect, test } from 'vitest';
import { measureRequirementCoverage } from './coverage.js';

const revision = '2025-11-25';

function measureCoverage(results: Record<string, string>, { transport = 'http', capabilities = [] } = {}) {
  const checks = Object.entries(results).map(([name, status]) => {
    const [scenario, id] = name.split(':');
    return { target: 'orders', side: 'server', revision, scenario, id, status };
  });
  const targets = [{ name: 'orders', side: 'server', transport, offers: [{ revision, capabilities }] }];
  return measureRequirementCoverage({ targets, checks })[0];
}

test('a run without results verifies nothing, and accounts for every applicable requirement', () => {
  const { applicable, verified, unobservable, unverified } = measureCoverage({});
  expect(verified).toBe(0);
  expect(unobservable).toBeGreaterThan(0);
  expect(unobservable + unverified.length).toBe(applicable);
});

test.each([
  ['pass', 'pass', 1],
  ['pass', 'not-applicable', 1],
  ['pass', 'fail', 0],
  ['pass', 'warn', 0],
  ['skip', 'not-applicable', 0],
])('two checks of one requirement with %s and %s verify %i', (first, second, expected) => {
  expect(measureCoverage({ 'probe/origin:null-origin': first, 'probe/origin:lookalike-origin': second }).verified).toBe(
    expected,
  );
});

test.each([
  ['origin-validated', {}, { transport: 'stdio' }],
  ['tools-listed', {}, { capabilities: ['prompts'] }],
  ['token-required', { 'probe/auth:scenario': 'not-applicable' }, { capabilities: ['tools'] }],
])('%s does not apply with the results %j and the server %j', (id, results, server) => {
  expect(measureCoverage({}, { capabilities: ['tools'] }).unverified).toContain(id);
  expect(measureCoverage(results, server).unverified).not.toContain(id);
});
