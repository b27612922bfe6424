import { type RpcResponse, UnexpectedResponseError } from '../mcp/session.js';
import { TimeoutError } from '../mcp/timeout.js';
import type { Exchange } from '../model/check.js';
import { describeDeviation, type SdkDeviation } from '../model/sdk-deviations.js';
import { truncateAtWord } from '../model/truncate.js';
import type { Level } from './probe.js';

export interface FailureDetails {
  /** What was sent or inspected, such as `POST with Origin null`. The message starts with it. */
  subject: string;
  /** Snapshots store `expected` and `actual`: keep hosts, ports, times, ids and the server's text out of them. */
  expected: string;
  actual: string;
  /** Sentences that follow in the message only. Variable values belong here or in `subject`. */
  detail?: string;
  /** Default: the last exchange that the check made. */
  exchanges?: Exchange[];
  log?: string;
  /** These override the definition. */
  fix?: string;
  level?: Level;
  specPath?: string;
  /** An entry of `SDK_DEVIATIONS` that matches the behavior exactly. It makes the failure advisory. */
  deviation?: SdkDeviation;
}

/** The server violates the requirement. The message is `<subject>: expected <expected>, got <actual>. <detail>`. */
export class AssertionFailure extends Error {
  constructor(readonly details: FailureDetails) {
    const { subject, expected, actual, detail, deviation } = details;
    const note = deviation && describeDeviation(deviation);
    super([`${subject}: expected ${expected}, got ${actual}.`, detail, note].filter(Boolean).join(' '));
  }
}

/** The requirement applies, but the check could not decide it. `code` is a stable kebab-case reason code. */
export class Skip extends Error {
  readonly status: 'skip' | 'not-applicable' = 'skip';

  constructor(
    readonly code: string,
    message: string,
    readonly subject?: string,
  ) {
    super(message);
  }
}

/** The requirement does not apply to this server. */
export class NotApplicable extends Skip {
  override readonly status = 'not-applicable';
}

export function assertThat(condition: unknown, details: FailureDetails): asserts condition {
  if (!condition) throw new AssertionFailure(details);
}

/** Describes a response with no text from the server, such as `HTTP 400 with error -32600`. */
export function describeResponse({ status, result, error, exchange }: RpcResponse): string {
  // This is the response of the stdio bridge, which the user never sees as HTTP.
  if (status === 502 && exchange.response?.body.startsWith('the server process ')) return 'a process exit';
  const code = typeof error?.code === 'number' ? error.code : 'without a numeric code';
  const content = error ? `error ${code}` : result ? 'a result' : 'no JSON-RPC response';
  return status === 200 ? content : `HTTP ${status} with ${content}`;
}

/** The `actual`, `detail` and `exchanges` of a failure that `response` shows. */
export function getResponseDetails(response: RpcResponse): Pick<FailureDetails, 'actual' | 'detail' | 'exchanges'> {
  const { result, error, exchange } = response;
  const text = result ? '' : String(error?.message ?? exchange.response?.body ?? '').trim();
  return {
    actual: describeResponse(response),
    detail: text ? `Response text: ${quoteValue(text)}.` : undefined,
    exchanges: [exchange],
  };
}

/** The same details for an error that a request threw. */
export function getRequestErrorDetails(error: Error): Pick<FailureDetails, 'actual' | 'detail' | 'exchanges'> {
  if (error instanceof UnexpectedResponseError) return getResponseDetails(error.answer);
  return {
    actual: error instanceof TimeoutError ? 'no response' : 'no valid response',
    detail: `Cause: ${error.message}.`,
  };
}

/** Asserts that `response` has a result, and returns it. */
export function assertResult(subject: string, response: RpcResponse): NonNullable<RpcResponse['result']> {
  assertThat(response.result, { subject, expected: 'a result', ...getResponseDetails(response) });
  return response.result;
}

/** Skips the check unless its control request, the correct form of the request under test, has a result. */
export function requireControl(subject: string, response: RpcResponse): void {
  if (!response.result) {
    throw new Skip('control-failed', `The control request (${subject}) got ${describeResponse(response)}.`);
  }
}

/** Formats a value from the server as truncated JSON. */
export function quoteValue(value: unknown): string {
  return truncateAtWord(JSON.stringify(value) ?? 'undefined', 300);
}

/** Formats the first three items of a list, and the count of the rest. */
export function formatTruncatedList(items: string[], separator = ', '): string {
  const shown = items.slice(0, 3).join(separator);
  return items.length > 3 ? `${shown} and ${items.length - 3} more` : shown;
}
