import type { Json } from '../../mcp/json-rpc.js';
import { describeJsonType } from '../json-path.js';
import { isUnknownName } from '../unknown-names.js';
import { type ClientRequest, hasLaterResponses, META_PREFIX, toJson } from './connection.js';
import { Inspection, type ServerStream } from './inspection.js';

export const SUBSCRIPTION_ID = `${META_PREFIX}subscriptionId`;
const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const REQUEST_SCOPED = ['notifications/progress', 'notifications/message'];

/** The member of a subscription's filter that requests each notification. */
const FILTER_BY_METHOD = new Map<string, string>([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
  ['notifications/resources/updated', 'resourceSubscriptions'],
]);

function isRequested({ params }: ClientRequest, method: string, { uri }: Json): boolean {
  const member = FILTER_BY_METHOD.get(method);
  // An extension may add notifications and members.
  if (!member) return !REQUEST_SCOPED.includes(method);
  const value = toJson(params.notifications)[member];
  // An update may name a part of the subscribed resource, so only a resource that does not exist rules it out.
  return Array.isArray(value) ? value.some((it) => it === uri || !isUnknownName(String(it))) : value === true;
}

const isEnabled = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value === true);

function inspectAcknowledgment(inspection: Inspection, subscription: ClientRequest, { notifications }: Json): boolean {
  const requested = toJson(subscription.params.notifications);
  const member = [...FILTER_BY_METHOD.values()].find(
    (key) => isEnabled(toJson(notifications)[key]) && !isEnabled(requested[key]),
  );
  return inspection.verify('subscription', member === undefined, {
    path: ['params', 'notifications'],
    expected: 'a subset of the requested filter',
    actual: `${member}, which was not requested`,
    level: 'SHOULD',
  });
}

/** Inspects a resource update of a stateful revision, and returns whether it is valid. */
export function inspectResourceUpdate(inspection: Inspection): boolean {
  const { connection, kind } = inspection.stream;
  if (!connection.isSession || kind === 'resumed') return true;
  const { requests } = connection;
  const uris = new Set<unknown>();
  for (const [index, { method, params, hasResult }] of requests.entries()) {
    if (method === 'resources/subscribe') uris.add(params.uri);
    if (method === 'resources/unsubscribe' && hasResult && hasLaterResponses(requests, index + 1))
      uris.delete(params.uri);
  }
  // An update may name a part of a subscribed resource, so any subscription permits it.
  return inspection.verify('resource-updates', uris.size > 0, {
    expected: 'an update only during a subscription',
    actual: 'one without any',
  });
}

/** Inspects a response stream that the server has ended in an orderly way. */
export function inspectSubscriptionEnd(stream: ServerStream): void {
  const subscription = stream.requests.find(({ isAcknowledged }) => isAcknowledged);
  if (!subscription) return;
  new Inspection(stream, 'The stream of subscriptions/listen', subscription).verify(
    'subscription-end',
    subscription.isAnswered,
    { expected: 'a response before its end', actual: 'none' },
  );
}

/** Inspects how a notification of a stateless revision relates to subscriptions, and returns whether it is valid. */
export function inspectSubscription(inspection: Inspection, method: string, params: Json): boolean {
  const { requests, kind } = inspection.stream;
  const subscriptionId = toJson(params._meta)[SUBSCRIPTION_ID];
  const subscriptions = requests.filter((request) => request.method === 'subscriptions/listen');
  const needsSubscription = method === ACKNOWLEDGED || FILTER_BY_METHOD.has(method);
  if (kind !== 'stdio' && subscriptions.length === 0) {
    return inspection.verify('stream-messages', !needsSubscription, {
      expected: 'only messages that relate to the request of the stream',
      actual: 'a notification that belongs to a subscription',
    });
  }
  if (kind === 'stdio' && !needsSubscription && subscriptionId === undefined) return true;

  const subscription = subscriptions.findLast(({ id }) => id === subscriptionId);
  if (!subscription) {
    return inspection.report('subscription', {
      path: ['params', '_meta', SUBSCRIPTION_ID],
      expected: 'the id of the subscriptions/listen request',
      actual: subscriptionId === undefined ? describeJsonType(undefined) : 'another id',
      value: subscriptionId,
    });
  }
  if (method === ACKNOWLEDGED) {
    subscription.isAcknowledged = true;
    return inspectAcknowledgment(inspection, subscription, params);
  }
  return (
    inspection.verify('subscription', subscription.isAcknowledged, {
      expected: `${ACKNOWLEDGED} first`,
      actual: 'another notification',
    }) &&
    inspection.verify('subscription', isRequested(subscription, method, params), {
      path: ['method'],
      expected: 'only notifications that the filter requests',
      actual: 'another notification',
    })
  );
}
