import { createRateLimitError, describeHandshakeResult } from '../mcp/diagnosis.js';
import { BodyLimitError, getExchangeError } from '../mcp/exchange-recording.js';
import { checkHandshake } from '../mcp/health-check.js';
import type { Endpoint } from '../mcp/http-client.js';
import type { RevisionProfile, ServerInfo } from '../mcp/server-info.js';
import type { Throttle } from '../mcp/throttle.js';
import {
  type Exchange,
  type Finding,
  formatScenarioName,
  isFailureOrWarning,
  type Lane,
  type ScenarioKey,
  WHOLE_SCENARIO,
} from '../model/check.js';
import { DiagnosedError } from '../model/errors.js';
import type { RunSettings, ServerJob } from '../model/job.js';
import type { Secrets } from '../model/secrets.js';
import { truncateAtWord } from '../model/truncate.js';
import { combineSignals } from '../util/signals.js';
import { buildCrashFinding, type CrashHandler } from './crash-handler.js';
import { assertNoLocalError, assertServerAlive } from './liveness.js';
import type { ApplicabilityContext } from './prerequisites.js';
import { RetryQueue } from './retry-queue.js';
import type { RunContext, RunEvent } from './run-context.js';
import { AdaptiveQueue, type Scheduler } from './scheduler.js';

/** A planned scenario, with what is needed to run it. */
export interface ServerScenario extends ScenarioKey {
  endpoint: Endpoint;
  applicability: ApplicabilityContext;
}

/** The context of the `network` scenarios of one server. */
export class ServerRun implements RunContext {
  readonly settings: RunSettings;
  readonly scheduler: Scheduler;
  readonly secrets: Secrets;
  signal: AbortSignal;
  readonly emit: (event: RunEvent) => void;
  /** Each scenario's latest exchanges, kept when there are two lanes to compare. */
  readonly traces = new Map<string, Exchange[]>();
  /** The names of the scenarios that have a result. */
  readonly finished = new Set<string>();
  /** Set while one scenario runs alone, at one or more revisions. A crash is then a failure of that scenario. */
  crashHandler: CrashHandler | undefined;
  /** While this is set, a scenario that only listens adds its remaining work here, and lets the next stage start. */
  passiveWaits: Promise<unknown>[] | undefined;
  #controller = new AbortController();

  readonly retries = new RetryQueue((event) => this.emit(event));
  /** Every suite process and probe takes a slot here, so that the load stays within the server's capacity. */
  readonly queue = new AdaptiveQueue(() => this.throttle.concurrencyLimit);

  constructor(
    readonly job: ServerJob,
    readonly lanes: Map<Lane, Endpoint>,
    readonly discovery: ServerInfo,
    private readonly context: RunContext,
  ) {
    this.settings = context.settings;
    this.scheduler = context.scheduler;
    this.secrets = context.secrets;
    this.emit = (event) => {
      if (event.type === 'result') this.finished.add(formatScenarioName(event.key));
      context.emit(event);
    };
    this.signal = combineSignals(context.signal, this.#controller.signal);
  }

  /** Waits until every promise has settled. The first rejection aborts `signal`, which ends the others. */
  async waitForAll(work: Promise<unknown>[]): Promise<void> {
    await Promise.all(work.map((promise) => promise.catch((error) => this.#controller.abort(error))));
  }

  /** Replaces the aborted `signal`, after the server has been restarted. */
  resume(): void {
    this.#controller = new AbortController();
    this.signal = combineSignals(this.context.signal, this.#controller.signal);
  }

  get direct(): Endpoint {
    return this.lanes.get('direct') as Endpoint;
  }

  get throttle(): Throttle {
    return this.direct.throttle as Throttle;
  }

  /** Whether scenarios run one at a time. */
  get isSerial(): boolean {
    return this.scheduler.limits.suite === 1;
  }

  /** Both lanes use the profile of the direct lane. Revision `any` uses the newest profile. */
  resolveScenario(key: ScenarioKey): ServerScenario {
    const { server, proxy, connection, access } = this.job;
    const { profiles, origin } = this.discovery;
    const profile = profiles.findLast(({ revision }) => key.revision === 'any' || key.revision === revision);
    return {
      ...key,
      endpoint: this.lanes.get(key.lane) as Endpoint,
      applicability: {
        profile: profile as RevisionProfile,
        transport: 'url' in server ? 'http' : 'stdio',
        replicas: key.lane === 'proxy' ? (proxy?.replicas ?? 1) : 1,
        admitsOrigin: !!origin || connection.allowedOrigins.length > 0,
        requireFixtures: access.requireFixtures,
      },
    };
  }

  /** Emits a scenario's findings. Throws instead if `exchanges` show that the server or the proxy has stopped. */
  async recordResult(scenario: ServerScenario, findings: Finding[], exchanges: Exchange[] = []): Promise<void> {
    if (exchanges.some(({ response }) => response?.status === 429)) throw createRateLimitError();
    assertNoLocalError(exchanges);
    const hasErrors = exchanges.some(({ error, response }) => error || (response?.status ?? 0) >= 500);
    const hasUnserved = exchanges.some(({ response }) => !response?.body || response.status === 401);
    const crash =
      exchanges.length > 0 && (await this.crashHandler?.runStep(Number.POSITIVE_INFINITY, async () => true));
    if (crash) {
      const failure = buildCrashFinding({ id: WHOLE_SCENARIO, status: 'fail', message: '' }, crash, exchanges);
      findings = [failure, ...findings.filter((finding) => !isFailureOrWarning(finding))];
    }
    // The bridge reports the exit of a stdio process as an error.
    const isSuspect = hasErrors || ('url' in this.job.server && hasUnserved && findings.some(isFailureOrWarning));
    if (isSuspect && !this.crashHandler) await this.#assertAlive(scenario);
    this.signal.throwIfAborted();

    const overrun = exchanges.filter((exchange) => getExchangeError(exchange) instanceof BodyLimitError).slice(0, 1);
    const tooLarge = overrun.map(
      (exchange): Finding => ({
        id: WHOLE_SCENARIO,
        status: 'fail',
        message: `The scenario was aborted: ${exchange.error}.`,
        reason: { code: 'response-too-large' },
        exchanges: [exchange],
      }),
    );
    if (this.lanes.size > 1) this.traces.set(formatScenarioName(scenario), exchanges);
    const { endpoint: _endpoint, applicability: _applicability, ...key } = scenario;
    this.emit({
      type: 'result',
      key,
      findings: [...tooLarge, ...findings].map((finding) => ({ ...finding, message: truncateAtWord(finding.message) })),
    });
  }

  async #assertAlive({ lane, endpoint }: ServerScenario): Promise<void> {
    await assertServerAlive(this.direct, this);
    if (lane === 'direct') return;
    const result = await checkHandshake(endpoint, this.settings.timeout, this.signal);
    if (result.response) return;
    const message = `The proxy became unreachable during the run: ${describeHandshakeResult(result)}.`;
    throw new DiagnosedError({ message, service: 'proxy' });
  }
}
