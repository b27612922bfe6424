import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMON_FEATURES, FEATURES } from '../../fixture/surface/names.js';
import { packageRoot } from '../../runner/util/paths.js';
import { listFailures, runCli } from '../support/cli.js';
import { startListening } from '../support/fixture.js';
import { connectClient, MODERN_ERA, SESSION_ERA } from '../support/fixture-calls.js';

const startExample = (file: string) => startListening([join(packageRoot, 'examples', file)]);

/** For each feature, a scenario that passes only where the feature works. */
const SCENARIO_BY_FEATURE: Record<(typeof FEATURES)[number], string> = {
  content: 'tools-call-mixed-content',
  progress: 'tools-call-with-progress',
  logging: 'tools-call-with-logging',
  sampling: 'tools-call-sampling',
  elicitation: 'elicitation-sep1330-enums',
  'json-schema': 'json-schema-2020-12',
  'sse-polling': 'server-sse-polling',
  resources: 'resources-templates-read',
  prompts: 'completion-complete',
  'input-required': 'input-required-result-tampered-state',
  headers: 'http-custom-header-server-validation',
  'list-changes': 'server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription',
  tasks: 'tasks-required-task-error',
  skills: 'sep-2640-skills-directory',
};

test.each([
  { sdk: 'sdk1', revisions: [SESSION_ERA], features: COMMON_FEATURES, unsupported: ['sse-polling'] },
  {
    sdk: 'sdk2',
    revisions: [SESSION_ERA, MODERN_ERA],
    features: FEATURES,
    unsupported: ['sampling', 'elicitation', 'sse-polling'],
  },
])('the $sdk example passes the suite with the fixtures on it', async ({ sdk, revisions, features, unsupported }) => {
  await using app = await startExample(`${sdk}/conformance.js`);
  const selection = revisions.flatMap((revision) => ['--revision', revision]);
  const { code, report } = await runCli(['server', '--url', app.url, ...selection]);
  // listFailures includes unscored checks. It omits only the SDK's own deviations, on which --gate all would gate.
  expect([code, listFailures(report)]).toEqual([0, []]);
  const passed = report.checks
    .filter(({ status }) => status === 'pass')
    .flatMap(({ scenario, id }) => [scenario, `${scenario}:${id}`]);
  expect(features.filter((feature) => !passed.includes(SCENARIO_BY_FEATURE[feature]))).toEqual(unsupported);
});

test.each(['sdk1', 'sdk2'])("the %s example's production entry point lists only its own tool", async (sdk) => {
  await using app = await startExample(`${sdk}/main.js`);
  await using client = await connectClient(app.url, SESSION_ERA);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['order_status']);
  expect(await client.callToolForText('order_status', { order: '7' })).toBe('Order 7 has shipped.');
});
