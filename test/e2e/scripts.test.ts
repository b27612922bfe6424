import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { $ } from 'zx';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory } from '../support/cli.js';
import { OFFICIAL_NODE_ARGS } from '../support/official.js';
import { startProduct } from '../support/servers/http.js';

const TSX = join(packageRoot, 'node_modules/.bin/tsx');

describe('the Action', () => {
  const { inputs, runs } = parse(readFileSync(join(packageRoot, 'action.yml'), 'utf8'));
  const step = runs.steps.find(({ id }) => id === 'testbed');

  /** Runs the step as GitHub would, with the inputs put into its environment. */
  async function runAction(inputValues, { env = {}, files = {} } = {}) {
    const cwd = createScratchDirectory();
    for (const [name, text] of Object.entries({ output: '', summary: '', ...files }))
      writeFileSync(join(cwd, name), text);
    const substituteInputs = (value) =>
      value.replace(/\$\{\{ inputs\.(\w+) \}\}/, (_, name) => inputValues[name] ?? inputs[name].default ?? '');
    const stepEnv = Object.fromEntries(
      Object.entries(step.env).map(([name, value]) => [name, substituteInputs(value)]),
    );
    const github = {
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_PATH: packageRoot,
      GITHUB_OUTPUT: 'output',
      GITHUB_STEP_SUMMARY: 'summary',
    };
    const run = await $({
      cwd,
      nothrow: true,
      quiet: true,
      env: { ...process.env, ...github, ...stepEnv, ...env },
    })`bash -c ${step.run}`;
    const readOutputFile = (name) => readFileSync(join(cwd, name), 'utf8');
    return { code: run.exitCode, log: run.stdall, readOutputFile };
  }

  test('tests a URL with a secret header, and writes the verdict, the summary and the results', async () => {
    await using product = await startProduct({ apiKey: 'correct-horse-battery' });
    const args = `--header "Authorization: Bearer $TOKEN"\n--only 2025-11-25/tools-*`;
    const { code, readOutputFile, log } = await runAction(
      { url: product.url, args },
      { env: { TOKEN: 'correct-horse-battery' } },
    );
    expect([code, readOutputFile('output')], log).toEqual([0, 'verdict=pass\n']);
    expect(readOutputFile('summary')).toContain('2025-11-25');
    expect(JSON.parse(readOutputFile('results/report.json')).verdict).toBe('pass');
  });

  test('the default artifact name is unique, and an explicit name is kept', async () => {
    const { run } = runs.steps.find(({ id }) => id === 'artifact');
    const getArtifactName = async (INPUT_ARTIFACT: string) => {
      const cwd = createScratchDirectory();
      await $({
        cwd,
        env: { ...process.env, INPUT_ARTIFACT, GITHUB_JOB: 'ci', GITHUB_OUTPUT: 'output' },
      })`bash -c ${run}`;
      return readFileSync(join(cwd, 'output'), 'utf8');
    };
    const name = await getArtifactName(inputs.artifact.default);
    expect(name).toMatch(/^name=mcp-testbed-results-ci-[\da-f]{8}\n$/);
    expect(await getArtifactName(inputs.artifact.default)).not.toBe(name);
    expect(await getArtifactName('shard $(1)')).toBe('name=shard $(1)\n');
  });

  test('fails, with an annotation, on a config whose server fails', async () => {
    await using product = await startProduct({ fault: 'origin-any' });
    const files = { 'ci.yaml': `targets:\n  orders:\n    url: ${product.url}\nonly: [probe/origin]\n` };
    const { code, readOutputFile, log } = await runAction({ config: 'ci.yaml' }, { files });
    expect([code, readOutputFile('output')]).toEqual([1, 'verdict=fail\n']);
    expect(log).toMatch(/^::error /m);
  });

  test.each([
    [{}, /Set the image, url or config input/],
    [{ image: 'orders:dev', url: 'http://127.0.0.1:1/mcp' }, /not both/],
    [{ url: 'http://127.0.0.1:1/mcp', args: '--only ping; touch x' }, /unquoted ;/],
  ])('exits with 2 for the inputs %j', async (inputValues, cause) => {
    const { code, readOutputFile, log } = await runAction(inputValues);
    expect([code, readOutputFile('output')]).toEqual([2, 'verdict=error\n']);
    expect(log).toMatch(cause);
  });
});

describe('scripts/upstream.ts', () => {
  const NODE_OPTIONS = OFFICIAL_NODE_ARGS.map((it) => `"${it}"`).join(' ');
  const runUpstream = (alias) =>
    $({
      cwd: createScratchDirectory(),
      nothrow: true,
      quiet: true,
      env: { ...process.env, NODE_OPTIONS, GITHUB_STEP_SUMMARY: '' },
    })`
      ${TSX} ${join(packageRoot, 'scripts/upstream.ts')} ${join(packageRoot, 'node_modules', alias)} --only ping`;

  test('reports no difference for the pinned release', async () => {
    const { exitCode, stdout } = await runUpstream('conformance-alpha');
    expect([exitCode, stdout.match(/: none$/gm)?.length]).toEqual([0, 4]);
  });

  test('names the scenarios and revisions in which another release differs', async () => {
    const { exitCode, stdout } = await runUpstream('conformance-stable');
    expect(stdout).toContain('New scenarios: `client/auth/cross-app-access-complete-flow`');
    expect(stdout).toContain('Revisions that only the fixture knows: `2026-07-28`');
    expect(exitCode).toBe(1);
  });
});
