import type { RunContext } from '../../engine/run-context.js';
import type { ScenarioSource } from '../../engine/scenario-source.js';
import { getErrorMessage } from '../../model/errors.js';
import type { RunSettings } from '../../model/job.js';
import type { Revision } from '../../model/revision.js';
import { REVISIONS } from '../../model/revision.js';
import type { RunError } from '../../model/run-result.js';
import { combineSignals } from '../../util/signals.js';
import { saveRawResult } from '../results.js';
import type { Suite } from '../suite.js';
import { createCommandDriver } from './command.js';
import { evaluateClientResult } from './evaluate-result.js';
import { LivenessTracker } from './liveness-tracker.js';
import { SuiteProcessError } from './mock-server.js';
import { MockPool } from './pool.js';
import { REQUIRED_SCENARIOS } from './scenarios.js';
import { type ClientScenario, scheduleClientScenarios } from './schedule.js';
import { retryIfLate } from './timing.js';
import { createWorkerDriver } from './worker.js';

/**
 * A shell command, started for each scenario with the server's URL as its last argument; or the path of a Node
 * program that runs many scenarios, as `fixture-client.mjs` does.
 */
export type ClientProgram = { command: string } | { worker: string };

type ClientRunContext = RunContext & { client: ClientProgram };

/** Runs the scenarios and emits their results. Returns the errors that prevented a result. */
async function runClientScenarios(
  suite: Suite,
  keys: ClientScenario[],
  context: ClientRunContext,
): Promise<RunError[]> {
  const { client, settings, secrets, scheduler, emit } = context;
  const errors: RunError[] = [];
  const controller = new AbortController();
  const signal = combineSignals(controller.signal, context.signal);
  const driver = 'worker' in client ? createWorkerDriver(client.worker, secrets) : createCommandDriver(client.command);
  const pool = new MockPool(suite, keys, { driver, secrets, timeoutSeconds: settings.timeout, signal });
  const { smokeTests, concurrent, serial } = scheduleClientScenarios(keys);
  const liveness = new LivenessTracker(smokeTests);
  const abortOnError = (error: RunError | undefined): void => {
    if (!error || signal.aborted) return;
    errors.push(error);
    controller.abort();
  };

  const runScenario = async (key: ClientScenario): Promise<void> => {
    if (signal.aborted) return;
    try {
      const result = await retryIfLate(() => pool.runScenario(key));
      const { scored: _scored, ...scenarioKey } = key;
      emit({ type: 'result', key: scenarioKey, findings: evaluateClientResult(key, result, secrets) });
      saveRawResult(context, key, result.raws);
      const content = result.log.getText();
      if (content)
        emit({ type: 'file', path: `logs/${key.target}/client/${key.revision}/${key.scenario}.log`, content });
      liveness.recordResult(key, result);
    } catch (error) {
      if (!(error instanceof SuiteProcessError)) return abortOnError({ message: getErrorMessage(error) });
      errors.push({ message: error.message, log: error.log });
      // The run continues after a client crashes one mock server, but not if the suite keeps crashing.
      if (errors.length > settings.concurrency) controller.abort();
    }
  };

  try {
    const queue = scheduler.getQueue('client');
    const smokeTestsDone = queue.map(smokeTests, runScenario);
    // The other scenarios wait until the client has worked once, so that a broken client runs only the smoke tests.
    await Promise.race([smokeTestsDone, liveness.alive]);
    abortOnError(liveness.getStartupError());
    await Promise.all([smokeTestsDone, queue.map(concurrent, runScenario)]);
    for (const key of serial) await runScenario(key);
    abortOnError(liveness.getNoRequestError());
  } finally {
    await Promise.all([pool.dispose(), driver.dispose()]);
  }
  return errors;
}

function listCoverageNotes(suite: Suite, { revisions }: RunSettings): string[] {
  const coveredRevisions = suite.scenarios.flatMap((scenario) =>
    scenario.side === 'client' ? scenario.revisions : [],
  );
  return [
    'A client is tested over Streamable HTTP only, and only in what it sends.',
    ...(revisions.length > 0 ? revisions : REVISIONS)
      .filter((revision) => !coveredRevisions.includes(revision))
      .map((revision) => `Suite ${suite.version} has no client scenario at ${revision}.`),
  ];
}

export function createClientSuiteSource(suite: Suite): ScenarioSource<ClientRunContext> {
  const definitions = suite.scenarios
    .filter(({ side }) => side === 'client')
    .map((scenario) =>
      REQUIRED_SCENARIOS.has(scenario.name) ? { ...scenario, scoredAt: scenario.revisions } : scenario,
    );
  return {
    location: 'network',
    listScenarios: () => definitions,
    async runScenarios(plan, context) {
      const keys = plan.map((key): ClientScenario => {
        const revision = key.revision as Revision;
        const scored = definitions.some(({ name, scoredAt }) => name === key.scenario && scoredAt.includes(revision));
        return { ...key, revision, scored };
      });
      for (const text of listCoverageNotes(suite, context.settings)) context.emit({ type: 'note', text });
      for (const error of await runClientScenarios(suite, keys, context)) {
        context.emit({ type: 'error', error: { target: keys[0]?.target, ...error } });
      }
    },
  };
}
