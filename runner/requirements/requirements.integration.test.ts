import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderRequirementsPage } from '../../test/support/requirements-page.js';
import { isInRevisionRange, type Prerequisites } from '../engine/prerequisites.js';
import { DEFAULT_SUITE_VERSION } from '../model/versions.js';
import { PROBES } from '../probes/index.js';
import { findRule } from '../suite/server/map-result.js';
import { loadSuite } from '../suite/suite.js';
import { packageRoot } from '../util/paths.js';
import { REQUIREMENTS } from './index.js';
import { listRevisions, type Requirement } from './requirement.js';

// `npm run generate:requirements` runs this file with --update, which rewrites docs/requirements.md.

const suite = await loadSuite({ suiteVersion: DEFAULT_SUITE_VERSION });
/** The suite does not list its check ids, so they are taken from the recorded run. */
const snapshot = readFileSync(join(packageRoot, 'conformance/snapshot.tsv'), 'utf8');

/** Returns every condition of a check, or undefined unless the check exists and needs no fixtures. */
function findPrerequisites(name: string): Prerequisites[] | undefined {
  const [scenario, id] = name.split(':');
  const probe = PROBES.find((it) => it.name === scenario);
  const check = probe?.checks.find((it) => it.id === id);
  if (probe) return check && [probe.prerequisites ?? {}, check.prerequisites ?? {}];
  const { revisions } = suite.scenarios.find((it) => it.side === 'server' && it.name === scenario) ?? {};
  const rule = findRule(scenario, id);
  if (!revisions || !rule || rule.fixtures || !snapshot.includes(`/${name}\t`)) return undefined;
  return [rule, { revisions: { since: revisions[0], until: revisions.at(-1) } }];
}

function runsAt(name: string, revision, transport): boolean {
  return findPrerequisites(name).every(
    (it) => isInRevisionRange(revision, it.revisions) && (it.transport ?? transport) === transport,
  );
}

const listTransports = ({ transport }: Requirement) => (transport ? [transport] : ['http', 'stdio']);

function listGaps(requirement: Requirement): string[] {
  const transports = listTransports(requirement);
  return listRevisions(requirement).flatMap((revision) => {
    const missing = transports.filter((it) => !requirement.checks?.some((name) => runsAt(name, revision, it)));
    return missing.length === transports.length ? revision : missing.map((it) => `${it} at ${revision}`);
  });
}

test('every requirement has a unique id, a revision, and either checks or a reason', () => {
  const invalid = REQUIREMENTS.filter((requirement, index) => {
    const { id, checks, unchecked, unobservable } = requirement;
    const isUnique = REQUIREMENTS.findIndex((it) => it.id === id) === index;
    const mappings = [checks?.length, unchecked, unobservable].filter(Boolean);
    return !isUnique || listRevisions(requirement).length === 0 || mappings.length !== 1;
  });
  expect(invalid).toEqual([]);
});

test('every mapped check exists, needs no fixtures, and runs where its requirement applies', () => {
  const invalid = REQUIREMENTS.flatMap((requirement) =>
    (requirement.checks ?? []).filter(
      (name) =>
        !findPrerequisites(name) ||
        !listRevisions(requirement).some((revision) =>
          listTransports(requirement).some((it) => runsAt(name, revision, it)),
        ),
    ),
  );
  expect(invalid).toEqual([]);
});

test('docs/requirements.md is current', async () => {
  await expect(renderRequirementsPage(listGaps)).toMatchFileSnapshot('../../docs/requirements.md');
});
