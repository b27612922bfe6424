import { describe, expect, test } from 'vitest';
import { $ } from 'zx';
import { createScratchDirectory } from '../../../test/support/cli.js';
import { readRawResults } from '../../../test/support/official.js';
import { startProduct } from '../../../test/support/servers/http.js';
import { GENERIC_TASK_TOOLS, getFeature } from '../../model/fixture-features.js';
import { SUITE_VERSIONS } from '../../model/versions.js';
import { loadSuite } from '../suite.js';
import { findRule } from './map-result.js';
import { SCENARIOS } from './scenario-rules.js';

describe.each(SUITE_VERSIONS)('suite %s', (suiteVersion) => {
  test('every server scenario has a rule', async () => {
    const { scenarios } = await loadSuite({ suiteVersion });
    expect(scenarios.filter(({ side, name }) => side === 'server' && !SCENARIOS[name])).toEqual([]);
  });

  // Some ids appear only for a server without fixtures, or for a closed port. The parity test covers the fixture's ids.
  test.each(['a product server', 'a closed port'])('every check id for %s has a rule', async (target) => {
    const { entry } = await loadSuite({ suiteVersion });
    await using product = await startProduct({ kind: 'sdk2' });
    if (target === 'a closed port') await product.close();
    const outputDirectory = createScratchDirectory();
    await $({
      nothrow: true,
      quiet: true,
    })`${process.execPath} ${entry} server --url ${product.url} --suite all -o ${outputDirectory}`;

    const checks = Object.entries(readRawResults(outputDirectory)).flatMap(([scenario, raws]) =>
      raws.map((raw) => ({ scenario, ...raw })),
    );
    expect(checks.length).toBeGreaterThan(30);
    const unclassified = checks.filter(({ scenario, id, status }) => status !== 'INFO' && !findRule(scenario, id));
    expect(unclassified.map(({ scenario, id }) => `${scenario}:${id}`)).toEqual([]);
  });
});

test('a new check in a scenario that runs on product servers has no rule', () => {
  expect(findRule('server-stateless', 'sep-2575-something-new')).toBeUndefined();
  expect(findRule('a-new-scenario', 'wire-schema-valid')).toBeUndefined();
});

test('a scenario without a list of checks needs a fixture, and every fixture belongs to a feature', () => {
  for (const [name, { checks, fixtures }] of Object.entries(SCENARIOS)) {
    expect(checks ?? fixtures, name).toBeDefined();
    const used = [fixtures, ...Object.values(checks ?? {}).map((rule) => rule.fixtures)].flatMap(
      (names) => names ?? [],
    );
    expect(used.filter((fixture) => !getFeature(fixture) && !GENERIC_TASK_TOOLS.includes(fixture))).toEqual([]);
  }
});
