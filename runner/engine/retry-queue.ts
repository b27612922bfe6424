import { partition } from 'es-toolkit';
import { findRpcMethod } from '../mcp/json-rpc.js';
import { OVERLOAD_STATUSES } from '../mcp/throttle.js';
import {
  type Exchange,
  type Finding,
  formatScenarioName,
  isFailureOrWarning,
  type ScenarioKey,
} from '../model/check.js';
import type { RunEvent } from './run-context.js';

/** The result of running a scenario once. */
export interface Attempt {
  findings: Finding[];
  exchanges: Exchange[];
  /** The failures that may be caused by a deadline, besides those with the reason `timeout`. */
  deadlineFailures?: Finding[];
}

export interface RetryableScenario {
  key: ScenarioKey;
  repeat(): Promise<Attempt>;
  record(attempt: Attempt): Promise<void>;
}

/** A failure's exchanges count too, because another scenario may have run that check as its dependency. */
export function isOverloaded({ exchanges, findings }: Attempt): boolean {
  return [...exchanges, ...findings.flatMap((finding) => finding.exchanges ?? [])].some(({ response }) =>
    OVERLOAD_STATUSES.includes(response?.status ?? 0),
  );
}

export function hasTimeout({ findings }: Attempt): boolean {
  return findings.some(({ reason }) => reason?.code === 'timeout');
}

/** Returns the findings that the run's own load may have caused. */
function listUnconfirmed(attempt: Attempt): Finding[] {
  const { findings, deadlineFailures = [] } = attempt;
  if (isOverloaded(attempt)) return findings;
  return findings.filter(
    (finding) => deadlineFailures.includes(finding) || ['timeout', 'inconclusive'].includes(finding.reason?.code ?? ''),
  );
}

/** Returns a value that is equal for attempts that time out for the same cause: the same method gets no response. */
function getCauseKey({ lane, scenario }: ScenarioKey, attempt: Attempt): string {
  const unanswered = attempt.exchanges.findLast(
    ({ request, response }) => /"id":/.test(request.body) && !/"(result|error)":/.test(response?.body ?? ''),
  );
  return `${lane} ${(hasTimeout(attempt) && findRpcMethod(unanswered?.request.body ?? '')) || scenario}`;
}

/**
 * Holds back each result that rests on a deadline or on an overloaded server, and repeats its scenario when no other
 * is running. Any other failure of the first attempt is kept, so a retry cannot hide a concurrency fault.
 */
export class RetryQueue {
  readonly #entries: { scenario: RetryableScenario; attempt: Attempt }[] = [];
  readonly #confirmedCauses = new Set<string>();
  /** A retry has passed, so a dependency that failed in this stage or an earlier one may pass too. */
  #hasRecovered = false;

  constructor(private readonly emit: (event: RunEvent) => void) {}

  /** Records `attempt` now if it is conclusive, and otherwise in `runRetries`. */
  async submit(scenario: RetryableScenario, attempt: Attempt): Promise<void> {
    const hasReason = (code: string): boolean => attempt.findings.some(({ reason }) => reason?.code === code);
    const mayChange = listUnconfirmed(attempt).length > 0 || hasReason('dependency-failed');
    if (mayChange && !hasReason('server-crashed')) this.#entries.push({ scenario, attempt });
    else await scenario.record(attempt);
  }

  /** Must be called when no scenario is running. If `signal` has aborted, the held results are discarded. */
  async runRetries(signal: AbortSignal): Promise<void> {
    const [unconfirmed, dependents] = partition(
      this.#entries.splice(0),
      ({ attempt }) => listUnconfirmed(attempt).length > 0,
    );
    for (const { scenario, attempt } of unconfirmed) {
      signal.throwIfAborted();
      const causeKey = getCauseKey(scenario.key, attempt);
      // One confirmation of a hang is enough, as each takes a whole timeout.
      const isConfirmed = this.#confirmedCauses.has(causeKey) && !isOverloaded(attempt);
      const retry = isConfirmed ? attempt : await scenario.repeat();
      if (listUnconfirmed(retry).some(isFailureOrWarning)) this.#confirmedCauses.add(causeKey);
      else {
        this.#hasRecovered = true;
        if (hasTimeout(attempt) && !retry.findings.some(isFailureOrWarning)) {
          this.emit({
            type: 'note',
            text: `${formatScenarioName(scenario.key)} exceeded a timeout, and met it when repeated alone.`,
          });
        }
      }
      await scenario.record(mergeAttempts(attempt, retry));
    }
    for (const { scenario, attempt } of dependents) {
      if (!signal.aborted)
        await scenario.record(this.#hasRecovered ? mergeAttempts(attempt, await scenario.repeat()) : attempt);
    }
  }
}

function mergeAttempts(first: Attempt, retry: Attempt): Attempt {
  const unconfirmed = listUnconfirmed(first);
  const keptFailures = first.findings.filter(
    (finding) => isFailureOrWarning(finding) && !unconfirmed.includes(finding),
  );
  return { ...retry, findings: [...retry.findings, ...keptFailures] };
}
