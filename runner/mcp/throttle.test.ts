import { expect, test, vi } from 'vitest';
import { TIMEOUTS } from '../model/timeouts.js';
import { parseRetryAfterMs, Throttle } from './throttle.js';

const createThrottle = () => new Throttle({ ...TIMEOUTS, rateLimitRetryMs: 1, sessionReleaseMs: 20 });

/** Sends one request, to which the server gives `responses` in order, and then the last one again. */
async function sendRequest(throttle, responses, options = {}) {
  let attemptCount = 0;
  const send = async () => {
    const [statusCode, retryAfter] = responses[Math.min(attemptCount++, responses.length - 1)];
    return { statusCode, headers: { 'retry-after': retryAfter }, destroy() {} };
  };
  const request = { rpcMethod: 'ping', startsSession: false, send, onDelay() {}, signal: new AbortController().signal };
  const { statusCode } = await throttle.sendRequest({ ...request, ...options });
  return [statusCode, attemptCount];
}

test.each([
  ['2', 2000],
  ['Thu, 01 Jan 1970 00:00:00 GMT', 0],
  ['soon', undefined],
  [undefined, undefined],
])('parses Retry-After %s as %s ms', (value, expected) => {
  expect(parseRetryAfterMs(value)).toBe(expected);
});

test.each([
  ['429, then 200', [[429], [200]], [200, 2]],
  ['503 with Retry-After, then 200', [[503, '0'], [200]], [200, 2]],
  ['503 without Retry-After', [[503], [200]], [503, 1]],
  ['500', [[500, '0'], [200]], [500, 1]],
  ['429 with a Retry-After of an hour', [[429, '3600'], [200]], [429, 1]],
  ['429 forever', [[429]], [429, 4]],
])('for %s, returns the expected status after the expected attempts', async (_name, responses, expected) => {
  expect(await sendRequest(createThrottle(), responses)).toEqual(expected);
});

test('repeats no request after retries have failed, until the server accepts one', async () => {
  const throttle = createThrottle();
  await sendRequest(throttle, [[429]]);
  expect(await sendRequest(throttle, [[429], [200]])).toEqual([429, 1]);
  await sendRequest(throttle, [[200]]);
  expect(await sendRequest(throttle, [[429], [200]])).toEqual([200, 2]);
});

test('repeats a rejected initialize only after a session ends, and then limits concurrency', async () => {
  const throttle = createThrottle();
  for (const sessionId of 'abcd') throttle.addSession(sessionId);
  expect(await sendRequest(throttle, [[503], [200]], { startsSession: true })).toEqual([503, 1]);
  const onDelay = () => queueMicrotask(() => throttle.removeSession('a'));
  expect(await sendRequest(throttle, [[503], [200]], { startsSession: true, onDelay })).toEqual([200, 2]);
  expect(throttle.concurrencyLimit).toBe(2);
});

test.each([
  ['queues requests', (index) => 300 * (index + 1), 4],
  ['is uniformly slow', () => 2000, Number.POSITIVE_INFINITY],
])('derives the concurrency limit of a server that %s', async (_name, getLatencyMs, expectedLimit) => {
  vi.useFakeTimers();
  const throttle = createThrottle();
  const requests = Array.from({ length: 16 }, (_, index) => {
    const send = () => new Promise((resolve) => setTimeout(resolve, getLatencyMs(index), { statusCode: 200 }));
    return sendRequest(throttle, [], { send });
  });
  await vi.runAllTimersAsync();
  await Promise.all(requests);
  vi.useRealTimers();
  expect(throttle.concurrencyLimit).toBe(expectedLimit);
});
