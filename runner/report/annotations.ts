import type { Report } from '../model/run-result.js';
import { escapeWorkflowCommands, toPrintable, toSingleLine, truncateText } from '../util/text.js';
import { formatErrorTitle, formatMessage } from './details.js';
import { groupGatingFailures, mergeErrors } from './failures.js';
import { formatProblemTitle } from './summary.js';

/** GitHub shows at most this many error annotations per step. */
const MAX_ANNOTATION_COUNT = 10;

function formatAnnotation(
  properties: Record<string, string | number | undefined>,
  lines: (string | undefined)[],
): string {
  const pairs = Object.entries(properties)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${toSingleLine(String(value), 200).replace(/[%:,]/g, encodeURIComponent)}`);
  const message = toPrintable(truncateText(lines.filter(Boolean).join('\n'))).replace(/[%\n]/g, encodeURIComponent);
  return `::error ${escapeWorkflowCommands(`${pairs.join(',')}::${message}`)}`;
}

/** Renders a GitHub workflow command for each run error, group of gating failures, and gate problem. */
export function renderAnnotations({ errors, checks, problems }: Report): string[] {
  const failureAnnotations = groupGatingFailures(checks).map(
    ({ cause, failures: [{ name, location, check }, ...others] }) => {
      const fix = cause?.fix ?? check.fix;
      return formatAnnotation({ title: cause?.summary ?? name }, [
        `${name} (${location})${others.length > 0 ? ` and ${others.length} more` : ''}`,
        formatMessage(check),
        fix && `Fix: ${fix}`,
        check.rerun && `Rerun: ${check.rerun}`,
      ]);
    },
  );
  return [
    ...mergeErrors(errors).map((error) =>
      formatAnnotation({ title: formatErrorTitle(error) }, [error.message, error.fix]),
    ),
    ...failureAnnotations,
    ...problems.map((problem) =>
      formatAnnotation({ title: formatProblemTitle(problem), file: problem.file, line: problem.line }, [
        problem.message,
      ]),
    ),
  ].slice(0, MAX_ANNOTATION_COUNT);
}
