import type { ByRevision, CheckDescription } from '../probe.js';
import { STREAMABLE_HTTP_SPEC } from '../spec-paths.js';
import type { TrafficCheckId } from './results.js';

const STATEFUL = { revisions: { until: '2025-11-25' } } as const;
const STATELESS = { revisions: { since: '2026-07-28' } } as const;

/** For a requirement whose page changed in 2026-07-28. */
const splitSpecPath = (before: string, after: string): ByRevision<string> => ({
  '2025-03-26': before,
  '2026-07-28': after,
});

const PROGRESS_SPEC = splitSpecPath('basic/utilities/progress', 'basic/patterns/progress');
const CAPABILITY_LEVEL = { '2025-03-26': 'SHOULD', '2025-06-18': 'MUST' } as const;

/** The rules of the passive validator, in the order of the reports. */
export const TRAFFIC_CHECKS: Record<TrafficCheckId, Omit<CheckDescription, 'id'>> = {
  encoding: {
    requirement: { level: 'MUST', summary: 'Each message is JSON in UTF-8.', specPath: 'basic/transports' },
    fix: 'Serialize each message as JSON and encode it as UTF-8. Use SSE comments for keep-alives.',
  },
  'http-response': {
    requirement: {
      level: 'MUST',
      summary:
        "The handshake and each use of an item get JSON or an event stream, and an accepted response to the server's request gets HTTP 202.",
      specPath: STREAMABLE_HTTP_SPEC,
    },
    prerequisites: { transport: 'http' },
    fix: 'Label the response to every request as application/json or text/event-stream, and accept a JSON-RPC response with status 202.',
  },
  'event-complete': {
    requirement: {
      level: 'MUST',
      summary: 'A stream does not end inside an SSE event, which clients discard.',
      specPath: 'https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation',
    },
    prerequisites: { transport: 'http' },
    fix: 'End each SSE event with a blank line.',
  },
  envelope: {
    requirement: {
      level: 'MUST',
      summary: 'Each message is a well-formed JSON-RPC 2.0 request, notification or response.',
      specPath: 'basic#messages',
    },
    fix: 'Correct the member that the path names. A response has jsonrpc, id, and either result or error.',
  },
  'response-id': {
    requirement: { level: 'MUST', summary: 'Each response has the id of its request.', specPath: 'basic#responses' },
    fix: 'Copy the id of the request into its response, without converting it.',
  },
  'single-response': {
    requirement: { level: 'MUST', summary: 'No request gets a second response.', specPath: 'basic#responses' },
    fix: 'Send one response for each request.',
  },
  'result-schema': {
    requirement: {
      level: 'MUST',
      summary: "Each result matches the revision's schema for its method.",
      specPath: 'basic#schema',
    },
    fix: 'Correct the value that the path names. Omit an optional member instead of setting it to null.',
  },
  'message-schema': {
    requirement: {
      level: 'MUST',
      summary: "Each request and notification matches the revision's schema for its method.",
      specPath: 'basic#schema',
    },
    fix: 'Correct the value that the path names. Omit an optional member instead of setting it to null.',
  },
  'input-required': {
    requirement: {
      level: 'MUST',
      summary: 'An `input_required` result is well-formed, and answers a method that allows it.',
      specPath: 'basic/patterns/mrtr',
    },
    prerequisites: STATELESS,
    fix: 'Return input_required only from tools/call, prompts/get and resources/read, with inputRequests or requestState.',
  },
  'error-code': {
    requirement: {
      level: 'MUST',
      summary: 'An error code that MCP reserves is used only as defined, with its data and HTTP status.',
      specPath: splitSpecPath('client/elicitation#url-elicitation-required-error', 'basic#error-codes'),
    },
    prerequisites: { revisions: { since: '2025-11-25' } },
    fix: 'Use a code outside -32768 to -32000 for an application error, and send the data that a defined code requires.',
  },
  'meta-keys': {
    requirement: {
      level: 'MUST',
      summary: 'Each `_meta` key and extension identifier has the defined format.',
      specPath: 'basic#meta',
    },
    prerequisites: { revisions: { since: '2025-06-18' } },
    fix: 'Rename the key. Its name starts and ends with a letter or a digit, and may follow a prefix such as com.example/.',
  },
  'server-info': {
    requirement: {
      level: 'SHOULD',
      summary: 'A server that has `serverInfo` in the `_meta` of its discovery result has it in every complete result.',
      specPath: 'basic#meta',
    },
    prerequisites: { revisions: { since: '2026-07-28' } },
    fix: 'Add io.modelcontextprotocol/serverInfo to the _meta of every result.',
  },
  'trace-context': {
    requirement: {
      level: 'MUST',
      summary: '`traceparent`, `tracestate` and `baggage` in `_meta` have their W3C formats.',
      specPath: 'basic#meta',
    },
    prerequisites: STATELESS,
    fix: 'Let an OpenTelemetry propagator write the value, or put your own identifier under another key.',
  },
  'request-id': {
    requirement: {
      level: 'MUST',
      summary: 'Each request from the server has a new id, and is sent on one stream.',
      specPath: 'basic#requests',
    },
    prerequisites: STATEFUL,
    fix: 'Take request ids from one counter for each session, and write each request to one stream.',
  },
  'request-after-initialized': {
    requirement: {
      level: 'SHOULD',
      summary: 'The server sends no request but `ping` before `notifications/initialized`.',
      specPath: 'basic/lifecycle#initialization',
    },
    prerequisites: STATEFUL,
    fix: 'Send the request after notifications/initialized has arrived.',
  },
  'client-capabilities': {
    requirement: {
      level: CAPABILITY_LEVEL,
      summary: 'The server requests only what the client declared.',
      specPath: splitSpecPath('basic/lifecycle#operation', 'basic/patterns/mrtr'),
    },
    fix: "Read the client's capabilities before requesting sampling, elicitation or roots.",
  },
  'server-capabilities': {
    requirement: {
      level: 'MUST',
      summary: 'The server sends only notifications of capabilities that it declared.',
      specPath: splitSpecPath('basic/lifecycle#operation', 'server/discover'),
    },
    fix: 'Declare the capability, or do not send its notifications.',
  },
  'sampling-request': {
    requirement: {
      level: 'MUST',
      summary:
        'A sampling request answers each tool use, in a message of only results. Undeclared `includeContext` is a warning.',
      specPath: 'client/sampling#message-content-constraints',
    },
    prerequisites: { revisions: { since: '2025-11-25' } },
    fix: 'Follow each tool_use with a user message of only its tool_result blocks, and omit includeContext.',
  },
  'elicitation-urls': {
    requirement: {
      level: 'SHOULD',
      summary: 'An elicitation URL on a public host uses HTTPS. A URL in the text of a form is advisory.',
      specPath: 'client/elicitation#safe-url-handling',
    },
    prerequisites: { revisions: { since: '2025-11-25' } },
    fix: 'Send the user to an https URL with a URL elicitation, and keep links out of forms.',
  },
  'elicitation-secrets': {
    requirement: {
      level: 'MUST',
      summary:
        'No form has a field that is named as a credential, such as `password`, and no elicitation URL holds one.',
      specPath: 'client/elicitation#security-considerations',
    },
    prerequisites: { revisions: { since: '2025-06-18' } },
    fix: 'Collect a secret on your own page, through a URL elicitation, and keep credentials out of its URL.',
  },
  'progress-token': {
    requirement: {
      level: 'MUST',
      summary: 'Each progress notification has the token of a request in flight.',
      specPath: PROGRESS_SPEC,
    },
    fix: 'Send progress only if the request has _meta.progressToken, with that exact value, and before the response.',
  },
  'progress-increases': {
    requirement: { level: 'MUST', summary: 'Progress increases with each notification.', specPath: PROGRESS_SPEC },
    fix: 'Send a progress notification only when its value has increased.',
  },
  cancellation: {
    requirement: {
      level: 'MUST',
      summary:
        'The server cancels only its own requests or, from 2026-07-28, a subscription. From then on, a cancelled request on stdio gets no further message.',
      specPath: splitSpecPath('basic/utilities/cancellation', 'basic/patterns/cancellation'),
    },
    fix: "To abandon a client's request, answer it with an error. Once the client has cancelled it, send nothing for it.",
  },
  'log-level': {
    requirement: {
      level: { '2025-03-26': 'SHOULD', '2026-07-28': 'MUST' },
      summary: 'Log messages keep to the level that the client requested.',
      specPath: 'server/utilities/logging',
    },
    fix: 'Drop log messages below the requested level. From 2026-07-28, send none for a request without logLevel.',
  },
  'resource-updates': {
    requirement: {
      level: 'SHOULD',
      summary: 'A resource update is sent only to a session that has a subscription.',
      specPath: 'server/resources#subscriptions',
    },
    prerequisites: STATEFUL,
    fix: 'Keep the subscribed URIs of each session, remove one on resources/unsubscribe, and send updates only for those.',
  },
  subscription: {
    requirement: {
      level: 'MUST',
      summary: 'A subscription starts with its acknowledgment, and has only requested notifications, each with its id.',
      specPath: 'basic/patterns/subscriptions',
    },
    prerequisites: STATELESS,
    fix: 'Send the acknowledgment first, apply the filter, and put the id of the request in _meta of each notification.',
  },
  'subscription-end': {
    requirement: {
      level: 'SHOULD',
      summary: 'A subscription that the server ends gets its response first.',
      specPath: 'basic/patterns/subscriptions#graceful-closure',
    },
    prerequisites: { ...STATELESS, transport: 'http' },
    fix: 'Keep the stream of subscriptions/listen open. To end it, send the result of that request first.',
  },
  'stream-messages': {
    requirement: {
      level: 'MUST',
      summary: 'Each message is on a stream that may carry it.',
      specPath: STREAMABLE_HTTP_SPEC,
    },
    fix: 'Send a response and its progress on the stream of the request. From 2026-07-28, replace requests with input_required.',
  },
  'stream-after-response': {
    requirement: {
      level: 'SHOULD',
      summary: 'No message follows the response on the stream of a request.',
      specPath: STREAMABLE_HTTP_SPEC,
    },
    prerequisites: { transport: 'http' },
    fix: 'End the stream after the response.',
  },
  'event-id': {
    requirement: {
      level: 'MUST',
      summary: 'Each SSE event id is unique in its session.',
      specPath: 'basic/transports#resumability-and-redelivery',
    },
    prerequisites: { ...STATEFUL, transport: 'http' },
    fix: 'Include an identifier of the stream in each event id, or use one counter for the session.',
  },
};
