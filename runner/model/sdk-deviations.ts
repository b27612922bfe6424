export type Sdk = 'typescript-1' | 'typescript-2' | 'python' | 'go' | 'ruby';

export interface SdkDeviation {
  /** The SDK and the version in which the behavior was observed. */
  sdk: string;
  /** The exact behavior. Any other wrong behavior at the same check still fails. */
  behavior: string;
}

export function describeDeviation({ sdk }: SdkDeviation): string {
  return `This is advisory, because ${sdk} does the same.`;
}

const SDK_1 = '@modelcontextprotocol/sdk 1.32.3';
const PYTHON_SDK = 'the Python SDK 1.28.1';
const PYTHON_SDK_2 = 'the Python SDK 2.3.0';
const PYTHON_SDK_2_4 = 'the Python SDK 2.4.1';
const GO_SDK = 'the Go SDK 1.9.1';
const RUBY_SDK = 'the Ruby SDK 1.16.0';
const EVERY_SDK = 'each SDK for TypeScript (1.32.3, 2.6.0) and Python (1.28.1)';

/**
 * Where an official SDK, set up as its documentation says, departs from the specification and no client is harmed.
 * A failure that names an entry as its `deviation` is advisory. A missing security guard is never an entry.
 */
export const SDK_DEVIATIONS = {
  cursorIgnored: { sdk: EVERY_SDK, behavior: 'A list that has only one page ignores the cursor.' },
  unknownToolResult: { sdk: `${SDK_1} (and ${PYTHON_SDK})`, behavior: 'An unknown tool gets a result with `isError`.' },
  resourceInvalidParams: { sdk: SDK_1, behavior: 'Before 2026-07-28, an unknown resource gets error -32602.' },
  errorCodeZero: {
    sdk: PYTHON_SDK,
    behavior: 'An unknown prompt or resource, or a missing prompt argument, gets error 0.',
  },
  promptInternalError: {
    sdk: PYTHON_SDK_2,
    behavior: 'From 2026-07-28, an unknown prompt or a missing prompt argument gets error -32603.',
  },
  emptyCompletion: {
    sdk: PYTHON_SDK,
    behavior: 'A completion for an unknown prompt has no values.',
  },
  unknownMethodCode: { sdk: PYTHON_SDK, behavior: 'An unknown method gets error -32602.' },
  unknownMethodText: {
    sdk: GO_SDK,
    behavior: 'Before 2026-07-28, an unknown method gets HTTP 400 and a text that starts with "JSON RPC not handled".',
  },
  invalidLogLevelAccepted: {
    sdk: `${GO_SDK} (and ${RUBY_SDK})`,
    behavior: 'In a server on that SDK, an invalid log level gets a result.',
  },
  discoveryWithoutMeta: {
    sdk: GO_SDK,
    behavior: 'In a server on that SDK, on stdio, a `server/discover` without a version gets error -32601.',
  },
  discoveryAtAnyVersion: {
    sdk: RUBY_SDK,
    behavior: 'In a server on that SDK, on stdio, a `server/discover` with an unsupported version gets a result.',
  },
  serverInfoOnlyInDiscovery: {
    sdk: RUBY_SDK,
    behavior: 'In a server on that SDK, only the result of `server/discover` has `serverInfo`.',
  },
  emptyValueWithoutText: {
    sdk: `${PYTHON_SDK} (and 2.4.1)`,
    behavior: 'A tool that returns `None` or an empty list has that value as its structured `result`, and no content.',
  },
  invalidParamsCode: {
    sdk: SDK_1,
    behavior: 'Invalid params get error -32603, whose message is a list of validation issues.',
  },
  invalidRequestCode: {
    sdk: SDK_1,
    behavior: 'JSON that is not a JSON-RPC message gets HTTP 400, error -32700 and a null id.',
  },
  placeholderErrorId: {
    sdk: PYTHON_SDK,
    behavior: 'An invalid message gets HTTP 400 and error -32700 or -32602 with the id "server-error".',
  },
  invalidRequestAsParams: {
    sdk: PYTHON_SDK_2,
    behavior:
      'Before 2026-07-28, a batch or JSON that is not a JSON-RPC message gets HTTP 400, error -32602 and a null id.',
  },
  olderHeaderNeedsSession: {
    sdk: PYTHON_SDK_2,
    behavior:
      'A 2026-07-28 request whose `MCP-Protocol-Version` names a revision with sessions gets HTTP 400, error -32600 and a null id.',
  },
  olderHeaderUnknownMethod: {
    sdk: PYTHON_SDK_2_4,
    behavior:
      'Without sessions, a `server/discover` whose `MCP-Protocol-Version` names an older revision gets HTTP 200 and error -32601.',
  },
  invalidUtf8Status: {
    sdk: PYTHON_SDK,
    behavior: 'A body that is not UTF-8 gets HTTP 500 and an error with the id "server-error".',
  },
  emptyBatchAccepted: { sdk: SDK_1, behavior: 'The body `[]` gets HTTP 202.' },
  invalidLineIgnored: { sdk: EVERY_SDK, behavior: 'On stdio, a line that is not a valid message gets no response.' },
  stdioBatchIgnored: { sdk: EVERY_SDK, behavior: 'On stdio, a batch gets no response.' },
  httpBatchRejected: { sdk: PYTHON_SDK, behavior: 'A batch gets HTTP 400 and an error with the id "server-error".' },
  singleMessageOnly: {
    sdk: `${PYTHON_SDK_2_4} (and ${RUBY_SDK})`,
    behavior: 'A batch gets HTTP 400 and error -32600, with the message of that SDK.',
  },
  noPrimingEvent: {
    sdk: EVERY_SDK,
    behavior: 'Without an event store, a stream has no event ids and no priming event.',
  },
  challengeWithoutScope: {
    sdk: PYTHON_SDK,
    behavior:
      'Neither the 401 nor the 403 challenge has `scope`. Both have `resource_metadata`, whose document lists the scopes.',
  },
  progressOnGetStream: {
    sdk: PYTHON_SDK,
    behavior: 'FastMCP sends progress on the GET stream.',
  },
  taskMemberRejected: {
    sdk: SDK_1,
    behavior: 'Without the `tasks` capability, a request with a `task` member gets error -32603.',
  },
  taskRequiredResult: {
    sdk: SDK_1,
    behavior: 'A plain call of a tool that requires a task gets a result with `isError`.',
  },
  taskForbiddenCode: {
    sdk: SDK_1,
    behavior: 'A call with `task` of a tool without task support gets error -32602.',
  },
  resourceMetadataOnly: {
    sdk: PYTHON_SDK,
    behavior: 'At 2025-03-26, a resource server has only the resource metadata of the later revisions.',
  },
  progressAfterCancellation: {
    sdk: '@modelcontextprotocol/server 2.6.0',
    behavior: 'On stdio, a tool that ignores its abort signal still sends progress after a cancellation.',
  },
  uncheckedClientCapability: {
    sdk: `${SDK_1} (and ${PYTHON_SDK})`,
    behavior:
      "In a server on that SDK, a tool's request for sampling or, in Python, elicitation in any mode is sent without a check of the client's capabilities.",
  },
  newerContent: {
    sdk: SDK_1,
    behavior: 'Passes on content of a later revision, such as a resource link at 2025-03-26.',
  },
  laterVersionIgnored: {
    sdk: '@modelcontextprotocol/server 2.6.0',
    behavior: 'On stdio, a request with an unsupported version is served if a valid request preceded it.',
  },
  logLevelIgnored: {
    sdk: SDK_1,
    behavior:
      'In a server on an official SDK, before 2026-07-28, a log message that a tool sends with `sendNotification` is not filtered by level.',
  },
  nonAsciiHeader: {
    sdk: `@modelcontextprotocol/server 2.6.0 (and ${PYTHON_SDK_2})`,
    behavior: 'An `Mcp-Param` header with a non-ASCII character is accepted if it equals its argument.',
  },
  undeclaredNotifications: {
    sdk: PYTHON_SDK,
    behavior:
      'In a server on that SDK, log messages and change notifications are sent although no setting declares them.',
  },
} as const satisfies Record<string, SdkDeviation>;
