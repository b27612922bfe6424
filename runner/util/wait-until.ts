import pWaitFor from 'p-wait-for';
import { combineSignals } from './signals.js';

/** Polls `condition`. Returns false if `timeoutMs` passes first, and throws the reason if `signal` aborts. */
export function waitUntil(
  condition: () => Promise<boolean>,
  { intervalMs, timeoutMs, signal }: { intervalMs?: number; timeoutMs: number; signal?: AbortSignal },
): Promise<boolean> {
  const timeoutSignal = AbortSignal.timeout(Math.ceil(timeoutMs));
  // p-wait-for leaves an abort listener for each poll, so it gets a signal of its own without a listener limit.
  return pWaitFor(condition, { interval: intervalMs, signal: combineSignals(timeoutSignal, signal) }).then(
    () => true,
    (error) => (timeoutSignal.aborted && error === timeoutSignal.reason ? false : Promise.reject(error)),
  );
}
