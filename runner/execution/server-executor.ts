import { partition } from 'es-toolkit';
import { attributeFailures } from '../attribution/index.js';
import { describeTarget, listCoverageNotes } from '../engine/coverage-notes.js';
import type { DiscoverySummary, Executor } from '../engine/deployment.js';
import { assertServerAlive } from '../engine/liveness.js';
import type { RunContext } from '../engine/run-context.js';
import { ServerRun } from '../engine/server-run.js';
import { type Discovered, discoverServer } from '../mcp/discovery.js';
import type { Endpoint } from '../mcp/http-client.js';
import type { RevisionProfile } from '../mcp/server-info.js';
import { runWithTimeout } from '../mcp/timeout.js';
import type { Check, Lane, ScenarioKey } from '../model/check.js';
import type { ServerJob } from '../model/job.js';
import { isStateless } from '../model/revision.js';
import { linkCascades } from '../probes/cascades/index.js';
import { validateAllowedNames } from '../probes/features/allowed-items.js';
import { identifySdk } from '../probes/identify-sdk.js';
import { getCheckTraits, mayCrashServer } from '../probes/index.js';
import { listDiscoveryFailures } from '../probes/revisions.js';
import { markSdkDeviations } from '../probes/sdk-advisories.js';
import { addSdkFixes } from '../probes/sdk-fixes.js';
import { isConcurrencyCheckSkipped } from '../probes/sessions.js';
import { probeSource } from '../probes/source.js';
import { getIdleSeconds } from '../probes/streaming.js';
import type { TrafficMonitor } from '../probes/traffic/monitor.js';
import { createServerSuiteSource, prepareServerSuite } from '../suite/server/source.js';
import { loadSuite } from '../suite/suite.js';
import { runWithRecovery } from './run-with-recovery.js';
import { type ConnectionResources, ServerConnection } from './server-connection.js';

function toCatalogue({ tools, prompts }: RevisionProfile): DiscoverySummary['catalogue'] {
  const error = tools.error ?? prompts.error;
  return error ? { error: error.message } : { tools: tools.items, prompts: prompts.items };
}

/** Runs the suite's server scenarios and the probes in this process. */
export class ServerExecutor implements Executor {
  readonly #connection: ServerConnection;
  #discovery!: Discovered;
  #run!: ServerRun;
  #isServerRunning = true;

  constructor(
    private readonly job: ServerJob,
    private readonly context: RunContext,
    resources: ConnectionResources = {},
  ) {
    this.#connection = new ServerConnection(job, context, resources);
  }

  async discoverTarget(): Promise<DiscoverySummary> {
    const { job, context } = this;
    prepareServerSuite(await loadSuite(job.settings), job);
    const direct = await this.#connection.openDirectLane();
    const discovery = await discoverServer(direct, job, context.signal, (revision) =>
      isConcurrencyCheckSkipped(job, revision),
    );
    await validateAllowedNames(job.access, discovery, (work) =>
      runWithTimeout(job.settings.timeout, direct, context.signal, work),
    );
    this.#discovery = discovery;
    this.#run = new ServerRun(job, await this.#connection.openLanes(direct), discovery, context);
    const newestProfile = discovery.profiles.at(-1);
    const catalogue = job.hasContracts && newestProfile ? toCatalogue(newestProfile) : undefined;
    if (catalogue && 'error' in catalogue) await assertServerAlive(direct, context);
    return {
      revisions: discovery.profiles.map(({ revision }) => revision),
      info: describeTarget(job, discovery),
      failures: listDiscoveryFailures(job, discovery),
      catalogue,
    };
  }

  async runScenarios(plan: ScenarioKey[]): Promise<void> {
    const isHttp = 'url' in this.job.server;
    // On stdio each session has its own process, so only the stateless revisions share one.
    const [exclusive, concurrent] = partition(
      plan,
      ({ scenario, revision }) => mayCrashServer(scenario) && (isHttp || isStateless(revision)),
    );
    const isServerRunning = await runWithRecovery(this.#run, this.context, { concurrent, exclusive }, (keys) =>
      this.#runConcurrently(keys),
    );
    this.#isServerRunning &&= isServerRunning;
  }

  async #runConcurrently(plan: ScenarioKey[]): Promise<void> {
    const run = this.#run;
    const [probes, scenarios] = partition(plan, ({ scenario }) => scenario.startsWith('probe/'));
    const suiteDone = createServerSuiteSource(await loadSuite(run.settings)).runScenarios(scenarios, run);
    const probesReady = run.isSerial ? suiteDone : Promise.resolve();
    const { issuer, strayOutput } = this.#connection;
    await run.waitForAll([
      suiteDone,
      probesReady.then(() => probeSource.runScenarios(probes, { run, issuer, strayOutput })),
    ]);
    await run.waitForAll([run.retries.runRetries(run.signal)]);
    run.signal.throwIfAborted();
  }

  async reviewChecks(checks: Check[]): Promise<Check[]> {
    const getTraffic = (lane: Lane) => ((this.#run.lanes.get(lane) as Endpoint).observer as TrafficMonitor).results;
    const sdk = identifySdk(this.#discovery);
    const attributed = await this.#attributeChecks(markSdkDeviations(checks, sdk));
    return addSdkFixes(linkCascades(attributed, { getTraffic }), sdk);
  }

  async #attributeChecks(checks: Check[]): Promise<Check[]> {
    const { job, lanes, direct, discovery, traces, signal, emit } = this.#run;
    const idleSeconds = getIdleSeconds({ job, lane: 'proxy' });
    for (const text of listCoverageNotes(job, this.#discovery, checks, idleSeconds)) emit({ type: 'note', text });
    const proxied = lanes.get('proxy');
    if (!job.proxy || !proxied || !this.#isServerRunning) return checks;
    return attributeFailures({ checks, direct, proxied, proxy: job.proxy, discovery, traces, signal, getCheckTraits });
  }

  async getHostEndpoint(): Promise<Endpoint> {
    return this.#run.direct;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#connection.close();
  }
}
