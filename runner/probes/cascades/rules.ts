import { findHeader } from '../../mcp/headers.js';
import { findRpcMethod } from '../../mcp/json-rpc.js';
import { type Check, type Exchange, type Lane, TRAFFIC_SCENARIO } from '../../model/check.js';
import { REQUIREMENTS } from '../../requirements/index.js';
import type { TrafficCheckId, TrafficResults } from '../traffic/results.js';

export interface CauseContext {
  getTraffic(lane: Lane): TrafficResults;
}

/** Returns true if the fault that `leader` reports also explains `check`. */
type CauseRule = (check: Check, leader: Check, context: CauseContext) => boolean;

/** A row links the checks that match `checks` to one that matches `leader`. Both match `scenario:id`. */
interface Overlap {
  leader: RegExp;
  checks: RegExp;
  condition?: CauseRule;
}

/** No check can read a message that violates one of these rules. */
const UNREADABLE_MESSAGE_RULES: string[] = ['encoding', 'http-response', 'event-complete', 'envelope', 'response-id'];
/** The suite's client also rejects a message that violates one of these. */
const INVALID_MESSAGE_RULES: string[] = ['result-schema', 'message-schema', 'input-required', 'stream-messages'];

const getName = ({ scenario, id }: Check): string => `${scenario}:${id}`;

export const isProbeCheck = ({ scenario }: Check): boolean => scenario.startsWith('probe/');

const getEvidence = ({ exchanges }: Check): Exchange | undefined => exchanges?.at(-1);

function hasLostSession(check: Check): boolean {
  const { request, response } = getEvidence(check) ?? {};
  return response?.status === 404 && findHeader(request?.headers, 'mcp-session-id') !== undefined;
}

function isAboutToolSchema(check: Check, _leader: Check, { getTraffic }: CauseContext): boolean {
  if (check.revision === 'any') return false;
  const { path = [], expected = '' } = getTraffic(check.lane).summarize(check.revision, 'result-schema').example ?? {};
  return /\b(in|out)putSchema\b/.test(`${path.join(' ')} ${expected}`);
}

/** The suite's client starts each session with this id. */
function hasRequestIdZero({ exchanges = [] }: Check): boolean {
  return exchanges.some(({ request }) => /"id":0[,}]/.test(request.body));
}

function findErrorCode(check: Check): string | undefined {
  return /"code"\s*:\s*(-?\d+)/.exec(getEvidence(check)?.response?.body ?? '')?.[1];
}

const OVERLAPS: Overlap[] = [
  // These checks cause the fault deliberately, and so describe it better than the rule that observes it.
  { leader: /^probe\/http:content-type$/, checks: /^probe\/traffic:(encoding|envelope|http-response)$/ },
  { leader: /^probe\/http:(notification|response)-accepted$/, checks: /^probe\/traffic:http-response$/ },
  { leader: /^probe\/features:unknown-resource$/, checks: /^probe\/traffic:error-code$/ },
  {
    leader: /^probe\/json-rpc:((integer|string|error|invalid)-id|utf-8|split-message|notification-unanswered)$/,
    checks: /^probe\/traffic:(response-id|single-response)$/,
  },
  {
    leader: /^probe\/catalogue:schemas-compile$/,
    checks: /^probe\/traffic:result-schema$/,
    condition: isAboutToolSchema,
  },
  { leader: /^probe\/catalogue:schemas-compile$/, checks: /^probe\/compatibility:draft-07$/ },
  { leader: /^probe\/features:tool-names$/, checks: /^probe\/compatibility:tool-name$/ },
  { leader: /^probe\/traffic:(envelope|(result|message)-schema|input-required)$/, checks: /:wire-schema-valid$/ },
  { leader: /^probe\/origin:foreign-origin-post$/, checks: /^(probe\/origin:.*-origin|dns-rebinding.*-rejected$)/ },
  { leader: /^probe\/sessions:(isolation|id-unique)$/, checks: /:/, condition: hasLostSession },
  {
    leader: /^probe\/json-rpc:split-message$/,
    checks: /^probe\/json-rpc:(concurrent-requests|json-syntax)$/,
    condition: (check, leader) => check.reason?.actual === leader.reason?.actual,
  },
  {
    leader: /^probe\/json-rpc:integer-id$/,
    checks: /^(?!probe\/).*:scenario$/,
    condition: (check, leader) => hasRequestIdZero(check) && hasRequestIdZero(leader),
  },
  {
    leader: /^probe\/http:method-header$/,
    checks: /^(probe\/calls:param-header-required|server-stateless:sep-2575-http-server-header-mismatch-400)$/,
    condition: (check, leader) => findErrorCode(check) !== undefined && findErrorCode(check) === findErrorCode(leader),
  },
  { leader: /^probe\/streaming:events-arrive$/, checks: /^probe\/streaming:events-arrive-gzip$/ },
  { leader: /^probe\/streaming:stream-opens$/, checks: /^probe\/streaming:stream-opens-gzip$/ },
  {
    leader: /^server-stateless:sep-2575-server-sends-subscription-ack$/,
    checks: /^(probe\/streaming:events-arrive|server-stateless:sep-2575-server-tags-subscription-id)$/,
    condition: (_check, leader) => leader.reason?.actual === 'no message',
  },
];

