import type { ServerRun, ServerScenario } from '../../engine/server-run.js';
import { sendHttpRequest } from '../../mcp/http-response.js';
import { isJson, type Message } from '../../mcp/json-rpc.js';
import { McpClient } from '../../mcp/session.js';
import { runWithTimeout, TimeoutError } from '../../mcp/timeout.js';
import { type Exchange, type Finding, isFailureOrWarning } from '../../model/check.js';
import { getErrorMessage } from '../../model/errors.js';
import { listFixtures } from '../../model/fixture-features.js';

const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const SUBSCRIPTION_CAPABILITIES = [
  'tools.listChanged',
  'prompts.listChanged',
  'resources.listChanged',
  'resources.subscribe',
];

/** Returns true if a server that declares no capability for subscriptions/listen responded to it with an error. */
export function rejectsUndeclaredSubscription(firstMessage: unknown, capabilities: string[]): boolean {
  const isDeclared = SUBSCRIPTION_CAPABILITIES.some((path) => capabilities.includes(path));
  return !isDeclared && isJson(firstMessage) && isJson(firstMessage.error);
}

/** A check of `server-stateless` for which the suite reads a stream for a fixed 0.5 to 1.5 s. */
interface StreamCheck {
  /** The `notifications` of the subscription. Without it, the stream is that of the call to `tool`. */
  filter?: Record<string, true>;
  tool: string;
  /** The notification that ends the read early. */
  awaitedMethod?: string;
  level: 'fail' | 'warn';
  expected: string;
  isMet(messages: Message[]): boolean;
}

const hasMethod = (messages: Message[], method: string): boolean =>
  messages.some((message) => message.method === method);
const isTagged = ({ params }: Message): boolean =>
  isJson(params?._meta) && params._meta['io.modelcontextprotocol/subscriptionId'] !== undefined;

function defineListChange(kind: 'tool' | 'prompt'): StreamCheck {
  const awaitedMethod = `notifications/${kind}s/list_changed`;
  return {
    filter: { [`${kind}sListChanged`]: true },
    tool: `test_trigger_${kind}_change`,
    awaitedMethod,
    level: 'warn',
    expected: awaitedMethod,
    isMet: (messages) => hasMethod(messages, awaitedMethod),
  };
}

const STREAM_CHECKS: Record<string, StreamCheck> = {
  'sep-2575-server-sends-subscription-ack': {
    ...defineListChange('tool'),
    awaitedMethod: ACKNOWLEDGED,
    level: 'fail',
    expected: `${ACKNOWLEDGED} as the first message`,
    isMet: ([first]) => first?.method === ACKNOWLEDGED,
  },
  'sep-2575-server-tags-subscription-id': {
    ...defineListChange('tool'),
    level: 'fail',
    expected: 'a subscriptionId in the _meta of every notification',
    isMet: (messages) =>
      messages.some(({ method }) => method) && messages.filter(({ method }) => method).every(isTagged),
  },
  'sep-2575-server-honors-notification-filter': {
    ...defineListChange('tool'),
    filter: { promptsListChanged: true },
    level: 'fail',
    expected: 'no notifications/tools/list_changed on a subscription to prompts',
    isMet: (messages) => messages.length > 0 && !hasMethod(messages, 'notifications/tools/list_changed'),
  },
  'sep-2575-server-sends-tools-list-changed-on-subscription': defineListChange('tool'),
  'sep-2575-server-sends-prompts-list-changed-on-subscription': defineListChange('prompt'),
  'sep-2575-http-server-no-independent-requests-on-stream': {
    tool: 'test_streaming_elicitation',
    level: 'fail',
    expected: 'a result, and no request from the server',
    isMet: (messages) =>
      messages.some(({ result }) => result) &&
      messages.every(({ method = 'notifications/' }) => method.startsWith('notifications/')),
  },
  'sep-2575-server-no-log-without-loglevel': {
    tool: 'test_logging_tool',
    level: 'fail',
    expected: 'a result, and no notifications/message',
    isMet: (messages) => messages.some(({ result }) => result) && !hasMethod(messages, 'notifications/message'),
  },
};

