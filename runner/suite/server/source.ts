import { chunk, noop } from 'es-toolkit';
import { type Attempt, hasTimeout, isOverloaded } from '../../engine/retry-queue.js';
import type { ScenarioDefinition, ScenarioSource } from '../../engine/scenario-source.js';
import { acquireSlot } from '../../engine/scheduler.js';
import { createSelector } from '../../engine/selector.js';
import type { ServerRun, ServerScenario } from '../../engine/server-run.js';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import type { ServerJob } from '../../model/job.js';
import { saveRawResult } from '../results.js';
import type { Suite } from '../suite.js';
import { changesLists, isShortBatch, toBatches } from './batches.js';
import { evaluateOutcome, getMappingContext } from './evaluate-outcome.js';
import { failsAtHandshake, HANDSHAKE_CHECK, skipAfterHandshakeFailure } from './handshake-failures.js';
import { checkPrerequisites, isOffered } from './map-result.js';
import { SCENARIOS } from './scenario-rules.js';
import { repeatStreamChecks } from './stream-checks.js';
import { runBatch, type ScenarioOutcome } from './suite-process.js';
import { prestartWorker } from './worker-pool.js';

/** Our rules decide what is scored. The suite's requirement sets decide only for a scenario that has no rule. */
function listScenarios(suite: Suite): ScenarioDefinition[] {
  return suite.scenarios
    .filter(({ side }) => side === 'server')
    .map((scenario) => {
      const rule = SCENARIOS[scenario.name];
      return rule ? { ...scenario, scoredAt: rule.isAdvisory ? [] : scenario.revisions } : scenario;
    });
}

async function toAttempt(run: ServerRun, task: ServerScenario, outcome: ScenarioOutcome): Promise<Attempt> {
  const findings = await evaluateOutcome(run, task, outcome);
  // A failed write aborts the run, so it follows the evaluation, whose findings are then still reported.
  if (outcome.kind === 'completed') saveRawResult(run, task, outcome.raws);
  // Only `server-stateless` shows which failures its own timeouts caused.
  const mayHaveTimedOut =
    !SCENARIOS[task.scenario]?.isSuiteTimeout && outcome.durationMs >= run.settings.timeouts.suiteRequestMs;
  return {
    findings,
    exchanges: outcome.client.exchanges,
    deadlineFailures: mayHaveTimedOut ? findings.filter(isFailureOrWarning) : [],
  };
}

/** Runs a scenario in its own process. Where the suite's wait for a stream is too short, our own checks decide. */
async function repeatScenario(run: ServerRun, suite: Suite, task: ServerScenario, first: Attempt): Promise<Attempt> {
  const hasStreamTimeout = (attempt: Attempt): boolean =>
    hasTimeout(attempt) && !attempt.findings.some(({ id }) => id === WHOLE_SCENARIO);
  let attempt = first;
  if (isOverloaded(first) || !hasStreamTimeout(first)) {
    const onFinished = async (_task: ServerScenario, outcome: ScenarioOutcome): Promise<void> => {
      attempt = await toAttempt(run, task, outcome);
    };
    await runBatch(run, suite, [task], { onLoaded: noop, onReschedule: noop, onFinished });
  }
  return hasStreamTimeout(attempt)
    ? { ...attempt, findings: await repeatStreamChecks(run, task, attempt.findings) }
    : attempt;
}

