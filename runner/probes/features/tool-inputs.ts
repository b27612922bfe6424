import { randomUUID } from 'node:crypto';
import { mapValues } from 'es-toolkit';
import { isJson, type Json, MISSING_CLIENT_CAPABILITY } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { McpClient } from '../../mcp/session.js';
import { STATELESS_SINCE } from '../../model/revision.js';
import { assertThat, getResponseDetails, NotApplicable, Skip } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { verifyVariants } from '../wire/raw-requests.js';
import { callAllowedTools, callTool, isServerFault, type ToolCall } from './allowed-calls.js';
import { getCallSession } from './call-session.js';

const MRTR_SPEC = 'basic/patterns/mrtr#error-handling';
const STATELESS = { revisions: { since: STATELESS_SINCE } };

type InputCall = ToolCall & { inputRequests: Json; state: Json };

/** Lists the calls that returned `input_required` with input requests. */
async function listInputCalls(context: CheckContext): Promise<InputCall[]> {
  const calls = (await callAllowedTools(context)).interactiveCalls.flatMap((call) => {
    const { inputRequests, requestState } = call.response.result ?? {};
    const hasRequests = isJson(inputRequests) && Object.keys(inputRequests).length > 0;
    return hasRequests ? [{ ...call, inputRequests, state: { requestState } }] : [];
  });
  if (calls.length === 0) throw new NotApplicable('no-input-requests', 'No allowed tool requests input.');
  return calls;
}

async function listElicitingCalls(context: CheckContext): Promise<InputCall[]> {
  const calls = (await listInputCalls(context)).filter(({ inputRequests }) =>
    Object.values(inputRequests).every((request) => isJson(request) && request.method === 'elicitation/create'),
  );
  if (calls.length === 0) throw new NotApplicable('no-elicitation', 'No allowed tool requests only elicitations.');
  return calls;
}

const isCompleted = ({ result }: RpcResponse): boolean => result?.resultType === 'complete' && result.isError !== true;

const toolMissingCapability = defineCheck({
  id: 'tool-missing-capability',
  requirement: {
    level: 'MUST',
    summary: 'A tool that requests input gives a client without capabilities a result or error -32021.',
    specPath: 'basic#meta',
  },
  prerequisites: STATELESS,
  fix: "Read the client's capabilities first. If the tool cannot do without one, respond with error -32021 and data.requiredCapabilities.",
  async run(context) {
    const calls = await listInputCalls(context);
    const client = await McpClient.open(context.http, context.revision, {});
    for (const call of calls) {
      const response = await callTool(client, call);
      assertThat(response.result || response.error?.code === MISSING_CLIENT_CAPABILITY, {
        subject: `${call.subject}, from a client without capabilities`,
        expected: `a result or error ${MISSING_CLIENT_CAPABILITY}`,
        ...getResponseDetails(response),
      });
    }
  },
});

const toolInputDeclined = defineCheck({
  id: 'tool-input-declined',
  requirement: {
    level: 'MUST',
    summary: 'A retry that declines or cancels an elicitation gets no 5xx. Error -32603 is a warning.',
    specPath: 'client/elicitation#error-handling',
  },
  prerequisites: STATELESS,
  fix: 'Read the action of the elicitation before its content: after decline or cancel, there is none.',
  async run(context) {
    const calls = await listElicitingCalls(context);
    const { client } = await getCallSession(context);
    for (const call of calls) {
      for (const action of ['decline', 'cancel']) {
        // A requestState may be valid only once.
        const state = action === 'decline' ? call.state : await requestNewState(client, call);
        const inputResponses = mapValues(call.inputRequests, () => ({ action }));
        const response = await callTool(client, call, { ...state, inputResponses });
        assertThat(!isServerFault(response), {
          subject: `${call.subject}, retried with the action ${action}`,
          expected: 'no server error',
          ...getResponseDetails(response),
          level: response.error && response.status < 500 ? 'SHOULD' : 'MUST',
        });
      }
    }
  },
});

