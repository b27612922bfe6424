import { isJson } from '../../mcp/json-rpc.js';
import { TRAFFIC_SCENARIO } from '../../model/check.js';
import type { Sdk } from '../../model/sdk-deviations.js';
import { AssertionFailure, NotApplicable, quoteValue } from '../assertions.js';
import { identifySdk } from '../identify-sdk.js';
import { formatJsonPath } from '../json-path.js';
import { type CheckDefinition, defineCheck, type Probe } from '../probe.js';
import { TRAFFIC_CHECKS } from './checks.js';
import type { TrafficMonitor } from './monitor.js';
import type { RecordedViolation, TrafficCheckId } from './results.js';

function toFailure(violation: RecordedViolation, violationCount: number, sdk: Sdk | undefined): AssertionFailure {
  const { label, path, value, detail, exchange, sdkDeviation, ...details } = violation;
  const isQuotable = value !== undefined && value !== null && !isJson(value) && !Array.isArray(value);
  const sentences = [
    isQuotable && `The value is ${quoteValue(value)}.`,
    detail,
    violationCount > 1 && `The traffic has ${violationCount} violations of this rule.`,
  ];
  return new AssertionFailure({
    ...details,
    ...(sdk && sdkDeviation?.sdks.includes(sdk) && { deviation: sdkDeviation.deviation }),
    subject: path ? `${label} at ${formatJsonPath(path)}` : label,
    detail: sentences.filter(Boolean).join(' '),
    exchanges: [exchange],
  });
}

function defineTrafficCheck(id: TrafficCheckId): CheckDefinition {
  return defineCheck({
    id,
    ...TRAFFIC_CHECKS[id],
    async run({ http, revision, discovery }) {
      const monitor = http.endpoint.observer as TrafficMonitor;
      const { appliedCount, violationCount, example } = monitor.results.summarize(revision, id);
      if (example) throw toFailure(example, violationCount, identifySdk(discovery));
      if (appliedCount === 0)
        throw new NotApplicable('not-observed', 'The server sent no message that this rule applies to.');
    },
  });
}

export const traffic: Probe = {
  name: TRAFFIC_SCENARIO,
  summary: 'Every message that the server sent during the run, in any scenario.',
  phase: 'traffic',
  checks: (Object.keys(TRAFFIC_CHECKS) as TrafficCheckId[]).map(defineTrafficCheck),
};
