import { get } from 'es-toolkit/compat';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { inspectCancellation } from './cancellation-rules.js';
import { type ClientRequest, META_PREFIX, toJson } from './connection.js';
import type { Inspection } from './inspection.js';
import { inspectResourceUpdate, inspectSubscription } from './subscription-rules.js';

const LOG_METHOD = 'notifications/message';
const LOG_LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

const CAPABILITY_BY_METHOD = new Map<unknown, string>([
  [LOG_METHOD, 'logging'],
  ['notifications/tools/list_changed', 'tools.listChanged'],
  ['notifications/prompts/list_changed', 'prompts.listChanged'],
  ['notifications/resources/list_changed', 'resources.listChanged'],
  ['notifications/resources/updated', 'resources.subscribe'],
]);

function inspectServerCapabilities(inspection: Inspection, method: unknown, { logger }: Json): boolean {
  const { connection, lane } = inspection.stream;
  const capabilities = inspection.isStateless ? lane.discoveredCapabilities : connection.serverCapabilities;
  const capability = CAPABILITY_BY_METHOD.get(method);
  if (capability) lane.notifications.emit(method as string);
  if (!capabilities || !capability) return true;
  // The Python SDK logs each malformed message and each batch, whatever the server declares.
  if (logger === 'mcp.server.exception_handler') return true;
  return inspection.verify('server-capabilities', get(capabilities, capability), {
    path: ['method'],
    expected: 'only notifications of capabilities that the server declared',
    actual: `a notification that needs ${capability}`,
    sdkDeviation: { sdks: ['python'], deviation: SDK_DEVIATIONS.undeclaredNotifications },
  });
}

function inspectProgress(inspection: Inspection, { progressToken, progress }: Json): boolean {
  const { stream } = inspection;
  const { connection, kind } = stream;
  const hasToken = (request: ClientRequest): boolean => request.meta.progressToken === progressToken;
  // Only one stream orders a notification and a response. Across two, either may overtake the other.
  const isOrdered = kind !== 'get' && stream.requests.some(hasToken);
  const owners = (isOrdered ? stream : connection).requests.filter(hasToken);
  if (kind === 'resumed' || (kind === 'get' && !connection.isSession)) return true;

  const active = owners.filter((request) => !request.isAnswered || request.isTask);
  const isActive = inspection.verify('progress-token', (isOrdered ? active : owners).length > 0, {
    path: ['params', 'progressToken'],
    expected: 'the token of a request in flight',
    actual: owners.length > 0 ? 'the token of an answered request' : 'a token that the client did not send',
    value: progressToken,
  });
  if (!isActive) return false;
  const isTask = owners.some((request) => isJson(request.params.task) || request.isTask);
  if (kind === 'get' && !isTask) {
    const violation = { expected: 'progress on the stream of its request', actual: 'progress on the GET stream' };
    inspection.report('stream-messages', {
      ...violation,
      level: 'SHOULD',
      deviation: SDK_DEVIATIONS.progressOnGetStream,
    });
  }
  if (kind === 'post' && !isOrdered && !isTask) {
    const expected = 'only messages that relate to the request of the stream';
    return inspection.report('stream-messages', { expected, actual: "another request's progress", level: 'SHOULD' });
  }

  // With several owners, the notification cannot be attributed.
  const [owner, ...others] = isOrdered ? active : owners;
  if (!owner || others.length > 0) return true;
  const key = kind === 'get' ? 'lastGetProgress' : 'lastProgress';
  const previous = owner[key];
  owner[key] = progress as number;
  // Progress must increase, so one value on two streams is one notification.
  if (owner.lastProgress === owner.lastGetProgress) {
    return inspection.report('stream-messages', { expected: 'each notification on one stream', actual: 'two streams' });
  }
  if (previous === undefined) return true;
  return inspection.verify('progress-increases', (progress as number) > previous, {
    path: ['params', 'progress'],
    expected: 'a value above the previous one',
    actual: progress === previous ? 'the same value' : 'a lower value',
    detail: `It went from ${previous} to ${progress}.`,
  });
}

function inspectLogLevel(inspection: Inspection, { level }: Json): boolean {
  const { stream, isStateless } = inspection;
  const { connection, kind } = stream;
  const isAtLeast = (minimum: unknown): boolean => LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(minimum);
  const belowMinimum = {
    path: ['params', 'level'],
    expected: 'the requested level or above',
    actual: 'a lower level',
    value: level,
  };
  if (isStateless) {
    const minimums = stream.requests
      .filter(({ isAnswered, method }) => !isAnswered && method !== 'subscriptions/listen')
      .flatMap(({ meta }) => meta[`${META_PREFIX}logLevel`] ?? []);
    const unrequested = { expected: 'a log message only during a request with logLevel', actual: 'one without it' };
    return inspection.verify('log-level', minimums.some(isAtLeast), minimums.length > 0 ? belowMinimum : unrequested);
  }

  // The level is certain only for a request that was sent after logging/setLevel had succeeded.
  const settingIndex = connection.requests.findLastIndex(({ method }) => method === 'logging/setLevel');
  const setting = connection.requests[settingIndex];
  const pending = stream.requests.find(({ isAnswered }) => !isAnswered);
  const isLater = pending && connection.requests.indexOf(pending) > settingIndex;
  if (!setting?.hasResult || !isLater || !connection.isSession || kind === 'resumed') return true;
  return inspection.verify('log-level', isAtLeast(setting.params.level), {
    ...belowMinimum,
    sdkDeviation: { sdks: ['typescript-1', 'typescript-2', 'python'], deviation: SDK_DEVIATIONS.logLevelIgnored },
    // On another stream than a request's own, a message from before the setting may still be in transit.
    level: kind === 'post' || pending.method === 'tools/call' ? undefined : 'ADVISORY',
  });
}

/** Inspects a notification that matches its schema, and returns whether it is valid. */
export function inspectNotification(inspection: Inspection, message: Json): boolean {
  const { method } = message;
  const params = toJson(message.params);
  if (!inspectServerCapabilities(inspection, method, params)) return false;
  if (method === 'notifications/cancelled') return inspectCancellation(inspection, params);
  if (inspection.isStateless && !inspectSubscription(inspection, method as string, params)) return false;
  if (method === 'notifications/resources/updated' && !inspection.isStateless) return inspectResourceUpdate(inspection);
  if (method === 'notifications/progress') return inspectProgress(inspection, params);
  return method !== LOG_METHOD || inspectLogLevel(inspection, params);
}
