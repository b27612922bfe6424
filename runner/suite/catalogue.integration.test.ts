import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REVISIONS } from '../model/revision.js';
import { SUITE_VERSIONS } from '../model/versions.js';
import { parseScenarioList } from './catalogue.js';
import { loadSuite } from './suite.js';

test('parses every server and client scenario, and ignores authorization server scenarios', () => {
  const scenarios = fc.array(
    fc.record({
      name: fc.stringMatching(/^[a-z][\w/-]{0,20}$/),
      revisions: fc.subarray([...REVISIONS], { minLength: 1 }),
    }),
  );
  const formatSection = (title, listed) => [
    `${title} scenarios (test):`,
    ...listed.map((entry) => `  - ${entry.name} [${entry.revisions}]`),
    '',
  ];
  fc.assert(
    fc.property(scenarios, scenarios, scenarios, fc.constantFrom('\n', '\r\n'), (server, client, other, lineEnding) => {
      const listing = [
        ...formatSection('Server', server),
        ...formatSection('Client', client),
        ...formatSection('Authorization server', other),
      ];
      const expected = Object.entries({ server, client }).flatMap(([side, listed]) =>
        listed.map((entry) => ({ ...entry, side, scoredAt: entry.revisions })),
      );
      expect(parseScenarioList(listing.join(lineEnding), {}).scenarios).toEqual(expected);
    }),
    { seed: 20270105 },
  );
});

test.each(SUITE_VERSIONS)(
  'suite %s has scoredAt from its requirement sets, and a revision for every scenario',
  async (suiteVersion) => {
    const { scenarios } = await loadSuite({ suiteVersion });
    const findScenario = (name) => scenarios.find((scenario) => scenario.name === name);
    expect(findScenario('ping').scoredAt).toEqual(['2025-06-18', '2025-11-25']);
    expect(findScenario('server-sse-polling')).toMatchObject({ revisions: ['2025-11-25'], scoredAt: [] });
    expect(findScenario('auth/client-credentials-jwt').scoredAt).toEqual([]);
    expect(scenarios.filter(({ revisions }) => revisions.length === 0)).toEqual([]);
  },
);