/** Runs the suite's server scenarios, in as many processes as keep the run short. */
async function runScenarios(run: ServerRun, suite: Suite, tasks: ServerScenario[]): Promise<void> {
  const definitions = listScenarios(suite);
  const selector = createSelector(run.settings);
  /** The scenarios of the handshake check that have a reported failure. */
  const failedHandshakes: ServerScenario[] = [];
  /** Submissions that wait for the result of the handshake check. */
  const pendingSubmissions: (() => Promise<void>)[] = [];
  const recordResult = (task: ServerScenario, findings: Finding[], exchanges?: Exchange[]): Promise<void> => {
    const isHandshakeFailure =
      task.scenario === HANDSHAKE_CHECK &&
      findings.some(({ id, status }) => id === HANDSHAKE_CHECK && status === 'fail');
    if (isHandshakeFailure && selector.includesCheck({ ...task, id: HANDSHAKE_CHECK })) failedHandshakes.push(task);
    const isScored =
      isOffered(getMappingContext(run, task)) &&
      definitions.some(({ name, scoredAt }) => name === task.scenario && scoredAt.includes(task.revision));
    return run.recordResult(
      task,
      findings.map((finding) => ({ ...finding, scored: finding.scored ?? isScored })),
      exchanges,
    );
  };
  const onFinished = async (task: ServerScenario, outcome: ScenarioOutcome): Promise<void> => {
    const attempt = await toAttempt(run, task, outcome);
    const repeat = (): Promise<Attempt> => repeatScenario(run, suite, task, attempt);
    const record = ({ findings, exchanges }: Attempt): Promise<void> => recordResult(task, findings, exchanges);
    const submit = (): Promise<void> => run.retries.submit({ key: task, repeat, record }, attempt);
    if (!failsAtHandshake(task.scenario, attempt)) return submit();
    pendingSubmissions.push(() =>
      failedHandshakes.some(({ lane, revision }) => lane === task.lane && revision === task.revision)
        ? record({ ...attempt, findings: skipAfterHandshakeFailure(attempt.findings) })
        : submit(),
    );
  };

  const { scheduler, job } = run;
  const suiteQueue = scheduler.getQueue('suite', job.target);
  const listChangeQueue = scheduler.getQueue('exclusive', `list changes of ${job.target}`);
  // Loading the suite keeps a core busy. With a limit, the longest batches reach their waits sooner.
  const startQueue = scheduler.getQueue('suite-start');
  // Short batches run one after another, so that they reuse a process.
  const shortBatchQueue = scheduler.getQueue('short-batch', job.target);
  const scheduleBatch = async (batch: ServerScenario[]): Promise<void> => {
    const successors: Promise<void>[] = [];
    const onReschedule = (pendingTasks: ServerScenario[]): void => {
      const batchSize = suite.acceptsScenarioList ? Math.ceil(pendingTasks.length / (run.isSerial ? 1 : 2)) : 1;
      successors.push(run.waitForAll(chunk(pendingTasks, batchSize || 1).map(scheduleBatch)));
    };
    const startBatch = async (): Promise<void> => {
      const releaseProcess = isShortBatch(batch) ? await acquireSlot(shortBatchQueue) : noop;
      const releaseStart = await acquireSlot(startQueue);
      const onLoaded = (): void => {
        releaseStart();
        setTimeout(releaseProcess, run.settings.timeouts.suiteReuseMs).unref();
      };
      await runBatch(run, suite, batch, { onLoaded, onFinished, onReschedule }).finally(() => {
        releaseStart();
        releaseProcess();
      });
    };
    // Every batch passes through two queues, which keeps them in order.
    const outerQueue = batch.some(changesLists) ? listChangeQueue : scheduler.getQueue('unlimited');
    await run.waitForAll([outerQueue(suiteQueue, () => run.queue.run(startBatch))]);
    await Promise.all(successors);
  };

  const applicableTasks: ServerScenario[] = [];
  for (const task of tasks) {
    const finding = checkPrerequisites(getMappingContext(run, task));
    if (finding) await recordResult(task, [finding]);
    else applicableTasks.push(task);
  }
  await run.waitForAll(toBatches(applicableTasks, suite, run.isSerial).map(scheduleBatch));
  await run.waitForAll(pendingSubmissions.map((submit) => submit()));
}

/** Starts to load the suite, if `job` selects any of its scenarios. */
export function prepareServerSuite(suite: Suite, { target, settings }: ServerJob): void {
  const { includesScenario } = createSelector(settings);
  const isSelected = ({ name, revisions }: ScenarioDefinition): boolean =>
    revisions.some((revision) =>
      includesScenario({ target, lane: 'direct', side: 'server', revision, scenario: name }),
    );
  if (listScenarios(suite).some(isSelected)) prestartWorker(suite);
}

export function createServerSuiteSource(suite: Suite): ScenarioSource<ServerRun> {
  return {
    location: 'network',
    listScenarios: () => listScenarios(suite),
    runScenarios: (plan, run) =>
      runScenarios(
        run,
        suite,
        plan.map((key) => run.resolveScenario(key)),
      ),
  };
}
