import { withAuthorization } from '../authorization.js';
import { META } from '../methods.js';
import { TASK_TOOL, withTasks } from '../tasks.js';
import type { Behavior, Case, Json } from '../types.js';
import { createCounter, type FaultRow, replaceWhen, TEXT, throwError, toCases } from './builders.js';

const only = ['probe/calls', 'probe/traffic'];
const options = { only, access: { allowTools: [TASK_TOOL, 'list_carriers'] } };

/** Builds a task server that merges `getChanges` over each result of `method`. */
const changeResult = (method: string, getChanges: (result: Json) => Json): Partial<Behavior> =>
  withTasks({
    async [method](_params, _call, next) {
      const result = await next();
      return { ...result, ...getChanges(result) };
    },
  });
const changeTask = (changes: Json): Partial<Behavior> =>
  changeResult('tools/call', ({ task }) => task && { task: { ...task, ...changes } });

const isPlainCall = ({ name, task }: Json): boolean => name === TASK_TOOL && !task;
const hasTask = ({ task }: Json): boolean => task;

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['runs a task as a plain call', 'calls:task-created', 'fail', withTasks(replaceWhen('tools/call', ({ name, task }) => name === TASK_TOOL && task, () => ({ content: TEXT })).methods)],
  ['creates a task that is already completed', 'calls:task-created', 'fail', changeTask({ status: 'completed' })],
  ['has a createdAt that is not a timestamp', 'calls:task-created', 'fail', changeTask({ createdAt: 'now' })],
  ['returns a result while the task is working', 'calls:task-result', 'fail', changeResult('tasks/get', () => ({ status: 'working' }))],
  ['changes a terminal status', 'calls:task-result', 'fail', changeResult('tasks/get', ({ status }) => status === 'working' && { status: 'failed' })],
  ['omits the related task from a result', 'calls:task-metadata', 'fail', changeResult('tasks/result', () => ({ _meta: undefined }))],
  ['repeats the related task in tasks/get', 'calls:task-metadata', 'warn', changeResult('tasks/get', ({ taskId }) => ({ _meta: { [`${META}related-task`]: { taskId } } }))],
  ['lists no tasks', 'calls:task-listed', 'fail', changeResult('tasks/list', () => ({ tasks: [] }))],
  ['cancels a finished task', 'calls:task-cancelled', 'fail', withTasks({ 'tasks/cancel': ({ taskId }, { server }) => server.state.tasks.get(taskId) })],
  ['keeps a cancelled task working', 'calls:task-cancelled', 'fail', changeResult('tasks/cancel', () => ({ status: 'working' }))],
  ['numbers tasks that any client can get', 'calls:task-isolation', 'fail', withTasks({}, createCounter((count) => `task-${count}`))],
  ["gives a task to another user", 'calls:task-isolation', 'fail', { ...withTasks(), ...withAuthorization({ ignores: 'session' }) }, { hasIssuer: true }],
  ['runs a plain call of a tool that requires a task', 'calls:task-required', 'fail', withTasks(replaceWhen('tools/call', isPlainCall, () => ({ content: TEXT })).methods)],
  ['ignores task for a tool without task support', 'calls:task-forbidden', 'warn', withTasks({ 'tools/call': (params, _, next) => next(params.name === TASK_TOOL ? params : { ...params, task: undefined }) })],
  ['responds to an unknown task with an internal error', 'features:unknown-task', 'fail', withTasks({ 'tasks/result': throwError(-32603) }), { options: {} }],
  ['rejects a task member in a list request', 'features:task-member-ignored', 'fail', replaceWhen('prompts/list', hasTask, throwError(-32602)), { options: {} }],
];

export const TASK_CASES: Case[] = [
  { name: 'runs a tool as a task', behavior: withTasks(), options: { access: options.access } },
  { name: 'runs a tool as a task on stdio', behavior: withTasks(), transport: 'stdio', options },
  ...toCases(ROWS, { options }),
];
