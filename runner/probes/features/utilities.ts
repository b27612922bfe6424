import { INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { isStateless } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertResult, assertThat, getResponseDetails, NotApplicable, requireControl } from '../assertions.js';
import { getMethodCheck } from '../capabilities.js';
import { assertEmptyResult } from '../lifecycle.js';
import { listDeclaredKinds } from '../listings.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { isZodIssueList } from '../wire/invalid-messages.js';
import { listServedLists } from '../wire/raw-requests.js';
import { assertErrorCode, sendRequest } from './requests.js';

export const LOG_LEVEL_META_KEY = 'io.modelcontextprotocol/logLevel';
/** Ends with the level that probe/capabilities sets, as a server without sessions may keep it. */
const LOG_LEVELS = ['emergency', 'alert', 'critical', 'error', 'warning', 'notice', 'debug', 'info'];
const LOGGING_SPEC = 'server/utilities/logging';
const COMPLETION_SPEC = 'server/utilities/completion#error-handling';
const ARGUMENT = { name: 'name', value: '' };

const getSchemaDeviations = ({ error }: RpcResponse): Record<number, SdkDeviation | false> => ({
  [INTERNAL_ERROR]: isZodIssueList(error?.message) && SDK_DEVIATIONS.invalidParamsCode,
});

const logLevels = defineCheck({
  id: 'log-levels',
  requirement: { level: 'MUST', summary: 'Each of the eight log levels is accepted.', specPath: LOGGING_SPEC },
  prerequisites: { capabilities: ['logging'] },
  dependsOn: [getMethodCheck('logging/setLevel')],
  fix: `Accept the levels of RFC 5424 (${LOG_LEVELS.join(', ')}), and respond to logging/setLevel with the result {}.`,
  async run(context) {
    for (const level of LOG_LEVELS) {
      if (isStateless(context.revision)) {
        const response = await sendRequest(context, 'server/discover', { _meta: { [LOG_LEVEL_META_KEY]: level } });
        assertResult(`A request with the logLevel ${level}`, response);
      } else assertEmptyResult(`logging/setLevel ${level}`, await sendRequest(context, 'logging/setLevel', { level }));
    }
  },
});

const invalidLogLevel = defineCheck({
  id: 'invalid-log-level',
  requirement: { level: 'SHOULD', summary: 'An invalid log level gets error -32602.', specPath: LOGGING_SPEC },
  prerequisites: { capabilities: ['logging'] },
  dependsOn: [getMethodCheck('logging/setLevel')],
  fix: 'Respond to a log level that RFC 5424 does not define with error -32602.',
  async run(context) {
    const level = 'invalid';
    if (isStateless(context.revision)) {
      const kind = listDeclaredKinds(context.profile).find(({ key }) => !context.profile[key].error);
      const response = await sendRequest(context, kind?.method ?? 'server/discover', {
        _meta: { [LOG_LEVEL_META_KEY]: level },
      });
      return assertErrorCode('A request with an invalid logLevel', response);
    }
    const response = await sendRequest(context, 'logging/setLevel', { level });
    if (response.result) await sendRequest(context, 'logging/setLevel', { level: 'info' });
    assertErrorCode('logging/setLevel with an invalid level', response, getSchemaDeviations(response));
  },
});

const completionUnknownPrompt = defineCheck({
  id: 'completion-unknown-prompt',
  requirement: {
    level: 'SHOULD',
    summary: 'A completion for an unknown prompt gets error -32602.',
    specPath: COMPLETION_SPEC,
  },
  prerequisites: { capabilities: ['completions'] },
  dependsOn: [getMethodCheck('completion/complete')],
  fix: 'Respond with error -32602 when ref names no prompt.',
  async run(context) {
    const ref = { type: 'ref/prompt', name: createUnknownName() };
    const response = await sendRequest(context, 'completion/complete', { ref, argument: ARGUMENT });
    const isEmpty = (response.result?.completion as { values?: unknown[] } | undefined)?.values?.length === 0;
    const deviations = { result: isEmpty && SDK_DEVIATIONS.emptyCompletion };
    assertErrorCode('completion/complete for an unknown prompt', response, deviations);
  },
});

