import { expect, test } from 'vitest';
import { retryIfLate } from './timing.js';

const buildResult = (status, details) => ({ raws: [{ id: 'client-sse-retry-timing', status, details }] });
const RESULTS = {
  onTime: buildResult('SUCCESS', { slightlyLate: false }),
  late: buildResult('WARNING', { slightlyLate: true }),
  early: buildResult('FAILURE', { slightlyLate: false, tooEarly: true }),
};

test.each([
  [['onTime'], 'onTime'],
  [['early'], 'early'],
  [['late', 'late'], 'late'],
  [['late', 'onTime', 'late'], 'late'],
  [['late', 'onTime', 'onTime'], 'onTime'],
])('the results %j count as %s', async (sequence, expected) => {
  const remaining = [...sequence];
  expect(await retryIfLate(async () => RESULTS[remaining.shift()])).toBe(RESULTS[expected]);
  expect(remaining).toEqual([]);
});
