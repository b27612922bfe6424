import { afterEach, expect, test } from 'vitest';
import { probeProduct } from '../../test/support/probing.js';
import { AssertionFailure } from './assertions.js';
import { defineSetup, getClient } from './context.js';
import { PROBES } from './index.js';
import { type CheckDefinition, defineCheck } from './probe.js';

const probeCount = PROBES.length;
afterEach(() => PROBES.splice(probeCount));

const FAILURE = new AssertionFailure({ subject: 'ping', expected: 'HTTP 200', actual: 'HTTP 500' });
const fail = () => Promise.reject(FAILURE);

function buildCheck(id: string, run = async () => {}, { level = 'MUST', ...fields } = {}): CheckDefinition {
  return defineCheck({ id, requirement: { level, summary: 'Holds.', specPath: 'basic' }, fix: 'Fix.', run, ...fields });
}

/** Registers one probe for each list of checks, and returns the status and reason code of each result. */
async function runChecks(checkLists: CheckDefinition[][], options = {}, productOptions = {}) {
  PROBES.push(...checkLists.map((checks, index) => ({ name: `probe/test-${index}` as const, summary: '', checks })));
  const { outcome } = await probeProduct(productOptions, { only: ['probe/test-*'], ...options });
  const results = outcome.checks.map(({ id, status, reason }) => [id, `${status} ${reason?.code ?? ''}`.trim()]);
  return { checks: outcome.checks, results: Object.fromEntries(results) };
}

test('maps the level at each revision to a status, and reports expected and actual', async () => {
  const level = { '2025-03-26': 'ADVISORY', '2025-06-18': 'SHOULD', '2025-11-25': 'MUST' };
  const { checks } = await runChecks([[buildCheck('a', fail, { level })]], { revisions: Object.keys(level) });
  expect(checks).toMatchObject([
    { status: 'warn', scored: false },
    { status: 'warn', scored: true },
    { status: 'fail', scored: true, message: 'ping: expected HTTP 200, got HTTP 500.' },
  ]);
  expect(checks[2].reason).toEqual({ code: 'assertion-failed', expected: 'HTTP 200', actual: 'HTTP 500' });
});

test('does not run a check that is skipped, inapplicable, or dependent on a failure in any probe', async () => {
  let runCount = 0;
  const count = async () => void runCount++;
  const failing = buildCheck('failing', fail);
  const dependent = buildCheck('dependent', count, { dependsOn: [failing] });
  const transitive = buildCheck('transitive', count, { dependsOn: [dependent] });
  const stdioOnly = buildCheck('stdio-only', count, { prerequisites: { transport: 'stdio' } });
  const checkLists = [[transitive, dependent, stdioOnly, buildCheck('excluded', count)], [failing]];
  const { results } = await runChecks(checkLists, { skip: ['*:excluded'] });
  expect(results).toEqual({
    transitive: 'skip dependency-failed',
    dependent: 'skip dependency-failed',
    'stdio-only': 'not-applicable other-transport',
    failing: 'fail assertion-failed',
  });
  expect(runCount).toBe(0);
});

test('runs a selected check whose dependency is not selected', async () => {
  const failing = buildCheck('failing', fail);
  const checkLists = [[buildCheck('dependent', undefined, { dependsOn: [failing] })], [failing]];
  expect((await runChecks(checkLists, { only: ['probe/test-*:dependent'] })).results).toEqual({ dependent: 'pass' });
});

test('runs a set-up once, and reports its failure once', async () => {
  let runCount = 0;
  const setUp = defineSetup(() => Promise.resolve(runCount++).then(fail));
  const { results } = await runChecks([[buildCheck('a', setUp), buildCheck('b', setUp), buildCheck('c')]]);
  expect(results).toEqual({
    scenario: 'fail assertion-failed',
    a: 'skip setup-failed',
    b: 'skip setup-failed',
    c: 'pass',
  });
  expect(runCount).toBe(1);
});

test('fails only the check that times out, and skips the rest of its probe', async () => {
  const front = ({ body }, _response, next) => body?.method === 'ping' || next();
  const sendPing = async (context) => void (await (await getClient(context)).sendRequest('ping'));
  const { results } = await runChecks(
    [[buildCheck('a', sendPing), buildCheck('b', sendPing)]],
    { timeout: 3 },
    { front },
  );
  expect(results).toEqual({ a: 'fail timeout', b: 'skip aborted' });
});

test('runs a check with the prerequisite "once" at the newest revision only', async () => {
  const once = buildCheck('a', undefined, { prerequisites: { once: true } });
  const { checks } = await runChecks([[once]], { revisions: ['2025-06-18', '2025-11-25'] });
  expect(checks.map(({ status }) => status)).toEqual(['not-applicable', 'pass']);
});
