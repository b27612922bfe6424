import { fs, glob, path } from 'zx';
import type { Side } from '../../runner/model/check.js';
import { REVISIONS, type Revision } from '../../runner/model/revision.js';
import { SUITE_ALIASES } from '../../runner/model/versions.js';
import { launchSuite } from '../../runner/suite/launch.js';
import type { RawCheck } from '../../runner/suite/results.js';
import { loadSuite } from '../../runner/suite/suite.js';
import { packageRoot } from '../../runner/util/paths.js';

/** `side/revision/scenario:id` to its statuses. */
export type Results = Map<string, Set<string>>;

const published = await loadSuite({
  suiteVersion: '',
  suitePath: path.join(packageRoot, 'node_modules', SUITE_ALIASES[0]),
});

function addChecks(results: Results, scenario: string, checks: RawCheck[]): void {
  for (const { id, status } of checks.filter((it) => it.status !== 'INFO')) {
    results.set(`${scenario}:${id}`, (results.get(`${scenario}:${id}`) ?? new Set<string>()).add(status));
  }
}

/** Runs the official CLI as it is published, once for each revision in sequence, on the selected scenarios. */
export async function runOfficialCli(
  side: Side,
  args: string[],
  isSelected: (scenario: string, revision: Revision) => boolean = () => true,
): Promise<Results> {
  const results: Results = new Map();
  for (const revision of REVISIONS) {
    const scenarios = published.scenarios
      .filter((it) => it.side === side && it.revisions.includes(revision) && isSelected(it.name, revision))
      .map(({ name }) => name);
    if (scenarios.length === 0) continue;
    const suiteRun = launchSuite(published, { side, revision, scenarios }, () => args);
    for (const stream of [suiteRun.stdout, suiteRun.stderr]) stream.resume();
    await suiteRun.ended;
    for (const name of scenarios)
      addChecks(results, `${side}/${revision}/${name}`, (await suiteRun.readChecks(name)) ?? []);
    await suiteRun.dispose();
  }
  return results;
}

/** Throws unless the raw results in `outputDirectory` have the check ids of `expected`. Logs differing statuses. */
export async function assertSameChecks(outputDirectory: string, expected: Results): Promise<void> {
  const actual: Results = new Map();
  for (const file of await glob('raw/**/checks.json', { cwd: outputDirectory })) {
    addChecks(actual, file.split('/').slice(3, -1).join('/'), await fs.readJson(path.join(outputDirectory, file)));
  }
  const unmatched = [...actual.keys(), ...expected.keys()].filter((name) => !actual.has(name) || !expected.has(name));
  if (actual.size === 0 || unmatched.length > 0)
    throw new Error(`These checks were run by only one of the two CLIs:\n${unmatched.join('\n')}`);
  for (const [name, statuses] of expected) {
    const [a, b] = [statuses, actual.get(name) ?? []].map((it) => [...it].sort().join());
    // The official CLI starts all clients at once, which can affect the timing of sse-retry.
    if (a !== b) console.error(`${name}: ${a} under the official CLI, ${b} under mcp-testbed`);
  }
  console.error(`Both ran the same ${actual.size} checks.`);
}
