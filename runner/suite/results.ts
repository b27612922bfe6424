import type { RunContext } from '../engine/run-context.js';
import type { Finding, ScenarioKey, Status } from '../model/check.js';
import { formatScenarioName } from '../model/check.js';
import { truncateAtWord } from '../model/truncate.js';

/** A check as the suite writes it. */
export interface RawCheck {
  id: string;
  name?: string;
  description?: string;
  status: string;
  timestamp?: string;
  errorMessage?: string;
  specReferences?: { url?: string }[];
  details?: Record<string, unknown>;
}

/** The check that the suite adds to every scenario: all messages match the JSON Schema of the revision. */
export const WIRE_SCHEMA_CHECK = 'wire-schema-valid';

const STATUS_BY_RAW_STATUS: Record<string, Status> = {
  SUCCESS: 'pass',
  FAILURE: 'fail',
  WARNING: 'warn',
  SKIPPED: 'skip',
};

/** Paths that the suite cites and that the specification does not have. */
const PATH_CORRECTIONS: [citedPath: string, correctPath: string][] = [
  ['/2025-06-18/server/utilities/progress', '/2025-06-18/basic/utilities/progress'],
  ['/2025-06-18/server/utilities/sampling', '/2025-06-18/client/sampling'],
  ['/2025-06-18/server/utilities/elicitation', '/2025-06-18/client/elicitation'],
  ['/draft/basic/utilities/mrtr', '/2026-07-28/basic/patterns/mrtr'],
];

function getSpecUrl({ specReferences }: RawCheck): string | undefined {
  const citedUrl = specReferences?.find(({ url }) => url)?.url;
  return (
    citedUrl &&
    PATH_CORRECTIONS.reduce((url, [citedPath, correctPath]) => url.replace(citedPath, correctPath), citedUrl)
  );
}

/** The suite prints ids without their types, so a number that came back as a string reads "expected 101, got 101". */
function addIdTypes(message: string): string {
  return message.replace(/^(Expected error response id) (\d+), got \2$/, '$1 $2 (a number), got "$2" (a string)');
}

/** Converts a check of the suite. An INFO entry is not a check, and an unknown status is a failure. */
export function toFinding(raw: RawCheck): Finding | undefined {
  if (raw.status === 'INFO') return undefined;
  const status = STATUS_BY_RAW_STATUS[raw.status] ?? 'fail';
  const explanations =
    status === 'pass' ? [] : [raw.errorMessage, raw.details?.reason, raw.details?.message, raw.details?.note];
  const message =
    [...explanations, raw.description, raw.name].find(
      (text): text is string => typeof text === 'string' && text !== '',
    ) ?? raw.id;
  const finding: Finding = { id: raw.id, status, message: addIdTypes(message), spec: getSpecUrl(raw) };
  if (status === 'pass') return finding;
  const reason =
    status === 'skip' ? { code: 'suite-skip' } : { code: 'suite-failure', actual: truncateAtWord(message) };
  return { ...finding, reason };
}

/** Saves the suite's own result as `raw/<target>/<lane>/<side>/<revision>/<scenario>/checks.json`. */
export function saveRawResult({ emit }: RunContext, key: ScenarioKey, raws: RawCheck[]): void {
  emit({ type: 'file', path: `raw/${formatScenarioName(key)}/checks.json`, content: raws });
}