/** Returns the messages of a subscription: the first, and those that arrive until `windowMs` after the trigger. */
async function readSubscription(
  client: McpClient,
  check: StreamCheck,
  hasTrigger: boolean,
  windowMs: number,
): Promise<Message[]> {
  const request = client.buildRequest('subscriptions/listen', { notifications: check.filter });
  const response = await sendHttpRequest(client.httpClient, request);
  const messages: Message[] = [];
  let timer: NodeJS.Timeout | undefined;
  let isWindowOver = false;
  try {
    for await (const message of response.readMessages()) {
      messages.push(message);
      if (message.method === check.awaitedMethod || message.error) break;
      if (timer) continue;
      if (hasTrigger) await client.sendRequest('tools/call', { name: check.tool, arguments: {} });
      timer = setTimeout(() => {
        isWindowOver = true;
        response.close();
      }, windowMs);
    }
  } catch (error) {
    if (!isWindowOver) throw error;
  } finally {
    clearTimeout(timer);
  }
  return messages;
}

async function runStreamCheck(
  run: ServerRun,
  task: ServerScenario,
  check: StreamCheck,
  { id, spec }: Finding,
): Promise<Finding> {
  const { profile } = task.applicability;
  const { filter, tool, level, expected } = check;
  const hasTool = listFixtures(profile).includes(tool) || run.job.access.allowTools.includes(tool);
  const windowMs = run.throttle.extendTimeout(run.settings.timeouts.listChangeMs);
  let exchanges: Exchange[] = [];
  const buildFailure = (code: string, actual: string): Finding => ({
    id,
    spec,
    status: level,
    message: `Expected ${expected}, got: ${actual}.`,
    reason: { code, expected, actual },
    fix: 'Send and flush each message of a stream immediately, as the expected value describes.',
    exchanges: exchanges.slice(1),
  });
  try {
    const messages = await runWithTimeout(
      run.settings.timeout + windowMs / 1000,
      task.endpoint,
      run.signal,
      async (http) => {
        exchanges = http.exchanges;
        const client = await McpClient.open(http, profile.revision);
        if (filter) return readSubscription(client, check, hasTool, windowMs);
        return (await client.sendRequest('tools/call', { name: tool, arguments: {} })).messages ?? [];
      },
    );
    if (filter && rejectsUndeclaredSubscription(messages[0], profile.capabilities)) {
      const message = 'The server declares no capability that uses subscriptions/listen.';
      return { id, spec, status: 'not-applicable', message, reason: { code: 'nothing-to-test' } };
    }
    if (check.isMet(messages)) return { id, spec, status: 'pass', message: `The stream has ${expected}.` };
    const kinds = messages.map(({ method, error }) => method ?? (error ? `error ${error.code}` : 'a result'));
    return buildFailure('assertion-failed', [...new Set(kinds)].join(', ') || 'no message');
  } catch (error) {
    run.signal.throwIfAborted();
    return error instanceof TimeoutError
      ? buildFailure('timeout', 'no message')
      : buildFailure('request-failed', getErrorMessage(error));
  }
}

/**
 * Decides the stream checks of `server-stateless` after the suite's fixed wait was too short for one of them. Passes
 * are repeated too, because the suite may have stopped reading before a forbidden message.
 */
export async function repeatStreamChecks(
  run: ServerRun,
  task: ServerScenario,
  findings: Finding[],
): Promise<Finding[]> {
  const results: Finding[] = [];
  let hasTimedOut = false;
  for (const finding of findings) {
    const check = STREAM_CHECKS[finding.id];
    const isUndecided =
      finding.status === 'pass' || (isFailureOrWarning(finding) && finding.reason?.code === 'timeout');
    // After one confirmed timeout the run fails anyway, and each further one would take as long.
    const result: Finding =
      check && isUndecided && !hasTimedOut ? await runStreamCheck(run, task, check, finding) : finding;
    hasTimedOut ||= result !== finding && result.reason?.code === 'timeout';
    results.push(result);
  }
  return results;
}
