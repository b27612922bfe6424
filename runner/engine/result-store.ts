import { uniqBy } from 'es-toolkit';
import {
  type Check,
  type Finding,
  formatCheckName,
  formatScenarioName,
  isFailureOrWarning,
  type ScenarioKey,
  toChecks,
  WHOLE_SCENARIO,
} from '../model/check.js';
import type { Selection } from '../model/job.js';
import { mergeRunResults, type PlannedScenario, type RunResult } from '../model/run-result.js';
import { createSelector, type Selector } from './selector.js';

const NO_CHECKS: Finding = {
  id: WHOLE_SCENARIO,
  status: 'skip',
  message: 'The scenario produced no check.',
  reason: { code: 'no-checks' },
};

/** The plan and the results of one target. */
export class TargetResults {
  /** The errors, coverage notes, target description and versions. */
  readonly summary: RunResult = mergeRunResults([]);
  readonly #entries = new Map<string, { planned: PlannedScenario; checks: Check[] }>();

  constructor(private readonly selector: Selector) {}

  /** Adds the scenario to the plan if it is selected. Returns whether this shard has to run it. */
  planScenario(key: ScenarioKey): boolean {
    return this.selector.includesScenario(key) && this.#addEntry(key).planned.state === 'unfinished';
  }

  /** Records the selected checks of a planned scenario, and returns them. A scenario without findings is a skip. */
  recordResult(key: ScenarioKey, findings: Finding[]): Check[] {
    const entry = this.#entries.get(formatScenarioName(key));
    if (!entry) throw new Error(`${formatScenarioName(key)} was not planned`);
    const checks = toChecks(key, findings.length > 0 ? findings : [NO_CHECKS]);
    // Keep a scenario-level result even when --only selects single check ids.
    entry.checks = checks.filter(
      (check) =>
        this.selector.includesCheck(check) ||
        (check.id === WHOLE_SCENARIO && (isFailureOrWarning(check) || checks.length === 1)),
    );
    entry.planned.state = 'done';
    return entry.checks;
  }

  /** Records a failure that --only and --skip cannot exclude. */
  recordMandatoryFailure(key: ScenarioKey, finding: Finding): void {
    const entry = this.#addEntry(key);
    if (entry.planned.state === 'other-shard') return;
    entry.planned.state = 'done';
    entry.checks = toChecks(key, [finding]);
  }

  /** Replaces each recorded check by the one of the same name in `checks`. */
  updateChecks(checks: Check[]): void {
    const updated = new Map(checks.map((check) => [formatCheckName(check), check]));
    for (const entry of this.#entries.values()) {
      entry.checks = entry.checks.map((check) => updated.get(formatCheckName(check)) ?? check);
    }
  }

  getResult(): RunResult {
    const entries = [...this.#entries.values()];
    const plan = entries.map(({ planned }) => planned);
    return { ...this.summary, plan, checks: entries.flatMap(({ checks }) => checks) };
  }

  #addEntry(key: ScenarioKey): { planned: PlannedScenario; checks: Check[] } {
    const planned: PlannedScenario = { ...key, state: this.selector.isInShard(key) ? 'unfinished' : 'other-shard' };
    const entry = { planned, checks: [] };
    this.#entries.set(formatScenarioName(key), entry);
    return entry;
  }
}

/** The results of a run. They keep the order in which targets were added, whichever finishes first. */
export class ResultStore {
  readonly #targets: TargetResults[] = [];

  addTarget(selection: Selection): TargetResults {
    const results = new TargetResults(createSelector(selection));
    this.#targets.push(results);
    return results;
  }

  getResult(): RunResult {
    const result = mergeRunResults(this.#targets.map((target) => target.getResult()));
    // An error without a target, such as an invalid contract file, is emitted by every target that meets it.
    return { ...result, errors: uniqBy(result.errors, ({ target, message }) => `${target} ${message}`) };
  }
}
