import { uniq } from 'es-toolkit';
import type { Check } from '../../model/check.js';
import type { Report } from '../../model/run-result.js';
import { groupBy } from '../../util/collections.js';
import { formatCount, toSingleLine } from '../../util/text.js';
import { type FailureGroup, formatTargetNames, listAffectedTargets, mergeErrors } from '../failures.js';
import { type Markup, markup } from '../markup.js';
import { formatCounts, formatProblemTitle, listMatrixRows, type MatrixRow, type TargetRow } from '../summary.js';

const MAX_CAUSE_COUNT = 6;
const MAX_TEXT_LENGTH = 240;

const STATE_LABELS: Record<MatrixRow['state'], string> = {
  pass: '✓ Passed',
  fail: '✗ Failed',
  error: '? Unfinished',
  untested: '– Nothing tested',
};

export function renderTargets(rows: TargetRow[]): Markup | false {
  const items = rows.map(
    ({ name, verdict, counts, cause }) =>
      markup`<li><span class="badge ${verdict}">${verdict}</span> <b>${name}</b> <small title="${toSingleLine(cause || counts)}">${toSingleLine(cause || counts, MAX_TEXT_LENGTH)}</small></li>`,
  );
  return rows.length > 0 && markup`<ul id="targets" aria-label="Targets">${items}</ul>`;
}

/** Renders one row for each run error, group of gating failures and gate problem, with its targets. */
export function renderCauses(
  { errors, problems }: Report,
  groups: FailureGroup[],
  cardIds: Map<Check, string>,
): Markup | false {
  const renderRow = (title: Markup | string, text: string, targets = ''): Markup =>
    markup`<tr><th scope="row">${title}</th><td>${toSingleLine(text, MAX_TEXT_LENGTH)}</td><td>${targets}</td></tr>`;
  const rows = [
    ...mergeErrors(errors).map(({ message, target }) => renderRow('Run error', message, target)),
    ...groups.map((group) => {
      const [{ name, check }, ...others] = group.failures;
      const title = markup`<a href="#${cardIds.get(check)}">${name}</a>${others.length > 0 && ` and ${others.length} more`}`;
      return renderRow(title, group.cause?.summary ?? check.message, formatTargetNames(listAffectedTargets(group)));
    }),
    ...problems.map((problem) =>
      renderRow(formatProblemTitle(problem), problem.message, formatTargetNames(problem.targets ?? [])),
    ),
  ];
  const omittedCount = rows.length - MAX_CAUSE_COUNT;
  return (
    rows.length > 0 &&
    markup`<div class="scroll"><table id="causes"><thead><tr><th scope="col">cause</th><th scope="col">message</th><th scope="col">targets</th></tr></thead>
<tbody>${rows.slice(0, MAX_CAUSE_COUNT)}</tbody></table></div>${omittedCount > 0 && markup`<p><small>${formatCount(omittedCount, 'more cause')} below</small></p>`}`
  );
}

function renderCell(row: MatrixRow | undefined): Markup {
  if (!row) return markup`<td></td>`;
  const { state, target, side, lane, revision, counts, notes } = row;
  return markup`<td><a class="cell ${state}" href="#findings" data-target="${target}" data-side="${side}" data-lane="${lane}" data-revision="${revision}">
<b>${STATE_LABELS[state]}</b><small>${formatCounts(counts).replace(/(?<=\d) /g, '\u00a0')}</small><small><i>${notes.join(', ')}</i></small></a></td>`;
}

/** Renders a row per target and lane, and a column per revision. Clicking a cell filters the page to its checks. */
export function renderMatrix(report: Report, isOpen: boolean): Markup | false {
  const cells = listMatrixRows(report);
  const revisions = uniq(cells.map(({ revision }) => revision)).sort();
  const rows = groupBy(cells, ({ target, side, lane }) => `${target}/${side}/${lane}`).map((rowCells) => {
    const [{ target, side, lane }] = rowCells;
    const columns = revisions.map((revision) => renderCell(rowCells.find((cell) => cell.revision === revision)));
    return markup`<tr><th scope="row">${target}<small>${side} · ${lane}</small></th>${columns}</tr>`;
  });
  const headings = revisions.map(
    (revision) => markup`<th scope="col">${revision === 'any' ? 'any revision' : revision}</th>`,
  );
  return (
    cells.length > 0 &&
    markup`<details class="section"${isOpen && markup` open`}><summary>Lanes and revisions</summary><div class="scroll"><table id="matrix">
<thead><tr><td></td>${headings}</tr></thead><tbody>${rows}</tbody></table></div></details>`
  );
}
