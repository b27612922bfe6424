import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createFailedCheck, createPassedCheck, HOSTILE } from '../../test/support/reports.js';
import { createProgress } from './progress.js';

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubEnv('CI', '');
  vi.stubEnv('TERM', 'xterm');
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function captureProgress(terminal, status = 'Waiting for orders') {
  let output = '';
  const write = (chunk, _encoding, done) => {
    output += chunk;
    done();
  };
  const progress = createProgress(Object.assign(new Writable({ write }), terminal));
  progress.onProgress({ type: 'planned', target: 'orders', scenarios: 3 });
  for (const check of [createPassedCheck(), createFailedCheck()])
    progress.onProgress({ type: 'finished', key: check, checks: [check] });
  progress.onProgress({ type: 'status', message: status });
  vi.advanceTimersByTime(11_000);
  progress.done();
  progress.onProgress({ type: 'status', message: 'too late' });
  return output;
}

test('a log gets plain lines, and none while nothing changes', () => {
  expect(captureProgress({})).toBe(
    'orders: 3 scenarios planned\nWaiting for orders\n2/3 scenarios, 1 with findings after 5 s\n\n',
  );
});

test('the interval between the lines of a log doubles, up to a minute', () => {
  const seconds = [];
  const progress = createProgress({ write: (text) => seconds.push(.../\d+(?= s\n)/.exec(text)) });
  for (let second = 0; second < 200; second++) {
    progress.onProgress({ type: 'finished', key: createPassedCheck(), checks: [] });
    vi.advanceTimersByTime(1000);
  }
  expect(seconds.map(Number)).toEqual([5, 10, 20, 40, 80, 140, 200]);
});

test('a terminal gets one line that fits, and is cleared at the end', () => {
  const output = captureProgress({ isTTY: true, columns: 50 });
  const lines = stripVTControlCharacters(output).trim().split('\n');
  expect(lines.at(-1)).toMatch(/2\/3 scenarios, 1 with findings · 11 s · Wait.*…$/);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(50);
  expect(output.slice(output.lastIndexOf('\n'))).toContain('\u001b[2K');
});

test('a terminal in CI gets plain lines', () => {
  vi.stubEnv('CI', 'true');
  expect(captureProgress({ isTTY: true })).toBe(captureProgress({}));
});

test.each([{}, { isTTY: true, columns: 2000 }])(
  'control characters and workflow commands in a status are escaped (%j)',
  (terminal) => {
    const output = captureProgress(terminal, `::error::${HOSTILE}`);
    expect(output).toContain('\\u001b[31mred');
    expect(output).not.toMatch(/^\s*::|##\[|\u202e/m);
  },
);
