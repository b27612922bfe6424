import { RecordingHttpClient } from '../mcp/http-client.js';
import { McpClient } from '../mcp/session.js';
import type { Exchange } from '../model/check.js';
import { listFixtures } from '../model/fixture-features.js';
import { isStateless } from '../model/revision.js';
import { AssertionFailure, type FailureDetails, NotApplicable, Skip } from './assertions.js';
import { type CheckContext, openClient } from './context.js';
import { type ByRevision, type CheckDefinition, defineCheck, type Probe } from './probe.js';
import {
  CONTROL_REQUEST_COUNT,
  type StreamEnd,
  StreamMonitor,
  sendControlRequest,
  waitOrDetectBuffering,
} from './stream-monitor.js';

/** An idle period longer than the default timeouts of nginx and of most load balancers. */
const THOROUGH_IDLE_SECONDS = 65;
/** A passive wait that does not pass is repeated, which would cost more than it saves for a longer period. */
const MAX_PASSIVE_SECONDS = 2;
const IDLE_FIX = 'Raise the idle timeout that closes the stream, or send an SSE comment at a shorter interval.';
const BUFFERING_FIX =
  'Flush each event as it is written, and exclude text/event-stream from compression and buffering.';
const AFTER_CONTROL_REQUESTS = `after ${CONTROL_REQUEST_COUNT} later requests completed`;
const specPath: ByRevision<string> = {
  '2025-03-26': 'basic/transports#listening-for-messages-from-the-server',
  '2026-07-28': 'basic/transports/streamable-http#receiving-messages',
};

type Measurement = (client: McpClient, context: CheckContext) => Promise<string>;
type WaitContext = Pick<CheckContext, 'job' | 'lane'>;

/** Behavior that is permitted to a server. It becomes `failure` if it occurs only through the proxy. */
class PermittedBehavior extends Skip {
  constructor(
    override readonly status: Skip['status'],
    code: string,
    readonly failure: FailureDetails,
  ) {
    super(code, `${failure.subject} gave ${failure.actual}, which the specification permits.`);
  }
}

const getStreamName = ({ revision }: McpClient): string =>
  isStateless(revision) ? 'The subscriptions/listen stream' : 'The GET stream';

function buildStreamEndError(subject: string, { kind, detail, seconds }: StreamEnd, exchanges: Exchange[]): Error {
  const failure = { subject, expected: 'an open stream', exchanges };
  if (kind === 'rejected') {
    return new PermittedBehavior('not-applicable', 'stream-rejected', { ...failure, actual: detail });
  }
  const ended = { ...failure, actual: `a ${kind} stream`, detail: `It ended after ${seconds} s: ${detail}.` };
  if (kind === 'closed') return new PermittedBehavior('not-applicable', 'stream-closed', ended);
  return new AssertionFailure({ ...ended, fix: IDLE_FIX });
}

/** Runs `runMeasurement`. On the proxy lane, permitted behavior is a failure if the direct lane does not show it. */
async function measureWithControl(context: CheckContext, runMeasurement: Measurement): Promise<string> {
  try {
    return await runMeasurement(await openClient(context), context);
  } catch (error) {
    if (!(error instanceof PermittedBehavior) || context.lane === 'direct') throw error;
    const control = new RecordingHttpClient(context.direct, context.http.signal);
    try {
      await runMeasurement(await McpClient.open(control, context.revision), context);
    } catch {
      throw error;
    } finally {
      await control.close();
    }
    const detail = `${error.failure.detail ?? ''} This does not happen without the proxy.`.trim();
    throw new AssertionFailure({ ...error.failure, detail });
  }
}

/** Returns the idle period: `--idle` or, on the proxy lane, a period longer than the proxy's configured timeout. */
export function getIdleSeconds({ job: { settings, proxy }, lane }: WaitContext): number {
  const proxyTimeout = lane === 'proxy' ? proxy?.idleTimeoutSeconds : undefined;
  return Math.max(settings.idle, proxyTimeout === undefined ? 0 : Math.ceil(proxyTimeout * 1.1) + 1);
}

/** A measurement on the proxy lane may be followed by its control. */
function getWaitMs(context: WaitContext): number {
  const { idleExtensionMs, controlRequestIntervalMs } = context.job.settings.timeouts;
  return 2 * (getIdleSeconds(context) * 1000 + idleExtensionMs + CONTROL_REQUEST_COUNT * controlRequestIntervalMs);
}

/** The response headers are all that a server without events can show. */
async function measureHeaders(client: McpClient, { timeouts }: CheckContext, encoding: string): Promise<string> {
  const subject = `${getStreamName(client)}, with Accept-Encoding: ${encoding}`;
  const { opened, ended, exchanges } = new StreamMonitor(client, client.buildStreamRequest(), encoding);
  const result = await waitOrDetectBuffering(client, Promise.race([opened, ended]), timeouts.controlRequestIntervalMs);
  if (!result) return `${subject}: the response headers arrived while the stream was open.`;
  if (result !== 'buffered') throw buildStreamEndError(subject, result, exchanges);
  const failure = { subject, expected: 'response headers', actual: `no headers ${AFTER_CONTROL_REQUESTS}`, exchanges };
  throw new PermittedBehavior('skip', 'no-stream-headers', failure);
}

