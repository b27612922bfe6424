import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { getErrorMessage, TestbedError } from '../model/errors.js';
import type { RunSettings } from '../model/job.js';
import { SUITE_VERSIONS, TESTBED_VERSION } from '../model/versions.js';
import { getDistPath } from '../util/paths.js';
import type { SuiteManifest } from './install.js';

export interface Suite extends SuiteManifest {
  /** The path of the entry script. */
  entry: string;
  /** Set only for a release that is not bundled. */
  installDirectory?: string;
}

/** Inspecting an installed release starts it twice, so each is inspected once. */
const installedSuites = new Map<string, Suite>();

export async function loadSuite({
  suiteVersion,
  suitePath,
}: Pick<RunSettings, 'suiteVersion' | 'suitePath'>): Promise<Suite> {
  if (suitePath) {
    const installDirectory = resolve(suitePath);
    const entry = join(installDirectory, 'dist/index.js');
    if (!existsSync(entry)) {
      throw new TestbedError(
        `--suite-path: ${entry} does not exist. Pass the directory of an installed @modelcontextprotocol/conformance.`,
      );
    }
    const { inspectSuite } = await import('./install.js');
    try {
      const suite = installedSuites.get(installDirectory) ?? {
        ...inspectSuite(installDirectory, entry),
        entry,
        installDirectory,
      };
      installedSuites.set(installDirectory, suite);
      return suite;
    } catch (error) {
      const reason = /^\w*Error.*/m.exec(getErrorMessage(error))?.[0] ?? getErrorMessage(error);
      throw new TestbedError(
        `--suite-path: the suite in ${installDirectory} does not start on Node ${process.versions.node}: ${reason}`,
      );
    }
  }
  if (!SUITE_VERSIONS.includes(suiteVersion)) {
    throw new TestbedError(
      `Suite ${suiteVersion} is not bundled. Choose ${SUITE_VERSIONS.join(' or ')}, or pass --suite-path.`,
    );
  }
  const manifest: SuiteManifest = JSON.parse(readFileSync(getDistPath('suite', suiteVersion, 'manifest.json'), 'utf8'));
  return { ...manifest, entry: getDistPath('suite', suiteVersion, 'index.cjs') };
}

export function getVersions(suite: Suite): Record<string, string> {
  return {
    'mcp-testbed': TESTBED_VERSION,
    suite: suite.version,
    'suite client': suite.client,
    node: process.versions.node,
  };
}
