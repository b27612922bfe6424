import type { Exchange } from '../../model/check.js';
import type { Revision } from '../../model/revision.js';
import type { Sdk, SdkDeviation } from '../../model/sdk-deviations.js';
import type { FailureDetails } from '../assertions.js';
import type { JsonPath } from '../json-path.js';

const MAX_REQUEST_KEY_COUNT = 2000;
const REQUEST_KEY_LENGTH = 1000;

export type TrafficCheckId =
  | 'encoding'
  | 'http-response'
  | 'event-complete'
  | 'envelope'
  | 'response-id'
  | 'single-response'
  | 'result-schema'
  | 'message-schema'
  | 'input-required'
  | 'error-code'
  | 'meta-keys'
  | 'server-info'
  | 'trace-context'
  | 'request-id'
  | 'request-after-initialized'
  | 'client-capabilities'
  | 'server-capabilities'
  | 'sampling-request'
  | 'elicitation-urls'
  | 'elicitation-secrets'
  | 'progress-token'
  | 'progress-increases'
  | 'cancellation'
  | 'log-level'
  | 'resource-updates'
  | 'subscription'
  | 'subscription-end'
  | 'stream-messages'
  | 'stream-after-response'
  | 'event-id';

export interface Violation extends Pick<FailureDetails, 'expected' | 'actual' | 'detail' | 'level' | 'deviation'> {
  /** Becomes the `deviation` if the server is on one of `sdks`. */
  sdkDeviation?: { sdks: Sdk[]; deviation: SdkDeviation };
  /** Where in the message. */
  path?: JsonPath;
  /** The offending value, which the message quotes unless it is an object or an array. */
  value?: unknown;
}

export interface RecordedViolation extends Violation {
  /** Names the message, such as `The response to tools/list`. */
  label: string;
  exchange: Exchange;
}

export interface Tally {
  /** How often the rule was applied. */
  appliedCount: number;
  violationCount: number;
  example?: RecordedViolation;
}

/** Sorts the most severe first, and otherwise by text, so that the example does not depend on timing. */
function getSortKey({ level, deviation, sdkDeviation, expected, actual }: Violation): string {
  const rank = deviation || level === 'ADVISORY' ? 2 : sdkDeviation || level === 'SHOULD' ? 1 : 0;
  return `${rank} ${expected} ${actual}`;
}

function selectExample(...candidates: (RecordedViolation | undefined)[]): RecordedViolation | undefined {
  const [first, second] = candidates;
  return first && second && getSortKey(second) < getSortKey(first) ? second : (first ?? second);
}

/** Identifies a request without its id, which the stdio bridge replaces. A client may repeat a request. */
function getRequestKey(id: TrafficCheckId, { request }: Exchange): string {
  return `${id} ${request.body
    .trim()
    .replace(/"id":("[^"]*"|-?\d+)/, '')
    .slice(0, REQUEST_KEY_LENGTH)}`;
}

/** What the rules found on one lane. Its size is bounded. */
export class TrafficResults {
  readonly #tallies = new Map<string, Tally>();
  readonly #requestKeys = new Set<string>();

  /** `revision` is undefined for traffic outside any known revision. */
  record(revision: Revision | undefined, id: TrafficCheckId, violation?: RecordedViolation): void {
    const tally = this.#getTally(revision, id);
    tally.appliedCount++;
    if (!violation) return;
    tally.violationCount++;
    tally.example = selectExample(tally.example, violation);
    if (this.#requestKeys.size < MAX_REQUEST_KEY_COUNT) this.#requestKeys.add(getRequestKey(id, violation.exchange));
  }

  /** Whether the request of `exchange` got a message that violates the rule `id`. */
  isViolatedIn(id: TrafficCheckId, exchange: Exchange): boolean {
    return this.#requestKeys.has(getRequestKey(id, exchange));
  }

  /** Includes the violations outside any known revision. */
  summarize(revision: Revision, id: TrafficCheckId): Tally {
    const own = this.#getTally(revision, id);
    const { violationCount, example } = this.#getTally(undefined, id);
    return {
      appliedCount: own.appliedCount + violationCount,
      violationCount: own.violationCount + violationCount,
      example: selectExample(own.example, example),
    };
  }

  #getTally(revision: Revision | undefined, id: TrafficCheckId): Tally {
    const key = `${revision} ${id}`;
    const tally = this.#tallies.get(key) ?? { appliedCount: 0, violationCount: 0 };
    this.#tallies.set(key, tally);
    return tally;
  }
}