const isKnownOverlap: CauseRule = (check, leader, context) =>
  OVERLAPS.some(
    (overlap) =>
      overlap.leader.test(getName(leader)) &&
      overlap.checks.test(getName(check)) &&
      (overlap.condition?.(check, leader, context) ?? true),
  );

/** The request that shows the failure got a message that violates the passive rule of `leader`. */
const hasInvalidMessage: CauseRule = (check, { scenario, id, lane }, { getTraffic }) => {
  if (scenario !== TRAFFIC_SCENARIO || check.scenario === TRAFFIC_SCENARIO) return false;
  const isFatal = UNREADABLE_MESSAGE_RULES.includes(id) || (INVALID_MESSAGE_RULES.includes(id) && !isProbeCheck(check));
  return (
    isFatal && !!check.exchanges?.some((exchange) => getTraffic(lane).isViolatedIn(id as TrafficCheckId, exchange))
  );
};

/** Returns the method, status and body of an error response, without what differs between two requests. */
function getErrorSignature(check: Check): string | undefined {
  const { request, response } = getEvidence(check) ?? {};
  if (!request || !response || (response.status < 400 && !/"error"\s*:/.test(response.body))) return undefined;
  const body = response.body.replace(/^id:.*|"id"\s*:\s*("[^"]*"|[-\w]+)|mcp-testbed-[\w-]+/gm, '');
  return `${findRpcMethod(request.body) ?? request.method} ${response.status} ${body}`;
}

/** The evidence of a suite check is a guess, so two of them share an error only if it is a server error. */
const hasSameError: CauseRule = (check, leader) =>
  (isProbeCheck(leader) || (!isProbeCheck(check) && (getEvidence(leader)?.response?.status ?? 0) >= 500)) &&
  getErrorSignature(check) !== undefined &&
  getErrorSignature(check) === getErrorSignature(leader);

/** The suite appends the variant of a check, such as a method name, to its id. */
function isListed(check: Check, names: string[]): boolean {
  const name = getName(check);
  return names.some((listed) => name === listed || (!isProbeCheck(check) && name.startsWith(`${listed}-`)));
}

/** Two probe checks of one requirement test different cases, unless they have the same fix. */
const hasSameRequirement: CauseRule = (check, leader) =>
  (!isProbeCheck(check) || (isProbeCheck(leader) && check.fix === leader.fix)) &&
  REQUIREMENTS.some((row) => 'checks' in row && isListed(check, row.checks) && isListed(leader, row.checks));

/** From the strongest evidence to the weakest. */
export const CAUSE_RULES: CauseRule[] = [isKnownOverlap, hasInvalidMessage, hasSameRequirement, hasSameError];