const completionMissingArgument = defineCheck({
  id: 'completion-missing-argument',
  requirement: {
    level: 'SHOULD',
    summary: 'A completion without `argument` gets error -32602.',
    specPath: COMPLETION_SPEC,
  },
  prerequisites: { capabilities: ['completions'] },
  dependsOn: [getMethodCheck('completion/complete')],
  fix: 'Validate the parameters of completion/complete, and respond with error -32602.',
  async run(context) {
    const ref = { type: 'ref/prompt', name: createUnknownName() };
    const response = await sendRequest(context, 'completion/complete', { ref });
    assertErrorCode('completion/complete without argument', response, getSchemaDeviations(response));
  },
});

const completionUndeclared = defineCheck({
  id: 'completion-undeclared',
  requirement: {
    level: 'SHOULD',
    summary:
      'Without the `completions` capability, `completion/complete` gets neither a result nor the error for an unknown prompt.',
    specPath: COMPLETION_SPEC,
  },
  prerequisites: { someCapability: ['prompts', 'resources'] },
  fix: 'Declare the completions capability, or respond with error -32601.',
  async run(context) {
    if (context.profile.capabilities.includes('completions')) {
      throw new NotApplicable('capability-declared', 'The server declares the completions capability.');
    }
    const ref = { type: 'ref/prompt', name: createUnknownName() };
    const response = await sendRequest(context, 'completion/complete', { ref, argument: ARGUMENT });
    const failure = {
      subject: 'completion/complete, without the completions capability',
      expected: `error ${METHOD_NOT_FOUND}`,
    };
    assertThat(!response.result?.completion, { ...failure, actual: 'a completion' });
    if (response.error?.code !== INVALID_PARAMS) return;
    // The code shows a handler that looked for the prompt, unless every unknown method gets it.
    const control = await sendRequest(context, createUnknownName());
    assertThat(control.error?.code !== METHOD_NOT_FOUND, { ...failure, ...getResponseDetails(response) });
  },
});

const unknownTask = defineCheck({
  id: 'unknown-task',
  requirement: {
    level: 'MUST',
    summary: 'An unknown `taskId`, or an invalid cursor of `tasks/list`, gets error -32602.',
    specPath: 'basic/utilities/tasks#error-handling',
  },
  prerequisites: { capabilities: ['tasks'], revisions: { since: '2025-11-25', until: '2025-11-25' } },
  dependsOn: [getMethodCheck('tasks/list'), getMethodCheck('tasks/cancel')],
  fix: 'Respond with error -32602 to a taskId or cursor that the server did not issue.',
  async run(context) {
    const { capabilities } = context.profile;
    for (const method of [
      'tasks/get',
      'tasks/result',
      ...(capabilities.includes('tasks.cancel') ? ['tasks/cancel'] : []),
    ]) {
      assertErrorCode(
        `${method} with an unknown taskId`,
        await sendRequest(context, method, { taskId: createUnknownName() }),
      );
    }
    if (!capabilities.includes('tasks.list')) return;
    const response = await sendRequest(context, 'tasks/list', { cursor: createUnknownName() });
    assertErrorCode('tasks/list with an invalid cursor', response);
  },
});

const taskMemberIgnored = defineCheck({
  id: 'task-member-ignored',
  requirement: {
    level: 'MUST',
    summary: 'A request type without task support is served as usual when it has a `task` member.',
    specPath: 'basic/utilities/tasks#task-support-and-handling',
  },
  prerequisites: { revisions: { since: '2025-11-25', until: '2025-11-25' } },
  fix: 'Ignore params.task, except in the requests that the tasks capability names.',
  async run(context) {
    const method = listServedLists(context)[0]?.method ?? 'ping';
    const response = await sendRequest(context, method, { task: { ttl: 60_000 } });
    if (!response.result) requireControl(method, await sendRequest(context, method));
    const { result, error, status } = response;
    const isSdkError =
      status === 200 && error?.code === INTERNAL_ERROR && !context.profile.capabilities.includes('tasks.requests');
    assertThat(result && !('task' in result), {
      subject: `${method} with a task member`,
      expected: 'its usual result',
      ...getResponseDetails(response),
      ...(result && { actual: 'a task' }),
      deviation: isSdkError ? SDK_DEVIATIONS.taskMemberRejected : undefined,
    });
  },
});

export const utilityChecks: CheckDefinition[] = [
  logLevels,
  invalidLogLevel,
  completionUnknownPrompt,
  completionMissingArgument,
  completionUndeclared,
  unknownTask,
  taskMemberIgnored,
];
