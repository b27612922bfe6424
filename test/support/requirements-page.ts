import { formatRevisionRange } from '../../runner/engine/prerequisites.js';
import { buildSpecUrl } from '../../runner/model/revision.js';
import { REQUIREMENT_SECTIONS, REQUIREMENTS } from '../../runner/requirements/index.js';
import { getSpecPath, getSummary, listRevisions, type Requirement } from '../../runner/requirements/requirement.js';

const countRows = (key: string): number => REQUIREMENTS.filter((requirement) => key in requirement).length;

function formatLevel(requirement: Requirement): string {
  if ('must' in requirement) return 'MUST';
  return requirement.mustSince ? `SHOULD; MUST from ${requirement.mustSince}` : 'SHOULD';
}

function formatScope(requirement: Requirement): string {
  const { transport, capability, condition } = requirement;
  const parts = [
    formatRevisionRange(requirement),
    transport?.replace('http', 'HTTP'),
    capability && `\`${capability}\``,
    condition,
  ];
  return parts.filter(Boolean).join(', ') || 'all';
}

function formatVerification(requirement: Requirement, gaps: string[]): string {
  if ('unobservable' in requirement) return `Not observable. ${requirement.unobservable}`;
  if ('unchecked' in requirement) return `**No check yet.** ${requirement.unchecked}`;
  const names = requirement.checks.map((name) => `\`${name}\``).join(', ');
  return gaps.length > 0 ? `${names}. **No check yet** for ${gaps.join(', ')}.` : names;
}

/** Returns docs/requirements.md. `listGaps` names the revisions and transports at which no mapped check runs. */
export function renderRequirementsPage(listGaps: (requirement: Requirement) => string[]): string {
  const formatRow = (requirement: Requirement): string => {
    const revision = listRevisions(requirement).at(-1);
    const path = getSpecPath(requirement, revision);
    const link = `[\`${requirement.id}\`](${path.startsWith('https://') ? path : buildSpecUrl(revision, path)})`;
    const cells = [link, formatLevel(requirement), formatScope(requirement), getSummary(requirement)];
    return `| ${[...cells, formatVerification(requirement, listGaps(requirement))].join(' | ')} |`;
  };
  const sections = REQUIREMENT_SECTIONS.flatMap(({ title, requirements }) => [
    `\n## ${title}\n`,
    '| Id | Level | Applies to | Requirement | Verified by |\n| --- | --- | --- | --- | --- |',
    ...requirements.map(formatRow),
  ]);
  return `# Requirements

<!-- Generated from runner/requirements/ by \`npm run generate:requirements\`. -->

This page paraphrases the MUST and SHOULD statements that the four revisions and JSON-RPC 2.0 make about a server, with
closely related ones in one row. It leaves out those about clients, authorization servers, custom transports and
extensions. Of the ${REQUIREMENTS.length} requirements, ${countRows('checks')} have a check that needs no fixtures, ${countRows('unchecked')} are observable and have no check yet, and
${countRows('unobservable')} cannot be observed from outside the server.

Each report says how many of the applicable requirements the run verified, at each revision. A requirement is verified
when one of its checks passed, and none failed or warned. \`requirements[].unverified\` in report.json has the ids of the
observable ones that were not. To verify more, allow tools, prompts and resources by name, and use \`--issuer\`.
${sections.join('\n')}
`;
}
