import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { type ProcessGroup, startProcessGroup } from '../io/process-group.js';
import { createTempDirectory } from '../io/temp-directory.js';
import type { Side } from '../model/check.js';
import type { Revision } from '../model/revision.js';
import { getLoopbackNoProxyEnv } from '../util/proxy-env.js';
import type { RawCheck } from './results.js';
import type { Suite } from './suite.js';

/** Disables the suite's own timeout, which would not stop what the scenario started. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * Optimizing compilation takes a quarter of a suite process's CPU time, and the process exits too early to benefit.
 * Node rejects unknown V8 flags, so releases after the tested ones get none.
 */
export const NO_OPTIMIZER_FLAGS: string[] =
  Number.parseInt(process.versions.node, 10) <= 24 ? ['--liftoff-only', '--no-opt', '--no-maglev'] : [];

/** The scenarios for one process. Without `acceptsScenarioList`, one scenario or all of the revision. */
export interface Batch {
  side: Side;
  revision: Revision;
  scenarios: string[];
}

export interface SuiteProcess extends ProcessGroup {
  /** A temporary directory, which `dispose` removes. */
  workDirectory: string;
  /** Returns the checks that the suite has written for `scenario`, or undefined if there are none yet. */
  readChecks(scenario: string): Promise<RawCheck[] | undefined>;
  dispose(): Promise<void>;
}

/** The suite reads `../requirements/<revision>.yaml` relative to its entry script. Returns an entry that lists `batch`. */
function createBatchEntry(suite: Suite, workDirectory: string, { side, revision, scenarios }: Batch): string {
  for (const name of ['dist', 'requirements']) mkdirSync(join(workDirectory, name));
  writeFileSync(join(workDirectory, 'requirements', `${revision}.yaml`), JSON.stringify({ [side]: scenarios }));
  if (!suite.installDirectory) {
    const linkPath = join(workDirectory, 'dist', basename(suite.entry));
    symlinkSync(suite.entry, linkPath);
    return linkPath;
  }
  const copyPath = join(workDirectory, 'dist', 'index.mjs');
  copyFileSync(suite.entry, copyPath);
  const moduleDirectories = createRequire(suite.entry).resolve.paths('commander')?.filter(existsSync) ?? [];
  // The dependencies are in the suite's own node_modules, in the node_modules that contains the suite, or in both.
  for (const [index, parent] of [join(workDirectory, 'dist'), workDirectory].entries()) {
    if (moduleDirectories[index]) symlinkSync(moduleDirectories[index], join(parent, 'node_modules'));
  }
  return copyPath;
}

/** The files and the command line of a batch. */
interface PreparedBatch extends Pick<SuiteProcess, 'workDirectory' | 'readChecks'> {
  /** The entry script and its arguments. */
  argv: string[];
  removeFiles(): Promise<void>;
}

/**
 * `getTargetArgs` returns the flags that name the target, and may create files. This is synchronous because each
 * asynchronous step would wait for the probes, which start at the same time.
 */
export function prepareBatch(
  suite: Suite,
  batch: Batch,
  getTargetArgs: (workDirectory: string) => string[],
): PreparedBatch {
  const { path: workDirectory, remove: removeFiles } = createTempDirectory();
  const resultsDirectory = join(workDirectory, 'results');
  const allScenarioArgs = ['--suite', 'all', '--spec-version', batch.revision];
  const [entry, ...selectionArgs] = suite.acceptsScenarioList
    ? [createBatchEntry(suite, workDirectory, batch), '--requirements', batch.revision]
    : [suite.entry, ...(batch.scenarios.length > 1 ? allScenarioArgs : ['--scenario', ...batch.scenarios])];
  const timeoutArgs = suite.hasServerTimeout || batch.side === 'client' ? ['--timeout', String(MAX_TIMEOUT_MS)] : [];
  const argv = [
    entry,
    batch.side,
    ...selectionArgs,
    ...timeoutArgs,
    '-o',
    resultsDirectory,
    ...getTargetArgs(workDirectory),
  ];

  const readChecks = async (scenario: string): Promise<RawCheck[] | undefined> => {
    const pathPrefix = join(resultsDirectory, batch.side === 'server' ? `server-${scenario}` : scenario);
    const parent = join(pathPrefix, '..');
    const names = await readdir(parent).catch(() => []);
    const name = names.find((entryName) => entryName.replace(/-\d{4}-\d\d-\d\dT[\d-]+Z$/, '') === basename(pathPrefix));
    const file = name && join(parent, name, 'checks.json');
    return file && existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : undefined;
  };
  return { workDirectory, readChecks, argv, removeFiles };
}

export function startSuiteProcess(suite: Suite, nodeArgs: string[]): ProcessGroup {
  return startProcessGroup(
    [process.execPath, ...(suite.installDirectory ? [] : NO_OPTIMIZER_FLAGS), ...nodeArgs],
    // The suite uses only plain HTTP on loopback, and Node would read these certificates at every start.
    { env: { NODE_EXTRA_CA_CERTS: undefined, ...getLoopbackNoProxyEnv() } },
  );
}

/** Starts the suite on a batch, in a new process. */
export function launchSuite(
  suite: Suite,
  batch: Batch,
  getTargetArgs: (workDirectory: string) => string[],
  nodeArgs: string[] = [],
): SuiteProcess {
  const { argv, removeFiles, ...files } = prepareBatch(suite, batch, getTargetArgs);
  const group = startSuiteProcess(suite, [...nodeArgs, ...argv]);
  return { ...group, ...files, dispose: () => group.stop().then(removeFiles) };
}
