import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { $ } from 'zx';
import { SUITE_VERSIONS } from '../../model/versions.js';
import { loadSuite } from '../suite.js';
import { getCheckFix } from './remediations.js';
import {
  BASIC_SCENARIOS,
  ERROR_EXIT_SCENARIOS,
  EXPIRING_TOKEN_SCENARIOS,
  REQUIRED_SCENARIOS,
  TIMING_SCENARIOS,
} from './scenarios.js';

const suites = await Promise.all(SUITE_VERSIONS.map((suiteVersion) => loadSuite({ suiteVersion })));
const listClientScenarios = ({ scenarios }) =>
  scenarios.filter(({ side }) => side === 'client').map(({ name }) => name);
const scenarioNames = [...new Set(suites.flatMap(listClientScenarios))];

test('ERROR_EXIT_SCENARIOS are those in which the official CLI accepts a non-zero exit code', async () => {
  const acceptsErrorExit = await pLimit(3).map(scenarioNames, async (name) => {
    const { entry } = suites.find((suite) => listClientScenarios(suite).includes(name));
    const { stderr } = await $({
      nothrow: true,
      quiet: true,
    })`${process.execPath} ${entry} client --command false --scenario ${name}`;
    expect(stderr, name).toContain('Client exited with code 1');
    return !stderr.includes('CLIENT EXITED WITH ERROR');
  });
  expect(new Set(scenarioNames.filter((_name, index) => acceptsErrorExit[index]))).toEqual(ERROR_EXIT_SCENARIOS);
});

test('every scenario that has a special rule exists, and every scenario has a fix', () => {
  const specialNames = [...BASIC_SCENARIOS, ...EXPIRING_TOKEN_SCENARIOS, ...REQUIRED_SCENARIOS, ...TIMING_SCENARIOS];
  expect(scenarioNames).toEqual(expect.arrayContaining(specialNames));
  expect(scenarioNames.filter((name) => !getCheckFix(name, 'any'))).toEqual([]);
});
