import { expect, test } from 'vitest';
import { mapSuiteChecks } from './map-result.js';
import { SCENARIOS } from './scenario-rules.js';

function mapCheck(scenario, raw, capabilities = ['tools']) {
  const empty = { items: [] };
  const profile = { revision: '2026-07-28', capabilities, tools: empty, prompts: empty, resources: empty };
  const context = { scenario, profile, transport: 'http', replicas: 1, allowTools: [] };
  return mapSuiteChecks({ raws: [raw], blockedRequests: [], exchanges: [] }, context)[0].finding;
}

const buildResult = (text, isError = false) => ({ content: [{ type: 'text', text }], isError });

test.each([
  ['tools-call-simple-text', 'tools-call-simple-text', buildResult('failed', true), 'fail'],
  ['tools-call-simple-text', 'tools-call-simple-text', buildResult('text'), 'pass'],
  ['tools-call-error', 'tools-call-error', buildResult('failed', true), 'pass'],
  ['input-required-result-multi-round', 'sep-2322-multi-round-r3', buildResult('failed', true), 'fail'],
  ['input-required-result-validate-input', 'sep-2322-validate-input-responses', buildResult('failed', true), 'pass'],
  ['input-required-result-request-state', 'sep-2322-request-state-complete', buildResult('state-ok', true), 'fail'],
  ['input-required-result-request-state', 'sep-2322-request-state-complete', buildResult('done'), 'fail'],
  ['input-required-result-request-state', 'sep-2322-request-state-complete', buildResult('a state-ok'), 'pass'],
])('%s: a suite pass of %s with the result %j is a %s', (scenario, id, result, status) => {
  const finding = mapCheck(scenario, { id, status: 'SUCCESS', details: { result } });
  expect(finding.status).toBe(status);
  if (status === 'fail') expect(finding.fix).toContain(SCENARIOS[scenario].fixtures[0]);
});

const rejection = { id: 1, error: { code: -32603, message: 'Subscription limit reached' } };

test.each([
  ['sends-subscription-ack', { firstFrame: rejection }, ['tools'], 'not-applicable'],
  ['tags-subscription-id', { streamFrames: [rejection] }, ['tools'], 'not-applicable'],
  ['sends-subscription-ack', { firstFrame: rejection }, ['tools', 'tools.listChanged'], 'fail'],
  ['sends-subscription-ack', { firstFrame: { id: 1, result: {} } }, ['tools'], 'fail'],
])('a suite failure of %s with %j and the capabilities %j is %s', (name, details, capabilities, status) => {
  const raw = { id: `sep-2575-server-${name}`, status: 'FAILURE', details };
  expect(mapCheck('server-stateless', raw, capabilities).status).toBe(status);
});
