// Runs the newest release of the suite, or the one installed in DIR, and reports its differences: upstream.ts [DIR] [FLAG...]
import { difference } from 'es-toolkit';
import { rsort } from 'semver';
import { $, fs, path, tmpdir } from 'zx';
import type { Report } from '../runner/model/run-result.js';
import { DEFAULT_SUITE_VERSION } from '../runner/model/versions.js';
import { loadSuite, type Suite } from '../runner/suite/suite.js';
import { getDistPath } from '../runner/util/paths.js';

const PACKAGE = '@modelcontextprotocol/conformance';

/** Selects the highest version, because the `latest` tag follows the stable line. */
async function installNewest(): Promise<string> {
  const [newest] = rsort<string>(JSON.parse((await $`npm view ${PACKAGE} versions --json`).stdout));
  const directory = tmpdir();
  await $`npm install --prefix ${directory} --ignore-scripts --no-audit --no-fund ${`${PACKAGE}@${newest}`}`;
  return path.join(directory, 'node_modules', PACKAGE);
}

const listScenarioNames = ({ scenarios }: Suite): string[] => scenarios.map(({ side, name }) => `${side}/${name}`);

const flags = process.argv.slice(2);
const suitePath = (flags[0]?.startsWith('-') ? undefined : flags.shift()) ?? (await installNewest());
const pinned = await loadSuite({ suiteVersion: DEFAULT_SUITE_VERSION });
const newest = await loadSuite({ suiteVersion: DEFAULT_SUITE_VERSION, suitePath });

const run = await $({
  stdio: 'inherit',
  nothrow: true,
})`${process.execPath} ${getDistPath('cli.js')} --suite-path ${suitePath} ${flags}`;
const report: Report = await fs.readJson('results/report.json');
const fixtureRevisions = report.targets.flatMap(({ offers }) => offers.map(({ revision }) => revision));

const differences = Object.entries({
  'New scenarios': difference(listScenarioNames(newest), listScenarioNames(pinned)),
  'Removed scenarios': difference(listScenarioNames(pinned), listScenarioNames(newest)),
  'Revisions that only the suite knows': difference(newest.revisions, fixtureRevisions),
  'Revisions that only the fixture knows': difference(fixtureRevisions, newest.revisions),
});
const summary = [
  `## Suite ${newest.version} against the pinned ${pinned.version}`,
  '',
  `- Verdict of the bundled run: ${report.verdict}`,
  ...differences.map(([title, names]) => `- ${title}: ${names.map((name) => `\`${name}\``).join(', ') || 'none'}`),
  '',
].join('\n');
console.log(summary);
if (process.env.GITHUB_STEP_SUMMARY) await fs.appendFile(process.env.GITHUB_STEP_SUMMARY, `\n${summary}`);
process.exitCode = run.ok && differences.every(([, names]) => names.length === 0) ? 0 : 1;
