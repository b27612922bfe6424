import { chunk, groupBy } from 'es-toolkit';
import { buildServerDownFinding, CrashHandler } from '../engine/crash-handler.js';
import { ServerUnreachableError } from '../engine/liveness.js';
import type { RunContext } from '../engine/run-context.js';
import type { ServerRun } from '../engine/server-run.js';
import { formatScenarioName, type ScenarioKey, WHOLE_SCENARIO } from '../model/check.js';
import { DiagnosedError } from '../model/errors.js';
import { isStateless } from '../model/revision.js';
import { hasSideEffects } from '../probes/index.js';

/** An exclusive scenario may hold as many sessions as this number of other scenarios. */
const EXCLUSIVE_SCENARIO_LOAD = 3;

export interface StagedPlan {
  concurrent: ScenarioKey[];
  /** The scenarios that may crash the server. */
  exclusive: ScenarioKey[];
}

/** The revisions of one wire format get the same requests, so each check of a scenario runs at all of them together. */
function groupByWireFormat(plan: ScenarioKey[]): ScenarioKey[][] {
  return Object.values(groupBy(plan, ({ lane, revision, scenario }) => `${lane} ${isStateless(revision)} ${scenario}`));
}

/**
 * Runs the `concurrent` scenarios together, then the `exclusive` ones one at a time, so that a crash has one cause.
 * A scenario that only listens may overlap those, and runs again afterwards unless it passed.
 * After a crash among the concurrent ones, the unfinished ones run one at a time until the crash happens again.
 * Returns whether the server is still running.
 */
export async function runWithRecovery(
  run: ServerRun,
  context: RunContext,
  { concurrent, exclusive }: StagedPlan,
  runScenarios: (plan: ScenarioKey[]) => Promise<void>,
): Promise<boolean> {
  const handler = new CrashHandler(run.direct, context);
  const listUnfinished = (): ScenarioKey[] => concurrent.filter((key) => !run.finished.has(formatScenarioName(key)));
  const runAlone = async (keys: ScenarioKey[]): Promise<void> => {
    if (handler.isServerDown) {
      for (const key of keys) run.emit({ type: 'result', key, findings: [buildServerDownFinding(WHOLE_SCENARIO)] });
      return;
    }
    // The bridge starts a new stdio process for the next request.
    if ('url' in run.job.server) run.crashHandler = handler;
    await runScenarios(keys);
    run.crashHandler = undefined;
  };

  const passiveWaits: Promise<unknown>[] = [];
  // With a proxy, attribution needs the exchanges of both lanes.
  if (exclusive.length > 0 && run.lanes.size === 1 && !run.isSerial) run.passiveWaits = passiveWaits;
  while (!handler.isServerDown) {
    try {
      await runScenarios(listUnfinished());
      break;
    } catch (error) {
      const crash = error instanceof ServerUnreachableError && (await handler.detectCrash());
      if (!crash) throw error;
      if (handler.isServerDown) throw new DiagnosedError(crash);
      run.passiveWaits = undefined;
      await Promise.all(passiveWaits);
      run.resume();
      const { crashCount } = handler;
      for (const key of listUnfinished()) if (handler.crashCount === crashCount) await runAlone([key]);
      // No scenario reproduced the crash, so it is an error of the run.
      if (handler.crashCount === crashCount) throw new DiagnosedError(crash);
    }
  }
  run.passiveWaits = undefined;
  for (const group of groupByWireFormat(exclusive)) {
    const hasCapacity = run.throttle.concurrencyLimit >= group.length * EXCLUSIVE_SCENARIO_LOAD;
    const mayOverlap = hasCapacity && !group.some(({ scenario }) => hasSideEffects(scenario));
    for (const keys of chunk(group, mayOverlap ? group.length : 1)) await runAlone(keys);
  }
  await Promise.all(passiveWaits);
  if (listUnfinished().length > 0) await (handler.isServerDown ? runAlone : runScenarios)(listUnfinished());
  if (handler.isServerDown)
    run.emit({ type: 'note', text: 'The server crashed and was not restarted, so later checks were skipped.' });
  return !handler.isServerDown;
}
