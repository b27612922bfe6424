import { type ApplicabilityContext, findUnmetPrerequisite } from '../../engine/prerequisites.js';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import { getFeature, listDestructiveTools, listFixtures } from '../../model/fixture-features.js';
import { type RawCheck, toFinding, WIRE_SCHEMA_CHECK } from '../results.js';
import { findResultDefect } from './fixture-results.js';
import { type BlockedRequest, formatAllowFlag } from './request-filter.js';
import type { Rule } from './rule.js';
import { COMMON_CHECKS, SCENARIOS } from './scenario-rules.js';

const FIXTURE_PAGE = 'docs/fixture-surface.md';
/** The suite's skips for something optional that the server lacks. None of these messages quotes the server. */
const NOT_APPLICABLE_SKIP = /^(Server |Every entry |skills\/list returned no entries).* not applicable/;

/** What determines the meaning of a scenario's checks. */
export interface MappingContext extends ApplicabilityContext {
  scenario: string;
  allowTools: string[];
}

/** What the suite and the relay recorded in one scenario. */
export interface SuiteOutput {
  raws: RawCheck[];
  blockedRequests: BlockedRequest[];
  exchanges: Exchange[];
}

function matchesId(pattern: string, id: string): boolean {
  return pattern.endsWith('*') ? id.startsWith(pattern.slice(0, -1)) : id === pattern;
}

/** Returns the rule for a check id, or undefined if the table does not classify the id. */
export function findRule(scenario: string, id: string): Rule | undefined {
  const rule = SCENARIOS[scenario];
  if (!rule) return undefined;
  const checkRules = Object.entries({ ...COMMON_CHECKS, ...rule.checks });
  return checkRules.find(([pattern]) => matchesId(pattern, id))?.[1] ?? (rule.checks ? undefined : {});
}

/** Returns false for the scenario of an extension that the server does not declare. */
export function isOffered({ scenario, profile }: MappingContext): boolean {
  const extension = SCENARIOS[scenario]?.extension;
  return !extension || profile.capabilities.includes(extension);
}

function buildBlockedFinding(id: string, { method, name, allowFlag }: BlockedRequest): Finding {
  const cause =
    name === undefined ? `${method}, which may use product data` : `${method} for ${name}, which is not a fixture`;
  return {
    id,
    status: 'not-applicable',
    message: `The check requires ${cause}.${allowFlag ? ` Allow it with ${allowFlag}.` : ''}`,
    reason: allowFlag ? { code: 'not-allowed', subject: allowFlag } : { code: 'request-blocked', subject: method },
  };
}

function checkFixtures(fixtures: string[], id: string, context: MappingContext): Finding | undefined {
  const { profile, requireFixtures, allowTools } = context;
  const destructiveTools = listDestructiveTools(profile);
  const usableNames = [...listFixtures(profile), ...destructiveTools.filter((name) => allowTools.includes(name))];
  const missingNames = fixtures.filter((name) => !usableNames.includes(name));
  const [name] = missingNames;
  if (name === undefined) return undefined;
  if (!requireFixtures && missingNames.every((missingName) => destructiveTools.includes(missingName))) {
    return buildBlockedFinding(id, { method: 'tools/call', name, allowFlag: formatAllowFlag('--allow-tool', name) });
  }
  const cause = requireFixtures ? 'which --require-fixtures requires' : 'but lists other fixtures of the same feature';
  return {
    id,
    status: 'fail',
    message: `The server does not list the fixture ${missingNames.join(', ')}, ${cause}.`,
    reason: { code: 'fixture-missing', subject: missingNames.join(', ') },
    fix: `Add the fixture as ${FIXTURE_PAGE} describes, without destructiveHint, or call registerFixtures().`,
    ...(requireFixtures && { scored: true }),
  };
}

/** Returns the finding that replaces the suite's result if the server does not meet the prerequisites of `rule`. */
function checkRule(rule: Rule, id: string, context: MappingContext): Finding | undefined {
  const { fixtures = [] } = rule;
  const unmet = findUnmetPrerequisite({ feature: fixtures[0] ? getFeature(fixtures[0]) : undefined, ...rule }, context);
  if (unmet) return { id, status: 'not-applicable', ...unmet };
  if (rule.origin && !context.admitsOrigin) {
    const message = 'The server accepts none of the tested Origin values. Pass an accepted one with --allowed-origin.';
    return { id, status: 'not-applicable', message, reason: { code: 'no-allowed-origin' } };
  }
  return fixtures.length > 0 ? checkFixtures(fixtures, id, context) : undefined;
}

