import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoize } from 'es-toolkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { $ } from 'zx';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { buildProductImage } from '../docker/support.js';
import { createScratchDirectory } from '../support/cli.js';
import { extractCodeBlocks } from '../support/manual.js';
import { startProduct } from '../support/servers/http.js';
import { createCheckoutRepository, createShell } from './checkout.js';

/** `release` is the package that provides the command `name`. */
const MANAGERS = {
  'npm 11': { name: 'npm', release: 'npm@11.19.1', runCommand: 'npx --no -- mcp-testbed' },
  'npm 12': { name: 'npm', release: 'npm@12.2.3', runCommand: 'npx --no -- mcp-testbed' },
  pnpm: { name: 'pnpm', release: 'pnpm@12.31.0', runCommand: 'pnpm exec mcp-testbed' },
  "Yarn Plug'n'Play": { name: 'yarn', release: '@yarnpkg/cli-dist@4.19.0', runCommand: 'yarn mcp-testbed' },
};

// npm 12 needs Node 22. CI runs this file on Node 20 and 24, and each package manager on one of them.
const LABELS = Number.parseInt(process.versions.node, 10) < 22 ? ['npm 11'] : ['npm 12', 'pnpm', "Yarn Plug'n'Play"];
const INSTALLATIONS = ['git', 'tarball'].flatMap((source) => LABELS.map((label) => [label, source]));

/** git's `insteadOf` maps this URL to a local repository. */
const REPOSITORY = 'https://git.invalid/mcp-testbed.git';

const CONSUMER = `
import { check } from 'mcp-testbed/contract';
import { registerFixtures } from 'mcp-testbed/fixture';
import { McpTestbed, type TestbedReport } from 'mcp-testbed/testcontainers';

export const used = [check, registerFixtures];
const testbed = await new McpTestbed(process.argv[2] as string).withPort(8000).start();
const report: TestbedReport = await testbed.run({ revisions: ['2025-11-25'], only: ['ping'] }).finally(() => testbed.stop());
report.assertPassed();
console.log(report.verdict);
// @ts-expect-error: the types reject an unknown revision
export const runUnknownRevision = () => testbed.run({ revisions: ['2031-01-01'] });
`;

const CONTRACT = `
import { check, contract } from 'mcp-testbed/contract';
export default contract(async ({ client }) => {
  check((await client.listTools()).tools.length > 0, 'lists tools');
});
`;

let checkout: string;
const sources: Record<string, string> = {};

beforeAll(async () => {
  checkout = await createCheckoutRepository();
  const shell = createShell(checkout);
  symlinkSync(join(packageRoot, 'node_modules'), join(checkout, 'node_modules'));
  // With dist/, `prepare` reuses the suite bundles. An installation from git builds from nothing.
  cpSync(getDistPath(), join(checkout, 'dist'), { recursive: true });
  await shell`npm pack`;
  sources.tarball = join(
    checkout,
    readdirSync(checkout).find((file) => file.endsWith('.tgz')),
  );
  sources.git = `git+${REPOSITORY}#${(await shell`git rev-parse HEAD`).stdout.trim()}`;
});

