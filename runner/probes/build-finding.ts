import { UnexpectedResponseError } from '../mcp/session.js';
import { TimeoutError } from '../mcp/timeout.js';
import type { Exchange, Finding } from '../model/check.js';
import { getErrorMessage } from '../model/errors.js';
import { buildSpecUrl, type Revision } from '../model/revision.js';
import { AssertionFailure, describeResponse, Skip } from './assertions.js';
import { type CheckDescription, type Level, resolveByRevision } from './probe.js';

const toSpecUrl = (revision: Revision, path: string): string =>
  path.startsWith('https://') ? path : buildSpecUrl(revision, path);

/** The fields that every result of `check` has. */
function buildBase({ id, requirement }: CheckDescription, revision: Revision): Pick<Finding, 'id' | 'scored' | 'spec'> {
  return {
    id,
    scored: resolveByRevision(requirement.level, revision) !== 'ADVISORY',
    spec: toSpecUrl(revision, resolveByRevision(requirement.specPath, revision)),
  };
}

export function buildPassFinding(check: CheckDescription, revision: Revision, message?: string): Finding {
  return { ...buildBase(check, revision), status: 'pass', message: message ?? check.requirement.summary };
}

/** Describes an error that is not an assertion: a timeout, a transport error or an unusable response. */
function describeError(error: unknown): Pick<Finding, 'message' | 'reason' | 'exchanges'> {
  const message = `A request failed: ${getErrorMessage(error)}.`;
  if (!(error instanceof UnexpectedResponseError)) {
    return { message, reason: { code: error instanceof TimeoutError ? 'timeout' : 'request-failed' } };
  }
  const reason = { code: 'unexpected-response', actual: describeResponse(error.answer) };
  return { message, reason, exchanges: [error.answer.exchange] };
}

/** Converts what `check` threw into its result. `exchanges` is the evidence if the error has none of its own. */
export function buildErrorFinding(
  check: CheckDescription,
  revision: Revision,
  error: unknown,
  exchanges: Exchange[] = [],
): Finding {
  const base = buildBase(check, revision);
  if (error instanceof Skip) {
    const { status, message, code, subject } = error;
    return { ...base, status, message, reason: { code, ...(subject && { subject }) } };
  }
  const details = error instanceof AssertionFailure ? error.details : undefined;
  const level: Level = details?.deviation
    ? 'ADVISORY'
    : (details?.level ?? resolveByRevision(check.requirement.level, revision));
  const failure = {
    ...base,
    status: level === 'MUST' ? 'fail' : 'warn',
    scored: level !== 'ADVISORY',
    fix: details?.fix ?? check.fix,
    exchanges: details?.exchanges ?? exchanges,
  } as const;
  if (!details) return { ...failure, ...describeError(error) };
  const { expected, actual, log, specPath } = details;
  return {
    ...failure,
    ...(specPath && { spec: toSpecUrl(revision, specPath) }),
    message: getErrorMessage(error),
    reason: { code: details.deviation ? 'sdk-deviation' : 'assertion-failed', expected, actual },
    log,
  };
}
