import { uniq } from 'es-toolkit';
import { compilePattern } from '../engine/pattern.js';
import { type Check, formatScenarioName, isEvaluated, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import type { Selection } from '../model/job.js';
import { haveAllErrored, type RunError, type RunResult } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';
import { formatList } from '../util/text.js';

const MAX_NAME_COUNT = 5;

const isAborted = (check: Check): boolean => check.id === WHOLE_SCENARIO && isFailureOrWarning(check);

function findUnfinishedTargets({ plan, errors }: RunResult, { shard }: Selection): RunError[] {
  const missing = plan.filter(
    ({ state, target }) =>
      (state === 'unfinished' || (state === 'other-shard' && !shard)) && !haveAllErrored(errors, [target]),
  );
  return groupBy(missing, ({ target }) => target).map((keys) => ({
    target: keys[0].target,
    message: `Planned scenarios have no result: ${formatList(keys.map(formatScenarioName), MAX_NAME_COUNT)}.`,
  }));
}

function findUnmatchedPatterns({ plan, checks }: RunResult, { only }: Selection): RunError[] {
  const unmatched = only.map(compilePattern).filter((pattern) => {
    // Contract names and the suite's check ids cannot be validated before the run.
    if (!pattern.hasId) return /^contract\//i.test(pattern.text) && !plan.some(pattern.matchesScenario);
    return !checks.some((check) => (isAborted(check) ? pattern.matchesScenario(check) : pattern.matches(check)));
  });
  return unmatched.map(({ text, hasId }) => ({
    message: `--only ${text} matched no check.`,
    fix: hasId ? `Run with --only ${text.split(':')[0]}, and read the check ids in report.json.` : undefined,
  }));
}

/** Returns an error for each selected target that has no error and no evaluated check. */
function findUnevaluatedTargets({ plan, checks, errors, targets }: RunResult, { only, skip }: Selection): RunError[] {
  // A target that the patterns exclude may still be started, for a contract that compares another target with it.
  const selectedNames = uniq([
    ...plan.map(({ target }) => target),
    ...(only.length + skip.length === 0 ? targets.map(({ name }) => name) : []),
  ]);
  const evaluatedNames = new Set(checks.filter(isEvaluated).map(({ target }) => target));
  return selectedNames
    .filter((name) => !evaluatedNames.has(name) && !haveAllErrored(errors, [name]))
    .map((name) => {
      const example = checks.find(({ target }) => target === name);
      return {
        target: name,
        message: `No check passed or failed: every selected check was skipped or does not apply.${example ? ` For example, ${example.scenario}: ${example.message}` : ''}`,
        fix: `Select a check that applies${targets.length > 1 ? ", or exclude the target with --skip 'TARGET/**'" : ''}.`,
      };
    });
}

/** Returns errors for missing results that no existing error explains. A verdict must not rest on an incomplete run. */
export function findCompletenessErrors(result: RunResult, selection: Selection): RunError[] {
  const found = findUnfinishedTargets(result, selection);
  const hasErrors = result.errors.length + found.length > 0;
  if (!hasErrors && result.plan.length === 0) {
    const fix = 'Change --only, --skip or --revision. `mcp-testbed list` takes the same flags and shows the selection.';
    return [{ message: 'Nothing is selected: no scenario matches --only, --skip and --revision.', fix }];
  }
  // Another shard may have the missing results.
  if (selection.shard && selection.shard.count > 1) return found;
  // A target with an error may have had the checks that a pattern selects.
  if (!hasErrors) found.push(...findUnmatchedPatterns(result, selection));
  return [...found, ...findUnevaluatedTargets({ ...result, errors: [...result.errors, ...found] }, selection)];
}
