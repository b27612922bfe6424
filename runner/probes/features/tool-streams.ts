import { randomUUID } from 'node:crypto';
import { isEqual, maxBy } from 'es-toolkit';
import { findHeader } from '../../mcp/headers.js';
import type { Json, Message } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { assertThat, NotApplicable, quoteValue } from '../assertions.js';
import { type CheckContext, defineSetup } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import {
  accelBuffering,
  assertNoEarlyClose,
  assertPrimingEvent,
  assertResumption,
  assertStreamEnds,
  assertUnbuffered,
  earlyClose,
  type PostStream,
  primingEvent,
  readPostStream,
  resumption,
  streamEnds,
} from '../wire/http-streams.js';
import { buildToolRequest, callAllowedTools, callTool, listSuccessfulCalls, type ToolCall } from './allowed-calls.js';
import { getCallSession } from './call-session.js';

function isEventStream({ exchange }: RpcResponse): boolean {
  return /^text\/event-stream/i.test(findHeader(exchange.response?.headers, 'content-type') ?? '');
}

/** Prefers a call with notifications, as a server may respond with JSON unless it has something to stream. */
async function findStreamingCall(context: CheckContext): Promise<ToolCall> {
  const calls = (await listSuccessfulCalls(context)).filter(({ response }) => isEventStream(response));
  const call = maxBy(calls, ({ response }) => response.messages?.length ?? 0);
  if (!call) throw new NotApplicable('no-post-stream', 'No allowed tool responds with an event stream.');
  return call;
}

const readToolStream = defineSetup(async (context): Promise<PostStream> => {
  const call = await findStreamingCall(context);
  const { client } = await getCallSession(context);
  const buildParams = (): Json => ({ _meta: { progressToken: randomUUID() } });
  return readPostStream(client, buildToolRequest(client, call, buildParams()), () =>
    callTool(client, call, buildParams()),
  );
});

/** Applies the assertion of `check` to the stream of an allowed tool. */
function defineToolVariant(
  check: CheckDefinition,
  assertStream: (context: CheckContext, stream: PostStream) => Promise<void>,
): CheckDefinition {
  const { id, requirement, prerequisites } = check;
  return defineCheck({
    ...check,
    id: `tool-${id}`,
    requirement: { ...requirement, summary: `As \`probe/http:${id}\`, for the event stream of a tool call.` },
    prerequisites: { ...prerequisites, transport: 'http', lane: 'direct' },
    dependsOn: [check],
    run: async (context) => assertStream(context, await readToolStream(context)),
  });
}

/** `probe/http` reports the advisory result of a server that has no event ids at all. */
async function assertToolPrimingEvent(context: CheckContext, stream: PostStream): Promise<void> {
  const { client, response } = stream;
  if (!response.lastEventId && isEventStream(await client.sendRequest(client.wireFormat.controlMethod))) {
    throw new NotApplicable('control-stream', 'Other requests get event streams too, which probe/http checks.');
  }
  await assertPrimingEvent(context, stream);
}

const noBroadcast = defineCheck({
  id: 'no-broadcast',
  requirement: {
    level: 'MUST',
    summary: 'A notification that a call causes is not sent on several streams of the session.',
    specPath: 'basic/transports#multiple-connections',
  },
  prerequisites: { transport: 'http', session: true },
  fix: 'Write each message to one stream: that of its request, or else one GET stream of the session.',
  async run(context) {
    const calls = (await callAllowedTools(context)).calls.filter(
      ({ streamMessages }) => streamMessages.flat().length > 0,
    );
    if (calls.length === 0) throw new NotApplicable('not-observed', 'No call caused a message on a GET stream.');
    for (const { subject, response, streamMessages } of calls) {
      // The traffic checks report a repeated request, response or progress notification.
      const listCopies = (streams: Message[][]): Message[] =>
        (streams[0] ?? []).filter(
          (message) =>
            message.id === undefined &&
            message.method !== 'notifications/progress' &&
            streams.length > 1 &&
            streams.every((messages) => messages.some((other) => isEqual(other, message))),
        );
      const [copy] = [...listCopies(streamMessages), ...listCopies([response.messages ?? [], streamMessages.flat()])];
      assertThat(!copy, {
        subject: `${quoteValue(copy?.method)} during ${subject}`,
        expected: 'each notification on one stream',
        actual: 'a copy on another',
        exchanges: [response.exchange],
      });
    }
  },
});

export const toolStreamChecks: CheckDefinition[] = [
  noBroadcast,
  defineToolVariant(streamEnds, assertStreamEnds),
  defineToolVariant(earlyClose, assertNoEarlyClose),
  defineToolVariant(primingEvent, assertToolPrimingEvent),
  defineToolVariant(accelBuffering, async (context, { response, evidence }) =>
    assertUnbuffered(context, response.headers, evidence),
  ),
  defineToolVariant(resumption, assertResumption),
];
