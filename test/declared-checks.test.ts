import { expect, test } from 'vitest';
import { runCli } from './support/cli.js';

test('list --checks prints each selected check with its level at that revision', async () => {
  const selection = ['--only', 'probe/origin', '--skip', 'probe/origin:null-origin', '--revision', '2025-06-18'];
  const { code, output } = await runCli(['list', '--checks', ...selection]);
  expect(code).toBe(0);
  expect(output).toMatch(/\/2025-06-18\/probe\/origin:foreign-origin-post\tMUST\tA handshake with a foreign Origin/);
  expect(output).not.toMatch(/null-origin|refusal-status/);
});

test.each([
  ['--only', 'probe/origin:nul-origin', 'Did you mean null-origin?'],
  ['--skip', 'probe/*:no-such-check', 'matches no known check'],
])('%s %s is exit code 2', async (flag, pattern, message) => {
  const { code, output } = await runCli(['list', flag, pattern]);
  expect([code, output]).toEqual([2, expect.stringContaining(message)]);
});

test('accepts check globs, the id "scenario", snapshot rows and ids of the suite', async () => {
  const patterns = ['probe/origin:FOREIGN-*', 'probe/auth:scenario', 'probe/catalogue:tool=debug_*', 'ping:any-id'];
  const { code, output } = await runCli(['list', ...patterns.flatMap((pattern) => ['--skip', pattern])]);
  expect(code, output).toBe(0);
});
