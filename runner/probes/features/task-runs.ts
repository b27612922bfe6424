import { randomUUID } from 'node:crypto';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import type { RpcResponse } from '../../mcp/session.js';
import { NotApplicable, Skip } from '../assertions.js';
import { type CheckContext, defineSetup } from '../context.js';
import { callTool, getTaskSupport, getToolInputs, type ToolInput } from './allowed-calls.js';
import { getCallSession } from './call-session.js';

export const TASK_PARAMS: Json = { task: { ttl: 600_000 } };

/** A task that the server has accepted. */
export interface CreatedTask {
  input: ToolInput;
  creation: RpcResponse;
  task: Json;
  taskId: string;
}

/** The responses of one task, in the order of their requests. */
export interface TaskRun extends CreatedTask {
  firstPoll: RpcResponse;
  outcome: RpcResponse;
  lastPoll: RpcResponse;
}

export async function listTaskInputs(context: CheckContext): Promise<ToolInput[]> {
  const { inputs } = await getToolInputs(context);
  const taskInputs = inputs.filter(({ tool }) => ['optional', 'required'].includes(getTaskSupport(tool) as string));
  if (taskInputs.length === 0) throw new NotApplicable('no-task-tool', 'No allowed tool can run as a task.');
  return taskInputs;
}

export async function sendTaskRequest(context: CheckContext, method: string, params: Json): Promise<RpcResponse> {
  return (await getCallSession(context)).client.sendRequest(method, params);
}

export async function requestTask(context: CheckContext, input: ToolInput): Promise<RpcResponse> {
  const { client } = await getCallSession(context);
  return callTool(client, input, { ...TASK_PARAMS, _meta: { progressToken: randomUUID() } });
}

export function toCreatedTask(input: ToolInput, creation: RpcResponse): CreatedTask | undefined {
  const task = creation.result?.task;
  return isJson(task) && typeof task.taskId === 'string' ? { input, creation, task, taskId: task.taskId } : undefined;
}

/** Requests a task of each allowed tool that supports one. */
export const requestTasks = defineSetup(async (context) => {
  const requests: { input: ToolInput; creation: RpcResponse }[] = [];
  for (const input of await listTaskInputs(context)) {
    requests.push({ input, creation: await requestTask(context, input) });
  }
  return requests;
});

/** Follows each accepted task to its result. */
export const runTasks: (context: CheckContext) => Promise<TaskRun[]> = defineSetup(async (context) => {
  const runs: TaskRun[] = [];
  for (const { input, creation } of await requestTasks(context)) {
    const created = toCreatedTask(input, creation);
    if (!created) continue;
    const params = { taskId: created.taskId };
    const firstPoll = await sendTaskRequest(context, 'tasks/get', params);
    const outcome = await sendTaskRequest(context, 'tasks/result', params);
    runs.push({ ...created, firstPoll, outcome, lastPoll: await sendTaskRequest(context, 'tasks/get', params) });
  }
  if (runs.length === 0) throw new Skip('no-task', 'No task was created: see task-created.');
  return runs;
});

/** Creates a second task of the first tool. */
export const createSecondTask: (context: CheckContext) => Promise<CreatedTask> = defineSetup(async (context) => {
  const [{ input }] = (await runTasks(context)) as [TaskRun];
  const created = toCreatedTask(input, await requestTask(context, input));
  if (!created) throw new Skip('control-failed', `A second ${input.subject} created no task.`);
  return created;
});

/** Whether the server may have deleted the task, because its lifetime was shorter than a check may take. */
export function mayHaveExpired({ job }: CheckContext, { task: { ttl } }: CreatedTask): boolean {
  return typeof ttl === 'number' && ttl < job.settings.timeout * 1000;
}
