import { randomUUID } from 'node:crypto';
import { DEFAULT_BEHAVIOR } from './defaults.js';
import { assertParams, META, RpcError } from './methods.js';
import type { Behavior, Call, Json } from './types.js';

type Methods = NonNullable<Behavior['methods']>;

export const TASK_TOOL = 'export_orders';

const getTasks = ({ server: { state } }: Call): Map<string, Json> => (state.tasks ??= new Map());

function findTask({ taskId }: Json, call: Call): Json {
  assertParams(getTasks(call).has(taskId), 'Unknown task');
  return getTasks(call).get(taskId);
}

/** A task runs until its result is requested. */
const createTaskMethods = (createTaskId: () => string): Methods => ({
  async 'tools/call'(params, call, next) {
    await next({ ...params, _meta: undefined });
    if ((params.name === TASK_TOOL) !== !!params.task) throw new RpcError(-32601, 'Wrong use of task');
    if (!params.task) return next();
    const createdAt = new Date().toISOString();
    const task = { taskId: createTaskId(), status: 'working', createdAt, lastUpdatedAt: createdAt, ttl: null };
    getTasks(call).set(task.taskId, task);
    return { task: { ...task } };
  },
  'tasks/get': (params, call) => ({ ...findTask(params, call) }),
  'tasks/result'(params, call) {
    findTask(params, call).status = 'completed';
    return { content: [], _meta: { [`${META}related-task`]: { taskId: params.taskId } } };
  },
  'tasks/cancel'(params, call) {
    assertParams(findTask(params, call).status === 'working', 'The task has ended');
    return { ...Object.assign(findTask(params, call), { status: 'cancelled' }) };
  },
  'tasks/list'({ cursor }, call) {
    assertParams(cursor === undefined, 'Invalid cursor');
    return { tasks: [...getTasks(call).values()] };
  },
});

/** Builds a server whose tool `TASK_TOOL` requires a task. Each of `faults` wraps the correct method. */
export function withTasks(faults: Methods = {}, createTaskId: () => string = randomUUID): Partial<Behavior> {
  const methods = Object.entries(createTaskMethods(createTaskId)).map(([method, handle]): [string, Methods[string]] => [
    method,
    (params, call, next) => {
      const handleCorrectly = async (changed = params) => handle(changed, call, next);
      return faults[method] ? faults[method](params, call, handleCorrectly) : handleCorrectly();
    },
  ]);
  const inputSchema = { type: 'object', properties: {} };
  const tool = { name: TASK_TOOL, description: 'Exports.', inputSchema, execution: { taskSupport: 'required' } };
  return {
    capabilities: {
      ...DEFAULT_BEHAVIOR.capabilities,
      tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } },
    },
    tools: [...DEFAULT_BEHAVIOR.tools, tool],
    methods: Object.fromEntries(methods),
  };
}
