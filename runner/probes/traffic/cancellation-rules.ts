import type { Json } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { type ClientRequest, hasLaterResponses, toJson } from './connection.js';
import type { Inspection } from './inspection.js';
import { SUBSCRIPTION_ID } from './subscription-rules.js';

/** Inspects the `params` of a cancellation from the server, and returns whether they are valid. */
export function inspectCancellation(inspection: Inspection, { requestId }: Json): boolean {
  const { stream, isStateless } = inspection;
  if (!isStateless && (!stream.connection.isSession || stream.kind === 'resumed')) return true;
  const isKnown = isStateless
    ? stream.requests.some(({ id, method }) => id === requestId && method === 'subscriptions/listen')
    : stream.connection.serverRequestIds.has(requestId);
  return inspection.verify('cancellation', isKnown, {
    path: ['params', 'requestId'],
    expected: isStateless ? 'the id of a subscription' : 'the id of a request from the server',
    actual: 'another id',
    value: requestId,
  });
}

/** On stdio, a stateless revision forbids any message for a request that the client has cancelled. */
export function inspectCancelledRequest(inspection: Inspection, { method, params }: Json): void {
  const { kind, requests } = inspection.stream;
  if (kind !== 'stdio' || !inspection.isStateless) return;
  const { progressToken, _meta } = toJson(params);
  const isOwner = ({ id, meta }: ClientRequest): boolean =>
    id === toJson(_meta)[SUBSCRIPTION_ID] || (progressToken !== undefined && meta.progressToken === progressToken);
  const { cancellationIndex } = (method === undefined ? inspection.request : requests.findLast(isOwner)) ?? {};
  if (cancellationIndex === undefined) return;
  if (!hasLaterResponses(requests, cancellationIndex)) return;
  inspection.report('cancellation', {
    expected: 'no message for a request that the client cancelled',
    actual: method === undefined ? 'a response' : 'a notification',
    detail: 'The server had answered later requests since the cancellation.',
    deviation: method === 'notifications/progress' ? SDK_DEVIATIONS.progressAfterCancellation : undefined,
  });
}
