import { isValid } from 'date-fns/isValid';
import { parseISO } from 'date-fns/parseISO';
import { get } from 'es-toolkit/compat';
import { INVALID_PARAMS, isJson, type Json, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { assertResult, assertThat, getResponseDetails, NotApplicable, quoteValue, Skip } from '../assertions.js';
import { type CheckContext, openClient } from '../context.js';
import { type CheckDefinition, defineCheck, type Level } from '../probe.js';
import { estimateIdBits } from '../sessions.js';
import { callTool, getTaskSupport, getToolInputs, isServerFault, needsClientInput } from './allowed-calls.js';
import { getCallSession } from './call-session.js';
import { assertErrorCode } from './requests.js';
import {
  createSecondTask,
  listTaskInputs,
  mayHaveExpired,
  requestTasks,
  runTasks,
  sendTaskRequest,
  TASK_PARAMS,
  type TaskRun,
  toCreatedTask,
} from './task-runs.js';

const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const TERMINAL_STATUSES: unknown[] = ['completed', 'failed', 'cancelled'];
/** Two ids show less of their entropy than the four that probe/sessions compares. */
const MIN_ID_BITS = 40;

const getRelatedTaskId = (holder: Json | undefined): unknown => get(holder, ['_meta', RELATED_TASK, 'taskId']);

function defineTaskCheck(
  id: string,
  [level, summary, anchor]: [level: Level, summary: string, anchor: string],
  { capability, ...definition }: Pick<CheckDefinition, 'fix' | 'dependsOn' | 'run'> & { capability?: string },
): CheckDefinition {
  return defineCheck({
    id,
    requirement: { level, summary, specPath: `basic/utilities/tasks#${anchor}` },
    prerequisites: {
      revisions: { since: '2025-11-25', until: '2025-11-25' },
      capabilities: ['tasks.requests.tools.call', ...(capability ? [capability] : [])],
    },
    ...definition,
  });
}

/** Lists the tasks whose result was retrieved before they could expire. */
async function listRetainedTasks(context: CheckContext): Promise<TaskRun[]> {
  const runs = (await runTasks(context)).filter((run) => run.lastPoll.result || !mayHaveExpired(context, run));
  if (runs.length === 0) throw new Skip('task-expired', 'Each task has a short ttl, and has expired.');
  return runs;
}

const taskCreated = defineTaskCheck(
  'task-created',
  ['MUST', 'A call with `task` returns a task that is `working`, with ISO 8601 timestamps.', 'result-retrieval'],
  {
    fix: 'Respond with { task } at once, with a new string taskId, the status "working", createdAt, lastUpdatedAt and ttl.',
    async run(context) {
      for (const { input, creation } of await requestTasks(context)) {
        const failure = { subject: `${input.subject} as a task`, ...getResponseDetails(creation) };
        const task = toCreatedTask(input, creation)?.task;
        const isRejected =
          input.isGenerated && !isServerFault(creation) && (creation.error || creation.result?.isError);
        assertThat(task, { ...failure, expected: 'a task', level: isRejected ? 'SHOULD' : 'MUST' });
        const status = { expected: 'the status "working"', actual: 'another status', detail: quoteValue(task.status) };
        assertThat(task.status === 'working', { ...failure, ...status, detail: `It is ${status.detail}.` });
        for (const key of ['createdAt', 'lastUpdatedAt']) {
          const isTimestamp = typeof task[key] !== 'string' || isValid(parseISO(task[key]));
          assertThat(isTimestamp, { ...failure, expected: `an ISO 8601 ${key}`, actual: 'another string' });
        }
      }
    },
  },
);

const taskResult = defineTaskCheck(
  'task-result',
  [
    'MUST',
    "`tasks/result` returns the tool's outcome once the task has ended, and the status stays.",
    'result-retrieval',
  ],
  {
    dependsOn: [taskCreated],
    fix: "Block tasks/result until the task has a terminal status, return the tool's own result or error, and never change that status.",
    async run(context) {
      for (const { input, firstPoll, outcome, lastPoll } of await listRetainedTasks(context)) {
        const subject = `The task of ${input.subject}`;
        const first = assertResult(`tasks/get for ${input.subject}`, firstPoll).status;
        const last = assertResult(`tasks/get for ${input.subject}, after its result`, lastPoll).status;
        const exchanges = [firstPoll.exchange, outcome.exchange, lastPoll.exchange];
        assertThat(TERMINAL_STATUSES.includes(last), {
          subject: `${subject}, after tasks/result`,
          expected: 'a terminal status',
          actual: 'another status',
          exchanges,
        });
        const isUnchanged = !TERMINAL_STATUSES.includes(first) || first === last;
        assertThat(isUnchanged, { subject, expected: 'one terminal status', actual: 'a second one', exchanges });
        const isOutcome = Array.isArray(outcome.result?.content) || (outcome.error && last !== 'completed');
        assertThat(outcome.status < 500 && (isOutcome || needsClientInput(outcome)), {
          subject: `tasks/result for ${input.subject}`,
          expected: "the tool's result",
          ...getResponseDetails(outcome),
        });
      }
    },
  },
);

const taskMetadata = defineTaskCheck(
  'task-metadata',
  [
    'MUST',
    "A task's result and requests name it in `_meta`. That `tasks/get` does not is a SHOULD.",
    'associating-task-related-messages',
  ],
  {
    dependsOn: [taskResult],
    fix: `Put { taskId } under _meta["${RELATED_TASK}"] in the result of tasks/result and in each request of the task, and not in tasks/get.`,
    async run(context) {
      for (const { input, taskId, outcome, lastPoll } of await listRetainedTasks(context)) {
        const requests = outcome.messages?.filter(({ id, method }) => id !== undefined && method && method !== 'ping');
        for (const holder of [outcome.result, ...(requests ?? []).map(({ params = {} }) => params)].filter(isJson)) {
          assertThat(getRelatedTaskId(holder) === taskId, {
            subject: `tasks/result for ${input.subject}`,
            expected: 'the taskId in the related-task metadata',
            actual: getRelatedTaskId(holder) === undefined ? 'no such metadata' : 'another taskId',
            exchanges: [outcome.exchange],
          });
        }
        assertThat(getRelatedTaskId(lastPoll.result) === undefined, {
          subject: `tasks/get for ${input.subject}`,
          expected: 'no related-task metadata',
          actual: 'that metadata',
          exchanges: [lastPoll.exchange],
          level: 'SHOULD',
        });
      }
    },
  },
);

const taskListed = defineTaskCheck(
  'task-listed',
  ['MUST', '`tasks/list` has each task that `tasks/get` returns.', 'task-listing'],
  {
    capability: 'tasks.list',
    dependsOn: [taskResult],
    fix: 'List every task of the caller, with nextCursor while more remain.',
    async run(context) {
      const runs = await listRetainedTasks(context);
      const tasks = await (await getCallSession(context)).client.listAll('tasks/list', 'tasks');
      const exchanges = context.http.exchanges.slice(-1);
      for (const { input, taskId } of runs.filter((run) => !tasks.some((task) => task.taskId === run.taskId))) {
        const { result } = await sendTaskRequest(context, 'tasks/get', { taskId });
        const subject = `tasks/list, after ${input.subject}`;
        assertThat(!result, { subject, expected: 'the task', actual: 'a list without it', exchanges });
      }
    },
  },
);

const taskCancelled = defineTaskCheck(
  'task-cancelled',
  [
    'MUST',
    '`tasks/cancel` makes a running task `cancelled`, and gives error -32602 for a finished one.',
    'task-cancellation',
  ],
  {
    capability: 'tasks.cancel',
    dependsOn: [taskResult],
    fix: 'Set the status to "cancelled" before responding, and keep it. Respond with error -32602 if the task has ended.',
    async run(context) {
      const [finished] = (await runTasks(context)) as [TaskRun];
      const rejection = await sendTaskRequest(context, 'tasks/cancel', { taskId: finished.taskId });
      assertErrorCode('tasks/cancel for a finished task', rejection);
      const { taskId } = await createSecondTask(context);
      const response = await sendTaskRequest(context, 'tasks/cancel', { taskId });
      const poll = await sendTaskRequest(context, 'tasks/get', { taskId });
      // The task may have ended first, and the server may delete it at once.
      const status = poll.result?.status;
      if (response.error && !isServerFault(response) && (!poll.result || TERMINAL_STATUSES.includes(status))) return;
      const subject = 'tasks/cancel for a running task';
      assertThat(assertResult(subject, response).status === 'cancelled' && (status ?? 'cancelled') === 'cancelled', {
        subject,
        expected: 'the status "cancelled"',
        actual: 'another status',
        exchanges: [response.exchange, poll.exchange],
      });
    },
  },
);

const taskIsolation = defineTaskCheck(
  'task-isolation',
  [
    'MUST',
    'Task ids are distinct. Another user cannot get a task, and another client only by an id that it cannot guess.',
    'task-isolation-and-access-control',
  ],
  {
    dependsOn: [taskResult],
    fix: 'Generate each taskId with a cryptographically secure generator, and bind the task to the user who created it.',
    async run(context) {
      const [{ taskId }] = (await runTasks(context)) as [TaskRun];
      const ids = [taskId, (await createSecondTask(context)).taskId];
      const failure = { subject: 'The ids of two tasks', detail: `They are ${quoteValue(ids)}.` };
      assertThat(ids[0] !== ids[1], { ...failure, expected: 'distinct ids', actual: 'a repeated id' });
      const { issuer, http, transport } = context;
      const isAnonymous = Object.keys(http.endpoint.headers).length === 0;
      if (transport === 'stdio' || (!issuer && (!isAnonymous || estimateIdBits(ids) >= MIN_ID_BITS))) return;
      if (!issuer) {
        const { result } = await (await openClient(context)).sendRequest('tasks/get', { taskId });
        return assertThat(!result, { ...failure, expected: 'random ids', actual: 'predictable ids' });
      }
      const headers = { Authorization: `Bearer ${await issuer.createToken({ isOtherUser: true })}` };
      const response = await (await openClient(context)).sendRequest('tasks/get', { taskId }, { headers });
      const subject = "tasks/get with another user's token";
      assertThat(!response.result, { subject, expected: 'a rejection', ...getResponseDetails(response) });
    },
  },
);

const taskRequired = defineTaskCheck(
  'task-required',
  ['MUST', 'A plain call of a tool that requires a task gets error -32601.', 'tool-level-negotiation'],
  {
    fix: 'Respond with error -32601 to a call without task, or declare taskSupport "optional".',
    async run(context) {
      const input = (await listTaskInputs(context)).find(({ tool }) => getTaskSupport(tool) === 'required');
      if (!input) throw new NotApplicable('no-task-tool', 'No allowed tool requires a task.');
      const response = await callTool((await getCallSession(context)).client, input);
      const deviations = { result: response.result?.isError === true && SDK_DEVIATIONS.taskRequiredResult };
      assertErrorCode(`${input.subject} without task`, response, deviations, METHOD_NOT_FOUND);
    },
  },
);

const taskForbidden = defineTaskCheck(
  'task-forbidden',
  ['SHOULD', 'A call with `task` of a tool without task support gets error -32601.', 'tool-level-negotiation'],
  {
    fix: 'Respond with error -32601 to a call with task, unless the tool declares taskSupport.',
    async run(context) {
      const { inputs } = await getToolInputs(context);
      const input = inputs.find(({ tool }) => (getTaskSupport(tool) ?? 'forbidden') === 'forbidden');
      if (!input) throw new NotApplicable('no-plain-tool', 'Each allowed tool can run as a task.');
      const response = await callTool((await getCallSession(context)).client, input, TASK_PARAMS);
      const deviations = { [INVALID_PARAMS]: SDK_DEVIATIONS.taskForbiddenCode };
      assertErrorCode(`${input.subject} as a task`, response, deviations, METHOD_NOT_FOUND);
    },
  },
);

export const taskChecks: CheckDefinition[] = [
  taskCreated,
  taskResult,
  taskMetadata,
  taskListed,
  taskCancelled,
  taskIsolation,
  taskRequired,
  taskForbidden,
];
