import { createHash } from 'node:crypto';
import { uniq } from 'es-toolkit';
import { type Check, STATUSES } from '../../model/check.js';
import type { Report } from '../../model/run-result.js';
import { toPrintable, toSafeJson, toSingleLine } from '../../util/text.js';
import { getNonGatingReason, groupGatingFailures, isGating, mergeErrors } from '../failures.js';
import { Markup, markup } from '../markup.js';
import {
  describeTargets,
  formatHeadline,
  listCompatibleChanges,
  listTargetRows,
  MAX_DETAILED_TARGET_COUNT,
  mergeCoverageNotes,
} from '../summary.js';
import { renderErrorCard, renderFailureCards, renderProblemCard } from './cards.js';
import { type CheckRow, startFilters } from './filters.js';
import { renderCauses, renderMatrix, renderTargets } from './overview.js';
import { STYLE } from './style.js';

const SCRIPT = `(${startFilters})()`;
const MAX_MESSAGE_LENGTH = 400;

function formatCspHash(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

function toCheckRow(check: Check, cardId: string | undefined): CheckRow {
  const { status, side, lane, revision } = check;
  const gateState = isGating(check) ? 'gating' : getNonGatingReason(check);
  const name = toSingleLine(`${check.scenario}:${check.id}`);
  const message = toSingleLine(check.message, MAX_MESSAGE_LENGTH);
  return { status, gateState, target: toPrintable(check.target), side, lane, revision, name, message, cardId };
}

function renderSelect(name: string, values: string[]): Markup | false {
  const options = values.map((value) => markup`<option value="${value}">${value}</option>`);
  return (
    values.length > 1 &&
    markup`<label>${name}<select name="${name}"><option value="">all</option>${options}</select></label>`
  );
}

function renderFilters(rows: CheckRow[]): Markup {
  const selects = (['target', 'side', 'lane', 'revision'] as const).map((key) =>
    renderSelect(key, uniq(rows.map((row) => row[key])).sort()),
  );
  return markup`<form id="filters" role="search" autocomplete="off" hidden><label>search<input type="search" name="search"></label>
${renderSelect('status', [...STATUSES, ...uniq(rows.flatMap(({ gateState }) => gateState ?? []))])}${selects}
<button type="button" id="clear">Clear</button><output id="count"></output></form>`;
}

function renderList(title: string, items: string[]): Markup | false {
  return items.length > 0 && markup`<h2>${title}</h2><ul>${items.map((text) => markup`<li>${text}</li>`)}</ul>`;
}

/** Renders a self-contained page. Only the filters and the table of all checks require its script. */
export function renderHtml(report: Report): string {
  const { reason, totals } = formatHeadline(report);
  const verdict = report.verdict.toUpperCase();
  const targetRows = listTargetRows(report);
  const groups = groupGatingFailures(report.checks);
  const { gating, nonGating, cardIds } = renderFailureCards(groups, report.checks);
  const checkRows = report.checks.map((check) => toCheckRow(check, cardIds.get(check)));
  const versions = [...describeTargets(report), ...Object.entries(report.versions)];
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${formatCspHash(STYLE)}; script-src ${formatCspHash(SCRIPT)}">
<title>${verdict} · mcp-testbed</title><style>${new Markup(STYLE)}</style></head><body>
<header class="${report.verdict}"><h1>${verdict}: ${reason}</h1><p>${totals} · mcp-testbed, ${report.startedAt.replace(/T(\d+:\d+).*Z$/, ' $1 UTC')}</p></header>
<main>${renderTargets(targetRows)}${targetRows.length > 1 && renderCauses(report, groups, cardIds)}
${mergeErrors(report.errors).map(renderErrorCard)}${renderMatrix(report, targetRows.length <= MAX_DETAILED_TARGET_COUNT)}
<div id="findings">${renderFilters(checkRows)}${gating}
${report.problems.length > 0 && markup`<h2>Gate problems</h2>${report.problems.map(renderProblemCard)}`}${nonGating}
${renderList('Compatible changes', listCompatibleChanges(report))}${renderList('Notices', report.notices)}${renderList('Not covered', mergeCoverageNotes(report))}
<details id="versions" class="section"><summary>Targets and versions</summary>
<dl>${versions.map(([name, value]) => markup`<dt>${name}</dt><dd>${value}</dd>`)}</dl></details>
<section id="checks" hidden><h2>Checks</h2><div class="scroll"><table><thead><tr><th scope="col">status</th><th scope="col">check</th>
<th scope="col">location</th><th scope="col">message</th></tr></thead><tbody id="rows"></tbody></table></div>
<button type="button" id="more">Show more</button></section></div></main>
<script type="application/json" id="data">${new Markup(toSafeJson(checkRows))}</script>
<script>${new Markup(SCRIPT)}</script></body></html>\n`.source;
}
