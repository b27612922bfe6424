import { setMaxListeners } from 'node:events';

/** A signal that aborts with the first of `signals`, and that any number of requests may listen to. */
export function combineSignals(...signals: (AbortSignal | undefined)[]): AbortSignal {
  const combined = AbortSignal.any(signals.filter((signal) => signal !== undefined));
  setMaxListeners(0, combined);
  return combined;
}