async function requestNewState(client: McpClient, call: ToolCall): Promise<Json> {
  const { result } = await callTool(client, call);
  if (result?.resultType !== 'input_required') throw new Skip('control-failed', `${call.subject} requested no input.`);
  return { requestState: result.requestState };
}

const toolInputResponses = defineCheck({
  id: 'tool-input-responses',
  requirement: {
    level: 'SHOULD',
    summary:
      'A retry with only an unknown input response gets a result. Malformed responses get no successful one. Neither they nor a changed `requestState` cause a 5xx.',
    specPath: MRTR_SPEC,
  },
  prerequisites: STATELESS,
  fix: 'Validate inputResponses and requestState. Ignore an unknown response, and request a missing one again with input_required.',
  async run(context) {
    const calls = await listInputCalls(context);
    const { client } = await getCallSession(context);
    for (const call of calls) {
      const state = await requestNewState(client, call);
      const inputResponses = { [randomUUID()]: { action: 'decline' } };
      const response = await callTool(client, call, { ...state, inputResponses });
      assertThat(response.result, {
        subject: `${call.subject}, retried without the requested responses`,
        expected: 'a result, such as input_required',
        ...getResponseDetails(response),
        level: response.status >= 500 ? 'MUST' : undefined,
      });
      const defects = {
        'malformed inputResponses': { ...state, inputResponses: mapValues(call.inputRequests, () => null) },
        'a changed requestState': { requestState: 'changed', inputResponses: {} },
      };
      for (const [defect, params] of Object.entries(defects)) {
        const rejection = await callTool(client, call, params);
        assertThat(rejection.status < 500 && (rejection.result || rejection.error), {
          subject: `${call.subject}, retried with ${defect}`,
          expected: 'a result or an error',
          ...getResponseDetails(rejection),
          level: 'MUST',
        });
        assertThat(!isCompleted(rejection) || defect !== 'malformed inputResponses', {
          subject: `${call.subject}, retried with ${defect}`,
          expected: 'an error or input_required',
          actual: 'a successful result',
          exchanges: [rejection.exchange],
        });
      }
    }
  },
});

const toolRequestState = defineCheck({
  id: 'tool-request-state',
  requirement: {
    level: 'MUST',
    summary:
      'A `requestState` that the server did not issue does not reach a successful result. Accepting it without a visible effect is advisory.',
    specPath: 'basic/patterns/mrtr#server-requirements-basic-workflow',
  },
  prerequisites: STATELESS,
  dependsOn: [toolInputDeclined],
  fix: 'Protect requestState with an HMAC or AEAD, and reject a state that fails verification with error -32602.',
  async run(context) {
    const calls = (await listElicitingCalls(context)).filter(({ state }) => state.requestState !== undefined);
    if (calls.length === 0) throw new NotApplicable('no-request-state', 'No allowed tool returns a requestState.');
    const { client } = await getCallSession(context);
    await verifyVariants(calls, async (call) => {
      const requestState = createUnknownName();
      const inputResponses = mapValues(call.inputRequests, () => ({ action: 'decline' }));
      const response = await callTool(client, call, { requestState, inputResponses });
      // Only state that can cause more than a failure needs protection, and its effect may not be visible.
      const isUsed = JSON.stringify(response.result ?? {}).includes(requestState);
      assertThat(!isCompleted(response), {
        subject: `${call.subject}, retried with a requestState that the server did not issue`,
        expected: 'a rejection',
        actual: isUsed ? 'a successful result that has that state' : 'a successful result',
        exchanges: [response.exchange],
        level: isUsed ? 'MUST' : 'ADVISORY',
      });
    });
  },
});

export const toolInputChecks: CheckDefinition[] = [
  toolMissingCapability,
  toolInputDeclined,
  toolInputResponses,
  toolRequestState,
];
