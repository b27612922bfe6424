import { expect, it, vi } from 'vitest';
import { RetryQueue } from './retry-queue.js';

const key = { target: 'orders', lane: 'direct', side: 'server', revision: '2025-11-25', scenario: 'probe/sessions' };
const PASS = { findings: [{ id: 'a', status: 'pass' }], exchanges: [] };
const DEPENDENT = { findings: [{ id: 'a', status: 'skip', reason: { code: 'dependency-failed' } }], exchanges: [] };

/** An attempt whose failure comes from a check that another scenario ran, so that it has no exchanges of its own. */
function createSharedFailure(status) {
  const exchanges = [{ request: { body: '' }, response: { status, body: '' } }];
  return { findings: [{ id: 'a', status: 'fail', reason: { code: 'assertion-failed' }, exchanges }], exchanges: [] };
}

/** Submits `attempt` in a stage of its own, and returns the recorded statuses. Its retry would pass. */
async function runStage(queue, attempt) {
  const record = vi.fn();
  await queue.submit({ key, repeat: async () => PASS, record }, attempt);
  await queue.runRetries(new AbortController().signal);
  return record.mock.calls[0][0].findings.map(({ status }) => status);
}

it.each([
  [503, 'pass'],
  [429, 'pass'],
  [500, 'fail'],
])("records HTTP %i in a check that ran as another scenario's dependency as %s", async (status, expected) => {
  expect(await runStage(new RetryQueue(vi.fn()), createSharedFailure(status))).toEqual([expected]);
});

it('repeats a check whose dependency failed only after a retry has passed, also in an earlier stage', async () => {
  const queue = new RetryQueue(vi.fn());
  expect(await runStage(queue, DEPENDENT)).toEqual(['skip']);
  await runStage(queue, createSharedFailure(503));
  expect(await runStage(queue, DEPENDENT)).toEqual(['pass']);
});
