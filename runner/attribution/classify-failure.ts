import { type Check, formatScenarioName, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import type { TraitLookup } from '../model/check-traits.js';

/** `unknown` means that the direct lane did not run the scenario, so there is no result to compare. */
export type FaultLayer = 'proxy' | 'server' | 'unknown';

/** Returns a function that finds the layer at fault for a failure on the proxy lane, from the direct lane's checks. */
export function createFailureClassifier(checks: Check[], getCheckTraits: TraitLookup): (check: Check) => FaultLayer {
  const directScenarios = new Map<string, Map<string, Check>>();
  for (const check of checks.filter(({ lane }) => lane === 'direct')) {
    const name = formatScenarioName(check);
    directScenarios.set(name, (directScenarios.get(name) ?? new Map()).set(check.id, check));
  }
  return (check) => {
    if (getCheckTraits(check)?.bypassesProxy) return 'server';
    const directChecks = directScenarios.get(formatScenarioName({ ...check, lane: 'direct' }));
    if (!directChecks) return 'unknown';
    const directCheck = directChecks.get(check.id);
    if (directCheck && isFailureOrWarning(directCheck)) return 'server';
    if (directCheck?.status === 'pass' || check.id === WHOLE_SCENARIO) return 'proxy';
    // A proxy failure always gates, which an advisory check must not do unless it passed on the direct lane.
    if (directCheck) return check.scored ? 'proxy' : 'server';
    // A scenario may use an id only for failures.
    return [...directChecks.values()].some(isFailureOrWarning) ? 'server' : 'proxy';
  };
}
