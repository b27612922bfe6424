import { uniq } from 'es-toolkit';
import { expect, test } from 'vitest';
import { readManualPage } from '../../test/support/manual.js';
import { formatRevisionRange, type Prerequisites } from '../engine/prerequisites.js';
import { SDK_DEVIATIONS } from '../model/sdk-deviations.js';
import { CONTAINER_PROBE } from './container.js';
import { CONTAINER_CHECKS } from './container-checks.js';
import { PROBES } from './index.js';
import { listCheckDescriptions, type Probe } from './probe.js';

// `npm run generate:probes` runs this file with --update, which rewrites the tables of docs/probes.md.

const containerProbe = {
  name: CONTAINER_PROBE,
  summary: 'The container, on disposable copies. Applies to an image or a Compose service.',
  checks: CONTAINER_CHECKS,
};

const formatCode = (text: string) => `\`${text}\``;

/** Pads the columns as the formatter does. */
function formatTable(header: string[], rows: string[][]) {
  const table = [header, ...rows].map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')));
  const widths = header.map((_, column) => Math.max(...table.map((cells) => cells[column].length)));
  const separator = widths.map((width) => '-'.repeat(width));
  return table
    .toSpliced(1, 0, separator)
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |\n`)
    .join('');
}

function formatPrerequisites(prerequisites: Prerequisites = {}) {
  const { transport, revisions, lane, capabilities = [], session, replicas, once } = prerequisites;
  const parts = [
    transport === 'http' ? 'HTTP' : transport,
    revisions && formatRevisionRange(revisions),
    lane && `${lane} lane`,
    ...capabilities.map(formatCode),
    session !== undefined && (session ? 'with sessions' : 'without sessions'),
    replicas && 'with replicas',
    once && 'once',
  ];
  return parts.filter(Boolean).join(', ');
}

function formatLevel(level: string | object) {
  if (typeof level === 'string') return level;
  return Object.entries(level)
    .map(([revision, value], index) => (index === 0 ? value : `${value} from ${revision}`))
    .join('; ');
}

function formatSection(probe: Probe, notes = '') {
  const rows = listCheckDescriptions(probe).map(({ id, requirement, prerequisites }) => [
    formatCode(id),
    formatLevel(requirement.level),
    formatPrerequisites(prerequisites),
    requirement.summary,
  ]);
  const scope = formatPrerequisites(probe.prerequisites);
  const table = formatTable(['Check', 'Level', 'Applies', 'Requirement'], rows);
  return `## ${probe.name}\n\n${probe.summary}${scope && ` Applies: ${scope}.`}\n\n${table}${notes}`;
}

test('docs/probes.md has the current table of each probe', async () => {
  // The introduction, and the notes that follow each table, are written by hand.
  const [introduction, ...sections] = readManualPage('probes.md').split(/\n(?=## probe\/)/);
  const findNotes = ({ name }: Probe) =>
    sections.find((section) => section.startsWith(`## ${name}\n`))?.replace(/^[\s\S]*?\n(\|.*\n)+/, '');
  const page = [
    introduction,
    ...[...PROBES, containerProbe].map((probe) => formatSection(probe, findNotes(probe))),
  ].join('\n');
  await expect(page).toMatchFileSnapshot('../../docs/probes.md');
});

test('docs/sdk-deviations.md has the current table', async () => {
  const [introduction] = readManualPage('sdk-deviations.md').split(/(?<=\n)(?=\|)/);
  const rows = Object.values(SDK_DEVIATIONS).map(({ sdk, behavior }) => [behavior, sdk]);
  const page = introduction + formatTable(['Behavior', 'Observed in'], rows);
  await expect(page).toMatchFileSnapshot('../../docs/sdk-deviations.md');
});

test.each(PROBES)('$name has unique kebab-case check ids, and only registered dependencies', (probe) => {
  const ids = listCheckDescriptions(probe).map(({ id }) => id);
  expect(uniq(ids).filter((id) => /^[a-z0-9]+(-[a-z0-9]+)*$/.test(id))).toEqual(ids);
  const allChecks = PROBES.flatMap(({ checks }) => checks);
  for (const dependency of probe.checks.flatMap(({ dependsOn = [] }) => dependsOn)) {
    expect(allChecks).toContain(dependency);
  }
});
