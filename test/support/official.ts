import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { $ } from 'zx';
import type { RawCheck } from '../../runner/suite/results.js';
import { packageRoot } from '../../runner/util/paths.js';

const toDataUrl = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;

// The suite imports `globSync`, which Node 20 lacks and only `tier-check` calls. This hook stubs the export.
const fsWithGlob = toDataUrl("export * from 'node:fs'; export { default } from 'node:fs'; export const globSync = 0;");
const hooks = toDataUrl(
  `export const resolve = (name, context, next) => name === 'fs' ? { url: ${JSON.stringify(fsWithGlob)}, shortCircuit: true } : next(name, context);`,
);
const globSyncStub = toDataUrl(`import { register } from 'node:module'; register(${JSON.stringify(hooks)});`);

/** The Node arguments with which the published suite starts on this Node version. */
export const OFFICIAL_NODE_ARGS = Number.parseInt(process.versions.node, 10) < 22 ? ['--import', globSyncStub] : [];

/** Runs the official CLI as it is published, unbundled. */
export const runOfficialCli = (args: string[]) =>
  $({
    nothrow: true,
    quiet: true,
  })`${process.execPath} ${OFFICIAL_NODE_ARGS} ${join(packageRoot, 'node_modules/conformance-alpha/dist/index.js')} ${args}`;

/** Reads the checks of each scenario from a raw results directory, written by the suite or by mcp-testbed. */
export function readRawResults(directory: string) {
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((it) =>
    it.endsWith('checks.json'),
  );
  return Object.fromEntries(
    files.map((file) => [
      file.replace(/^server-(.*-\d{4}-\d\d-\d\dT)/, '$1').replace(/(-\d{4}-\d\d-\d\dT[\d-]+Z)?\/checks\.json$/, ''),
      JSON.parse(readFileSync(join(directory, file), 'utf8')) as RawCheck[],
    ]),
  );
}
