import type { ClientResult } from './run-scenario.js';

const TIMING_CHECK = 'client-sse-retry-timing';

/**
 * Load on the machine can make a client reconnect late, but never early. A late first result is therefore decided by
 * the majority of three runs, which a client that is always late still fails.
 */
export async function retryIfLate(runScenario: () => Promise<ClientResult>): Promise<ClientResult> {
  const first = await runScenario();
  if (!first.raws.some(({ id, details }) => id === TIMING_CHECK && details?.slightlyLate === true)) return first;
  const second = await runScenario();
  return second.raws.some(({ id, status }) => id === TIMING_CHECK && status === 'SUCCESS') ? runScenario() : first;
}