/** An event must arrive while its stream is still open, which a buffer cannot imitate. */
async function measureEvent(client: McpClient, { timeouts }: CheckContext, encoding: string): Promise<string> {
  const stateless = isStateless(client.revision);
  const subject = `${stateless ? getStreamName(client) : 'The stream of test_sampling'}, with Accept-Encoding: ${encoding}`;
  const expected = stateless ? 'the acknowledgment' : 'the sampling request';
  // A server may send its sampling request on the GET stream.
  const standalone = new StreamMonitor(client, client.buildStreamRequest(), encoding);
  if (!stateless) await Promise.race([standalone.opened, standalone.ended, sendControlRequest(client)]);
  const call = { name: 'test_sampling', arguments: { prompt: 'Say hello.' } };
  const stream = stateless ? standalone : new StreamMonitor(client, client.buildRequest('tools/call', call), encoding);
  const { exchanges } = stream;

  const eventOrEnd = Promise.race([stream.firstEvent, standalone.firstEvent, stream.ended]);
  const result = await waitOrDetectBuffering(client, eventOrEnd, timeouts.controlRequestIntervalMs);
  if (result === 'buffered') {
    const actual = `no event ${AFTER_CONTROL_REQUESTS}`;
    throw new AssertionFailure({ subject, expected, actual, detail: 'Events are buffered.', exchanges });
  }
  if (result) throw buildStreamEndError(subject, result, exchanges);
  // An event that arrives with the end of its stream may have been buffered until then.
  const end = await Promise.race([stream.ended, sendControlRequest(client)]);
  if (end?.kind === 'closed') throw buildStreamEndError(subject, end, exchanges);
  return `${subject}: ${expected} arrived while the stream was open.`;
}

async function measureIdle(client: McpClient, context: CheckContext): Promise<string> {
  const { idleExtensionMs, controlRequestIntervalMs } = context.timeouts;
  const seconds = getIdleSeconds(context);
  const name = getStreamName(client);
  const stream = new StreamMonitor(client, client.buildStreamRequest(), 'identity');
  await waitOrDetectBuffering(client, Promise.race([stream.opened, stream.ended]), controlRequestIntervalMs);
  if (seconds <= MAX_PASSIVE_SECONDS) context.startPassiveWait();
  const result = await stream.waitUntilIdle(seconds * 1000, idleExtensionMs, client.httpClient.signal);
  if (result === 'busy') throw new Skip('never-idle', `${name} was never idle for ${seconds} s.`);
  if (result !== 'idle') throw buildStreamEndError(`${name}, idle for up to ${seconds} s`, result, stream.exchanges);
  const note = ` No longer period was tried: --idle ${THOROUGH_IDLE_SECONDS} exceeds the common 60 s timeout.`;
  return `${name} stayed open for ${seconds} s without a message.${seconds < THOROUGH_IDLE_SECONDS ? note : ''}`;
}

/** Defines a check without compression, and the same check with the suffix `-gzip`. */
function defineForEncodings(
  id: string,
  summary: string,
  run: (context: CheckContext, encoding: string) => Promise<string>,
): CheckDefinition[] {
  return ['identity', 'gzip'].map((encoding) =>
    defineCheck({
      id: encoding === 'gzip' ? `${id}-gzip` : id,
      requirement: { level: 'MUST', summary: `With \`Accept-Encoding: ${encoding}\`, ${summary}`, specPath },
      fix: BUFFERING_FIX,
      traits: { stream: encoding === 'gzip' ? 'compressed-delivery' : 'delivery' },
      getWaitMs,
      run: (context) => run(context, encoding),
    }),
  );
}

const streamOpens = defineForEncodings(
  'stream-opens',
  'the response headers of the long-lived stream arrive while it is open.',
  (context, encoding) => measureWithControl(context, (client) => measureHeaders(client, context, encoding)),
);

const eventsArrive = defineForEncodings(
  'events-arrive',
  'an event arrives while its stream is open.',
  async (context, encoding) => {
    if (!isStateless(context.revision) && !listFixtures(context.profile).includes('test_sampling')) {
      const message = 'At this revision only a tool call causes an event, and the server has no test_sampling fixture.';
      throw new NotApplicable('no-event-source', message);
    }
    return measureWithControl(context, (client) => measureEvent(client, context, encoding));
  },
);

const quietStream = defineCheck({
  id: 'quiet-stream',
  requirement: {
    level: 'MUST',
    summary:
      'An idle stream stays open for `--idle` seconds, and longer than an idle timeout under 60 s in a given proxy configuration.',
    specPath,
  },
  fix: IDLE_FIX,
  traits: { stream: 'idle' },
  endsPassively: true,
  getWaitMs,
  run: (context) => measureWithControl(context, measureIdle),
});

export const streaming: Probe = {
  name: 'probe/streaming',
  summary: 'Long-lived streams open, deliver events without buffering, and stay open.',
  prerequisites: { transport: 'http' },
  concurrent: true,
  checks: [...streamOpens, ...eventsArrive, quietStream],
};
