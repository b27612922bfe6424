import type { Check } from '../../model/check.js';
import type { GateProblem, RunError } from '../../model/run-result.js';
import { isSafeUrl, toSingleLine } from '../../util/text.js';
import { type Detail, formatErrorTitle, formatMessage, listDetails } from '../details.js';
import { type Failure, type FailureGroup, groupNonGatingFailures } from '../failures.js';
import { type Markup, markup } from '../markup.js';
import { formatProblemTitle } from '../summary.js';

/** The first card of this many groups is initially expanded. */
const EXPANDED_GROUP_COUNT = 5;

function renderDetailValue({ label, text }: Detail): Markup | string {
  if (label === 'Spec' && isSafeUrl(text)) return markup`<a href="${text}" rel="noreferrer">${text}</a>`;
  if (label === 'Rerun') return markup`<pre class="rerun">${text}</pre>`;
  return label === 'Exchange' || label === 'Log' ? markup`<pre>${text}</pre>` : text;
}

function renderDetails(subject: Partial<Check> | RunError): Markup {
  return markup`<dl>${listDetails(subject).map((detail) => markup`<dt>${detail.label}</dt><dd>${renderDetailValue(detail)}</dd>`)}</dl>`;
}

function renderFinding(subject: Check | RunError): Markup {
  return markup`<p class="message">${formatMessage(subject)}</p>${renderDetails(subject)}`;
}

export function renderErrorCard(error: RunError): Markup {
  return markup`<section class="card"><h2>${formatErrorTitle(error)}</h2>${renderFinding(error)}</section>`;
}

export function renderProblemCard(problem: GateProblem): Markup {
  const lines = problem.message
    .trimEnd()
    .split('\n')
    .map((line) => {
      const className = /^\s*\+/.test(line) ? 'added' : /^\s*-/.test(line) ? 'removed' : '';
      return markup`<span class="${className}">${`${line}\n`}</span>`;
    });
  return markup`<section class="card"><h3>${formatProblemTitle(problem)}</h3><pre>${lines}</pre></section>`;
}

/** Renders the gating and the non-gating failures. `cardIds` maps each check to the element id of its card. */
export function renderFailureCards(
  groups: FailureGroup[],
  checks: Check[],
): { gating: Markup | false; nonGating: Markup[]; cardIds: Map<Check, string> } {
  const cardIds = new Map<Check, string>();
  const renderCard = ({ name, location, check, occurrences }: Failure, badge: string, isOpen = false): Markup => {
    const id = `failure-${cardIds.size}`;
    for (const occurrence of occurrences) cardIds.set(occurrence, id);
    return markup`<details class="card" id="${id}"${isOpen && markup` open`}><summary><span class="badge ${badge}">${check.status}</span>
<code>${name}</code> <small>${location}</small><small class="preview">${toSingleLine(check.message, 200)}</small></summary>${renderFinding(check)}</details>\n`;
  };
  const sections = groups.map(({ cause, fix, failures }, groupIndex) => {
    const hasHeading = !!cause || (failures.length > 1 && !!fix);
    const cards = failures.map((failure, index) => {
      const check = hasHeading && !cause ? { ...failure.check, fix: undefined } : failure.check;
      return renderCard({ ...failure, check }, check.status, groupIndex < EXPANDED_GROUP_COUNT && index === 0);
    });
    if (!hasHeading) return cards;
    const title = cause ? `Cause: ${cause.summary}` : failures[0].check.scenario;
    return markup`<section class="group cause"><h3>${title}</h3>${renderDetails({ fix })}${cards}</section>`;
  });
  const nonGating = groupNonGatingFailures(checks).map(
    ({ title, failures }) =>
      markup`<section class="group"><h2>${title}</h2>${failures.map((failure) => renderCard(failure, 'non-gating'))}</section>`,
  );
  const gating = groups.length > 0 && markup`<section class="group"><h2>Gating failures</h2>${sections}</section>`;
  return { gating, nonGating, cardIds };
}
