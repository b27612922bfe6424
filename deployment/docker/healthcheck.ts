import { setTimeout as sleep } from 'node:timers/promises';
import pWaitFor from 'p-wait-for';
import type { Replica } from '../../runner/engine/replica.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import type { Container, Inspection } from './container.js';

type HealthcheckResult = Awaited<ReturnType<Replica['runHealthcheck']>>;

const NANOSECONDS_PER_MS = 1e6;
/** The engine's defaults for a HEALTHCHECK. */
const DEFAULT_INTERVAL_MS = 30_000;
const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_RETRIES = 3;
/** The exit codes of a command that is not executable or not found. */
const NOT_EXECUTABLE_CODES = [126, 127];

/** Returns the command that the engine runs as the container's healthcheck, if it has one. */
export function getHealthcheckCommand({ Config }: Inspection): string[] | undefined {
  const [type, ...args] = Config.Healthcheck?.Test ?? [];
  if (type === 'CMD-SHELL') return [...((Config as { Shell?: string[] }).Shell ?? ['/bin/sh', '-c']), ...args];
  return type === 'CMD' ? args : undefined;
}

/**
 * Runs the healthcheck without waiting for its interval. A failure is repeated for the start period, and then for as
 * long as the engine would retry, up to `timeoutSeconds`.
 */
export async function runHealthcheck(container: Container, timeoutSeconds: number): Promise<HealthcheckResult> {
  const inspection = await container.inspect();
  const { Interval = 0, Timeout = 0, StartPeriod = 0, Retries } = inspection.Config.Healthcheck ?? {};
  const retryMs = (Interval / NANOSECONDS_PER_MS || DEFAULT_INTERVAL_MS) * (Retries || DEFAULT_RETRIES);
  const deadline = Date.now() + StartPeriod / NANOSECONDS_PER_MS + Math.min(retryMs, timeoutSeconds * 1000);
  let attemptCount = 0;
  return pWaitFor(
    async () => {
      const result: HealthcheckResult = await Promise.race([
        container.runCommand(getHealthcheckCommand(inspection) ?? []),
        sleep(Timeout / NANOSECONDS_PER_MS || DEFAULT_TIMEOUT_MS, { output: '' }, { ref: false }),
      ]);
      const isExhausted = ++attemptCount >= (Retries || DEFAULT_RETRIES) && Date.now() > deadline;
      const isFinal = isExhausted || [0, ...NOT_EXECUTABLE_CODES].includes(result.exitCode ?? -1);
      return isFinal && pWaitFor.resolveWith(result);
    },
    { interval: TIMEOUTS.healthcheckIntervalMs },
  );
}