/** Returns the README's install commands for the package manager `name`. */
function readInstallScript(name: string, source: string) {
  const blocks = extractCodeBlocks(readFileSync(join(packageRoot, 'README.md'), 'utf8'), 'sh');
  const [script, ...others] = blocks.filter((block) => block.includes('$SOURCE') && block.startsWith(`${name} `));
  expect(others).toEqual([]);
  return source === 'git' ? script : script.replace(/.*# git only.*\n/g, '');
}

/** Installs a package manager, and returns the directory of its command. */
const installManager = memoize(async (release: string) => {
  const directory = createScratchDirectory();
  await createShell(directory)`npm install --prefix . ${release}`;
  return join(directory, 'node_modules/.bin');
});

/** Creates a project, and installs the package in it by the README's commands. */
async function createProject(label: string, source: string) {
  const { name, release, runCommand } = MANAGERS[label];
  const binDirectory = await installManager(release);
  const directory = createScratchDirectory();
  writeFileSync(join(directory, 'package.json'), '{ "private": true, "type": "module" }');
  const shell = createShell(directory, {
    REPOSITORY,
    SOURCE: sources[source],
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `url.file://${checkout}.insteadOf`,
    GIT_CONFIG_VALUE_0: REPOSITORY,
  });
  const runScript = (script: string) => shell`PATH=${binDirectory}:$PATH sh -ec ${script}`;
  await runScript(readInstallScript(name, source));
  const readFile = (file: string) => readFileSync(join(directory, file), 'utf8');

  /** Runs the installed CLI, and returns its report with the `lane scenario` of each passed check. */
  async function runInstalled(args: string) {
    await runScript(`${runCommand} ${args}`);
    const report = JSON.parse(readFile('results/report.json'));
    const passed = report.checks.filter(({ status }) => status === 'pass');
    return { ...report, passed: passed.map(({ lane, scenario }) => `${lane} ${scenario}`) };
  }
  return { directory, runScript, readFile, runInstalled };
}

test('publint reports no problem in the tarball', async () => {
  const { exitCode, stdout } = await $({
    cwd: packageRoot,
    preferLocal: true,
    nothrow: true,
  })`publint --strict ${sources.tarball}`;
  expect(exitCode, stdout).toBe(0);
});

function defineInstallationTests(label: string, source: string) {
  const { name, runCommand } = MANAGERS[label];
  let project: Awaited<ReturnType<typeof createProject>>;
  beforeAll(async () => {
    project = await createProject(label, source);
  });

  test.runIf(source === 'tarball')('passes the whole bundled job', async () => {
    const report = await project.runInstalled(`--snapshot ${join(packageRoot, 'conformance/snapshot.tsv')}`);
    expect(report).toMatchObject({ verdict: 'pass', versions: { node: process.versions.node } });
    expect(report.passed).toEqual(expect.arrayContaining(['direct ping', 'direct initialize']));
  });

  test.runIf(source === 'git')('runs the bundled fixture and client', async () => {
    const { passed } = await project.runInstalled('--revision 2025-11-25 --only ping --only initialize');
    expect(passed).toEqual(expect.arrayContaining(['direct ping', 'direct initialize']));
  });

  test('tests an image behind a proxy', async () => {
    const flags = '--proxy nginx --revision 2025-11-25 --only ping';
    const { passed } = await project.runInstalled(`image ${await buildProductImage()} ${flags}`);
    expect(passed).toEqual(expect.arrayContaining(['direct ping', 'proxy ping']));
  });

  test.runIf(source === 'tarball')('runs a contract in TypeScript', async () => {
    writeFileSync(join(project.directory, 'orders.ts'), CONTRACT);
    await using orders = await startProduct({});
    const { passed } = await project.runInstalled(`contract orders.ts --url ${orders.url}`);
    expect(passed).toContain('direct contract/orders');
  });

  test.runIf(source === 'tarball')('a rerun command starts with the command of the package manager', async () => {
    await using orders = await startProduct({ fault: 'origin-any' });
    const flags = '--revision 2025-11-25 --only probe/origin --report-only probe/origin';
    const { checks } = await project.runInstalled(`server --url ${orders.url} ${flags}`);
    expect(checks.find(({ rerun }) => rerun).rerun).toMatch(new RegExp(`^${runCommand} server`));
  });

  test.runIf(name === 'npm' && source === 'tarball')('has entry points that compile and run', async () => {
    writeFileSync(join(project.directory, 'consumer.ts'), CONSUMER);
    const tsc = join(packageRoot, 'node_modules/.bin/tsc');
    const { stdout } = await project.runScript(`npm install --save-dev @types/node@20
      ${tsc} --strict --skipLibCheck --module nodenext --target es2022 --types node consumer.ts
      node consumer.js ${await buildProductImage()}`);
    expect(stdout).toMatch(/^pass$/m);
  });

  test("init writes the package manager's install step, and a Compose entry point that exists", async () => {
    await project.runScript(`${runCommand} init orders:dev`);
    const { steps } = parse(project.readFile('.github/workflows/mcp-testbed.yml')).jobs.conformance;
    const [installStep, runStep] = steps.flatMap(({ run }) => run ?? []).slice(-2);
    expect([installStep.split(' ')[0], runStep]).toEqual([name, runCommand]);
    // From git, it would build the package again.
    if (source === 'tarball') await project.runScript(installStep);
    const { entrypoint } = parse(project.readFile('compose.testbed.yaml')).services.conformance;
    await project.runScript(`test -f ${entrypoint.join(' ').match(/\S+entrypoint\.mjs/)}`);
  });
}

// Installations run concurrently. The tests of one share its directory, so they run in order.
describe.concurrent.each(INSTALLATIONS)('installed with %s', (label, source) => {
  describe(`from ${source}`, { concurrent: false }, () => defineInstallationTests(label, source));
});
