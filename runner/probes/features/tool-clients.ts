import { memoize } from 'es-toolkit';
import type { Json, Message } from '../../mcp/json-rpc.js';
import { McpClient, type RpcResponse } from '../../mcp/session.js';
import { isStateless } from '../../model/revision.js';
import { assertThat, getResponseDetails, NotApplicable, quoteValue } from '../assertions.js';
import { openBackgroundStream } from '../background-stream.js';
import { MODES_SINCE } from '../client-capabilities.js';
import type { CheckContext } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { toJson } from '../traffic/connection.js';
import { callAllowedTools, callTool, listSuccessfulCalls, selectLogLevel } from './allowed-calls.js';

const isLogMessage = ({ method }: Message): boolean => method === 'notifications/message';

function assertAnswered(subject: string, response: RpcResponse): void {
  const isAnswered = response.status < 500 && (response.result || response.error || response.status === 403);
  assertThat(isAnswered, { subject, expected: 'a result or an error', ...getResponseDetails(response) });
}

/** Opens another client, with a GET stream if the transport has one. */
async function openCallingClient(context: CheckContext, capabilities: Json): Promise<McpClient> {
  const client = await McpClient.open(context.http, context.revision, capabilities);
  if (!client.wireFormat.hasSessions) return client;
  await selectLogLevel(context, client, 'emergency');
  if (context.transport === 'http') await openBackgroundStream(client, client.buildStreamRequest());
  return client;
}

export const toolMinimalClient: CheckDefinition = defineCheck({
  id: 'tool-minimal-client',
  requirement: {
    level: 'MUST',
    summary:
      'A call from a client without capabilities, a progress token or debug logging gets a response, and no 5xx.',
    specPath: 'server/tools#calling-tools',
  },
  fix: 'Use progress, logging, sampling and elicitation only when the client has asked for them or declared them.',
  async run(context) {
    const { interactiveCalls } = await callAllowedTools(context);
    // From 2026-07-28, tool-missing-capability makes this call.
    const others = isStateless(context.revision) ? [] : interactiveCalls;
    const successful = await listSuccessfulCalls(context).catch((error) => {
      if (others.length === 0) throw error;
      return [];
    });
    const client = await openCallingClient(context, {});
    for (const call of [...successful, ...others]) assertAnswered(call.subject, await callTool(client, call));
    // From 2026-07-28, those calls had no logLevel, so the filter by level is still untested.
    if (client.wireFormat.hasSessions) return;
    const _meta = await selectLogLevel(context, client, 'emergency');
    for (const call of successful.filter(({ response }) => response.messages?.some(isLogMessage))) {
      assertAnswered(`${call.subject} with the logLevel emergency`, await callTool(client, call, { _meta }));
    }
  },
});

/** Returns client capabilities that have the feature of `request`, but not the mode that it uses. */
function getOtherModeCapabilities({ method, params }: Json): Json[] {
  const { mode, tools } = toJson(params);
  if (method === 'elicitation/create') return [{ sampling: {}, elicitation: mode === 'url' ? {} : { url: {} } }];
  return method === 'sampling/createMessage' && tools ? [{ sampling: {}, elicitation: {} }] : [];
}

/** Runs after the calls without capabilities, which show a server that keeps those of the first call. */
export const toolPartialClient: CheckDefinition = defineCheck({
  id: 'tool-partial-client',
  requirement: {
    level: 'MUST',
    summary:
      'A call from a client that lacks only the mode of elicitation or sampling that the tool uses gets a response, and no 5xx.',
    specPath: 'client/elicitation#capabilities',
  },
  prerequisites: { revisions: { since: MODES_SINCE } },
  dependsOn: [toolMinimalClient],
  fix: 'Read elicitation.form, elicitation.url or sampling.tools in the capabilities of the client before using that mode.',
  async run(context) {
    const { calls, interactiveCalls } = await callAllowedTools(context);
    const getPartialClient = memoize((capabilities: Json) => openCallingClient(context, capabilities), {
      getCacheKey: JSON.stringify,
    });
    let callCount = 0;
    for (const call of [...calls, ...interactiveCalls]) {
      const [capabilities] = call.serverRequests.flatMap(getOtherModeCapabilities);
      if (!capabilities) continue;
      callCount++;
      const subject = `${call.subject}, from a client with the capabilities ${quoteValue(capabilities)}`;
      assertAnswered(subject, await callTool(await getPartialClient(capabilities), call));
    }
    if (callCount === 0)
      throw new NotApplicable('no-input-requests', 'No allowed tool elicits, or samples with tools.');
  },
});