/** Returns the result of a scenario that must not run, or undefined if the server meets its prerequisites. */
export function checkPrerequisites(context: MappingContext): Finding | undefined {
  return checkRule(SCENARIOS[context.scenario] ?? {}, WHOLE_SCENARIO, context);
}

/** Returns the blocked request that `raw` depends on. A failing check without a rule may depend on any of them. */
function findBlockedRequest(raw: RawCheck, scenario: string, requests: BlockedRequest[]): BlockedRequest | undefined {
  const rule = findRule(scenario, raw.id);
  if (!SCENARIOS[scenario]) return raw.status === 'SUCCESS' || raw.id === WIRE_SCHEMA_CHECK ? undefined : requests[0];
  const productMethod = rule?.getProductMethod?.(raw);
  return requests.find(({ method }) => method === productMethod);
}

function mapSuiteCheck(raw: RawCheck, output: SuiteOutput, context: MappingContext): Finding | undefined {
  const finding = toFinding(raw);
  if (!finding) return undefined;
  const { id, spec } = finding;
  const checkRuleEntry = findRule(context.scenario, id) ?? {};
  const unmet = checkRule(checkRuleEntry, id, context);
  if (unmet) return { spec, ...unmet };
  const blockedRequest = findBlockedRequest(raw, context.scenario, output.blockedRequests);
  if (blockedRequest) return { spec, ...buildBlockedFinding(id, blockedRequest) };

  const rule = { ...SCENARIOS[context.scenario], ...checkRuleEntry };
  const isUntestable = rule.mayBeUntestable && raw.details?.untestable === true && !context.requireFixtures;
  if (isUntestable || (finding.status === 'skip' && NOT_APPLICABLE_SKIP.test(finding.message))) {
    return { ...finding, status: 'not-applicable', reason: { code: 'nothing-to-test' } };
  }
  if (rule.isUndeclared?.(raw, context.profile.capabilities)) {
    const message = 'The server declares no capability that needs this request, and rejects it.';
    return { id, spec, status: 'not-applicable', message, reason: { code: 'nothing-to-test' } };
  }
  const fixtureFix = `Implement ${rule.fixtures?.[0]} as ${FIXTURE_PAGE} describes. If it already matches, the fault is in the SDK or its transport.`;
  const defect = finding.status === 'pass' && findResultDefect(raw);
  if (defect) {
    const message = `Expected ${defect.expected}, got ${defect.actual}.`;
    return { id, spec, status: 'fail', message, reason: { code: 'assertion-failed', ...defect }, fix: fixtureFix };
  }
  if (!isFailureOrWarning(finding)) return finding;
  if (rule.isConforming?.(raw, output.exchanges)) return { id, spec, status: 'pass', message: raw.description ?? id };
  if (rule.isSuiteTimeout?.(raw)) {
    return {
      ...finding,
      message: `The expected message did not arrive before the suite's timeout of at most 1.5 s: ${finding.message}`,
      reason: { code: 'timeout', expected: 'a message on the stream', actual: 'no message' },
      fix: 'Send and flush each message of a stream immediately.',
    };
  }
  return {
    ...finding,
    status: rule.isMust ? 'fail' : finding.status,
    fix: rule.fix ?? (rule.fixtures && fixtureFix),
    ...(id === WIRE_SCHEMA_CHECK && { scored: true }),
    ...(rule.isStricterThanSpec?.(raw, output.raws) && { scored: false }),
  };
}

/** Interprets the suite's checks for this server. Returns each finding with the check that it comes from. */
export function mapSuiteChecks(output: SuiteOutput, context: MappingContext): { finding: Finding; raw: RawCheck }[] {
  const results = output.raws.flatMap((raw) => {
    const finding = mapSuiteCheck(raw, output, context);
    return finding ? [{ finding, raw }] : [];
  });
  // One id can have several cases, of which the report keeps one. A pass must not hide a blocked case, and an
  // advisory failure must not hide a scored one.
  const hasCase = (id: string, predicate: (finding: Finding) => boolean): boolean =>
    results.some(({ finding }) => finding.id === id && predicate(finding));
  return results.filter(({ finding: { id, status, scored } }) => {
    if (status === 'pass') return !hasCase(id, ({ reason }) => reason?.code === 'not-allowed');
    return scored !== false || !hasCase(id, (other) => isFailureOrWarning(other) && other.scored !== false);
  });
}
