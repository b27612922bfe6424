import { EventEmitter, on } from 'node:events';
import type { ServerRun, ServerScenario } from '../../engine/server-run.js';
import { readLines } from '../../io/lines.js';
import { ProcessLog } from '../../io/process-log.js';
import { RecordingHttpClient } from '../../mcp/http-client.js';
import { parseMessages } from '../../mcp/json-rpc.js';
import { startRelay } from '../../mcp/relay.js';
import { getReuseHeaders } from '../../mcp/stdio-session.js';
import { startProgressTimer } from '../../mcp/timeout.js';
import { DiagnosedError, TestbedError } from '../../model/errors.js';
import type { RawCheck } from '../results.js';
import type { Suite } from '../suite.js';
import { estimateSeconds } from './batches.js';
import { HANDSHAKE_CHECK } from './handshake-failures.js';
import { ListChangeWaits } from './list-change-waits.js';
import { type BlockedRequest, buildBlockedResponse, createRequestFilter } from './request-filter.js';
import { launchServerBatch } from './worker-pool.js';

/** Node's exit code for a fatal error, such as an exhausted heap, where it cannot raise SIGABRT. */
const ABORT_EXIT_CODE = 134;

/** What the relay records during one scenario. */
interface Recording {
  client: RecordingHttpClient;
  blockedRequests: BlockedRequest[];
  startTime: number;
}

/** The end of a scenario: the suite's checks, or the reason why there are none. */
export type ScenarioOutcome = Recording & { durationMs: number } & (
    | { kind: 'completed'; raws: RawCheck[] }
    | { kind: 'timeout' }
    | { kind: 'suite-error'; log: string }
  );

export interface BatchListener {
  /** The suite has loaded, and starts its first scenario. */
  onLoaded(): void;
  onFinished(task: ServerScenario, outcome: ScenarioOutcome): Promise<void>;
  /** This process will not run `tasks`. */
  onReschedule(tasks: ServerScenario[]): void;
}

type ProcessEvent =
  | { type: 'scenario'; name: string; recording: Recording }
  | { type: 'exit'; description: string }
  | { type: 'timeout'; task: ServerScenario | undefined };

