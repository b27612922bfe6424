import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { parseScenarioList, type RequirementSet, type ScenarioList } from './catalogue.js';

/** The description of a release of the suite. The build writes one next to each bundled release. */
export interface SuiteManifest extends ScenarioList {
  version: string;
  /** The name and version of the SDK that the suite uses as its client. */
  client: string;
  /** The release has `--requirements`, so one process can run any list of scenarios. */
  acceptsScenarioList: boolean;
  /** The `server` command has `--timeout`. The `client` command always does. */
  hasServerTimeout: boolean;
}

const readVersion = (packageFile: string): string => JSON.parse(readFileSync(packageFile, 'utf8')).version;

/**
 * Describes the release in `installDirectory` by running `entry`. Requirement sets belong to revisions, so a release
 * that predates them can be given another release's `requirementsDirectory`.
 */
export function inspectSuite(
  installDirectory: string,
  entry: string,
  requirementsDirectory: string = join(installDirectory, 'requirements'),
): SuiteManifest {
  const requirementSets: Record<string, RequirementSet> = {};
  for (const file of existsSync(requirementsDirectory) ? readdirSync(requirementsDirectory) : []) {
    requirementSets[basename(file, '.yaml')] = parse(readFileSync(join(requirementsDirectory, file), 'utf8'));
  }
  const packageFile = join(installDirectory, 'package.json');
  const sdkPackageFile = createRequire(packageFile)
    .resolve.paths('@modelcontextprotocol/sdk')
    ?.map((modulesDirectory) => join(modulesDirectory, '@modelcontextprotocol/sdk/package.json'))
    .find(existsSync);
  const runSuite = (...args: string[]): string =>
    execFileSync(process.execPath, [entry, ...args], { encoding: 'utf8', stdio: 'pipe' });
  return {
    version: readVersion(packageFile),
    client: sdkPackageFile ? `@modelcontextprotocol/sdk ${readVersion(sdkPackageFile)}` : 'unknown',
    acceptsScenarioList: existsSync(join(installDirectory, 'requirements')),
    hasServerTimeout: runSuite('server', '--help').includes('--timeout'),
    ...parseScenarioList(runSuite('list'), requirementSets),
  };
}
