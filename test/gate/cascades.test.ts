import { expect, test } from 'vitest';
import { formatCheckName } from '../../runner/model/check.js';
import { renderTerminal } from '../../runner/report/terminal.js';
import { createFailedCheck } from '../support/reports.js';
import { applyBaselineText, applyGate, formatServerList, ORIGIN } from './support.js';

const leader = createFailedCheck();
const consequence = createFailedCheck({ id: 'null-origin', causedBy: formatCheckName(leader) });
const checks = [leader, consequence];

test('only the leading failure gates, and the report lists the other as caused by it', async () => {
  const { code, gating, report } = await applyGate(checks);
  expect([code, gating]).toEqual([1, [formatCheckName(leader)]]);
  expect(renderTerminal(report, false)).toMatch(/Caused by another failure.*\n.*null-origin/);
});

test.each([
  ['has a baseline entry', () => applyBaselineText(formatServerList(`- ${ORIGIN}`), checks)],
  ['matches --report-only', () => applyGate(checks, { reportOnly: [ORIGIN] })],
  ['is not in the results', () => applyGate([consequence])],
])('a consequent failure gates when its leading failure %s', async (_, runGate) => {
  const { code, gating } = await runGate();
  expect([code, gating]).toEqual([1, [formatCheckName(consequence)]]);
});

test('--update adds an entry for both failures', async () => {
  const { readFile, gating } = await applyBaselineText('', checks, { update: true });
  expect(gating).toEqual([]);
  expect(readFile('known.yml')).toMatch(/foreign-origin-post[\s\S]*null-origin/);
});
