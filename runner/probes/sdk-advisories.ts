import { type Check, isFailureOrWarning } from '../model/check.js';
import { describeDeviation, SDK_DEVIATIONS, type Sdk, type SdkDeviation } from '../model/sdk-deviations.js';

/**
 * The deviations that look like an ordinary fault, so that they apply only to a server that shows the SDK. Each
 * pattern matches the `scenario:id message` of a finding. A traffic rule sets `sdkDeviation` instead.
 */
const DEVIATIONS: [sdks: Sdk[], finding: RegExp, deviation: SdkDeviation][] = [
  [['go', 'ruby'], /^probe\/features:invalid-log-level .*, got a result\.$/, SDK_DEVIATIONS.invalidLogLevelAccepted],
  [['go'], /^server-stateless:\S+-request-meta-invalid-\S+ .*, got -32601$/, SDK_DEVIATIONS.discoveryWithoutMeta],
  [['ruby'], /^server-stateless:\S+-unsupported-version-error .*: undefined$/, SDK_DEVIATIONS.discoveryAtAnyVersion],
];

/** Makes each finding advisory that is a known deviation of the server's SDK. */
export function markSdkDeviations(checks: Check[], sdk: Sdk | undefined): Check[] {
  const deviations = DEVIATIONS.filter(([sdks]) => sdk && sdks.includes(sdk));
  return checks.map((check) => {
    if (!isFailureOrWarning(check)) return check;
    const deviation = deviations.find(([, pattern]) =>
      pattern.test(`${check.scenario}:${check.id} ${check.message}`),
    )?.[2];
    if (!deviation) return check;
    const message = `${check.message.replace(/\.?$/, '.')} ${describeDeviation(deviation)}`;
    return { ...check, status: 'warn', scored: false, message, reason: { ...check.reason, code: 'sdk-deviation' } };
  });
}