/** Runs a batch in one suite process behind its own relay. Every scenario is either finished or rescheduled. */
export async function runBatch(
  run: ServerRun,
  suite: Suite,
  batch: ServerScenario[],
  listener: BatchListener,
): Promise<void> {
  const [firstTask] = batch;
  if (!firstTask) return;
  run.signal.throwIfAborted();
  const {
    endpoint,
    applicability: { profile },
  } = firstTask;
  const { timeout, timeouts } = run.job.settings;
  const clients: RecordingHttpClient[] = [];
  const startRecording = (): Recording => {
    const client = new RecordingHttpClient(endpoint, run.signal);
    clients.push(client);
    return { client, blockedRequests: [], startTime: performance.now() };
  };
  let recording = startRecording();
  let scenarioName = '';
  const filterRequest = createRequestFilter(profile, run.job.access);
  const listChangeWaits = new ListChangeWaits();
  const relay = await startRelay({
    normalizesEvents: true,
    onEventStream: (body, closeStream) => listChangeWaits.addStream(body, closeStream),
    getClient: () => recording.client,
    getExtraHeaders: () => (scenarioName === HANDSHAKE_CHECK ? {} : getReuseHeaders(endpoint)),
    origin: run.discovery.origin ?? run.job.connection.allowedOrigins[0],
    interceptRequest(body) {
      for (const message of body.length > 0 ? parseMessages(body.toString()) : []) {
        const blockedRequest = filterRequest(message);
        if (!blockedRequest) continue;
        recording.blockedRequests.push(blockedRequest);
        listChangeWaits.handleBlockedRequest(blockedRequest);
        return buildBlockedResponse(message);
      }
      return undefined;
    },
  });
  const timers: NodeJS.Timeout[] = [];
  let stopProgressTimer = (): void => {};
  const scenarios = batch.map(({ scenario }) => scenario);
  let disposeProcess = async (): Promise<void> => {};
  try {
    const suiteProcess = launchServerBatch(suite, { side: 'server', revision: profile.revision, scenarios }, relay.url);
    disposeProcess = suiteProcess.dispose;
    const log = new ProcessLog(run.secrets).follow(suiteProcess.stderr);
    const emitter = new EventEmitter();
    const emitEvent = (event: ProcessEvent): boolean => emitter.emit('event', event);
    const events = on(emitter, 'event', { signal: run.signal }) as AsyncIterable<[ProcessEvent]>;
    readLines(suiteProcess.stdout, (line) => {
      const name = /^Running client scenario '([^']+)'/.exec(line)?.[1];
      if (!name) return;
      // The recording changes synchronously, before the scenario's first request is forwarded.
      recording = startRecording();
      scenarioName = name;
      emitEvent({ type: 'scenario', name, recording });
    });
    void suiteProcess.ended.then((description) => emitEvent({ type: 'exit', description }));
    timers.push(
      setTimeout(emitEvent, Math.max(timeout * 1000, timeouts.suiteStartMs), { type: 'timeout', task: undefined }),
    );

    let pendingTasks = batch;
    let current: { task: ServerScenario; recording: Recording } | undefined;
    const reschedulePending = (): void => {
      listener.onReschedule(pendingTasks);
      pendingTasks = [];
    };
    for await (const [event] of events) {
      if (event.type === 'timeout' && event.task !== current?.task) continue;
      for (const timer of timers.splice(0)) clearTimeout(timer);
      stopProgressTimer();
      if (event.type !== 'scenario' || pendingTasks.length === 0) await suiteProcess.stop();
      if (!current && event.type !== 'scenario') {
        throw new TestbedError(
          `The suite ${event.type === 'exit' ? event.description : 'hung'} before its first scenario: ${log.getTail()}`,
        );
      }
      if (!current) listener.onLoaded();
      const finished = current;
      const task = pendingTasks.find(({ scenario }) => event.type === 'scenario' && scenario === event.name);
      current = task && event.type === 'scenario' ? { task, recording: event.recording } : undefined;
      pendingTasks = pendingTasks.filter((pendingTask) => pendingTask !== task);
      if (current) {
        stopProgressTimer = startProgressTimer(current.recording.client, timeout, () =>
          emitEvent({ type: 'timeout', task }),
        );
        if (!run.isSerial && run.throttle.concurrencyLimit === Number.POSITIVE_INFINITY)
          timers.push(
            setTimeout(
              reschedulePending,
              estimateSeconds(current.task) * 1000 + run.throttle.extendTimeout(timeouts.suiteStallMs),
            ),
          );
      }
      if (finished) {
        const durationMs = performance.now() - finished.recording.startTime;
        // The suite abandons its sessions, and a server may allow only a few.
        void finished.recording.client.close();
        const raws = await suiteProcess.readChecks(finished.task.scenario).catch(() => undefined);
        const { signalCode, exitCode } = suiteProcess.child;
        if (!raws && event.type === 'exit' && (signalCode || exitCode === ABORT_EXIT_CODE)) {
          throw new DiagnosedError({
            message: `The suite ${event.description} during ${finished.task.scenario}. This is not a failure of the server.`,
            fix: 'The usual cause is lack of memory. Lower --concurrency, or raise --max-old-space-size in NODE_OPTIONS.',
            log: log.getTail(),
          });
        }
        const failure =
          event.type === 'timeout'
            ? ({ kind: 'timeout' } as const)
            : ({ kind: 'suite-error', log: log.getTail() } as const);
        await listener.onFinished(finished.task, {
          ...finished.recording,
          durationMs,
          ...(raws ? { kind: 'completed', raws } : failure),
        });
      }
      if (!current) break;
    }
    reschedulePending();
  } finally {
    for (const timer of timers) clearTimeout(timer);
    stopProgressTimer();
    // A worker becomes idle only after its connections have closed.
    await Promise.all([relay.close(), disposeProcess()]);
    await Promise.all(clients.map((client) => client.close()));
  }
}
