import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { fs, path } from 'zx';
import { SUITE_ALIASES } from '../../runner/model/versions.js';
import { inspectSuite } from '../../runner/suite/install.js';
import { NO_OPTIMIZER_FLAGS } from '../../runner/suite/launch.js';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { bundle } from './bundle.js';
import { listPackageDirectories } from './licenses.js';

/** Returns a module that has the imports of `source`, and exports the rest of it, unchanged, as a `SuiteMain`. */
function wrapInFunction(source: string): string {
  const [, imports, body] = /^#!.*\n((?:import[^;]+;)+)([\s\S]+)export\{\};\s*$/.exec(source) ?? [];
  if (!body) throw new Error("The suite's dist/index.js is not a list of imports followed by a program.");
  return `${imports}export default function (process, __startedAs) {${body}}`;
}

/**
 * Bundles one release with its locked dependencies. As CommonJS it also starts on Node 20, which lacks an `fs` export
 * that only `tier-check` uses.
 */
async function bundleSuite(alias: string): Promise<string[]> {
  const directory = path.join(packageRoot, 'node_modules', alias);
  const { version } = await fs.readJson(path.join(directory, 'package.json'));
  const requirementsDirectory = path.join(packageRoot, 'node_modules', SUITE_ALIASES[0], 'requirements');
  const entry = getDistPath('suite', version, 'index.cjs');
  const sourcePath = path.join(directory, 'dist/index.js');
  const inputs = await bundle({
    stdin: { contents: wrapInFunction(await fs.readFile(sourcePath, 'utf8')), resolveDir: directory },
    outfile: getDistPath('suite', version, 'bundle.cjs'),
    format: 'cjs',
    // A script that runs from the code cache cannot use import().
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__startedAs' },
    banner: { js: '"use strict";' },
  });
  await bundle({
    entryPoints: [path.join(packageRoot, 'runner/suite/entry.ts')],
    outfile: entry,
    format: 'cjs',
  });
  // V8 accepts a code cache only under the flags that it was written with.
  execFileSync(process.execPath, [...NO_OPTIMIZER_FLAGS, entry, 'list'], {
    env: { ...process.env, WRITE_SUITE_CODE_CACHE: '1' },
  });
  await fs.writeJson(
    getDistPath('suite', version, 'manifest.json'),
    inspectSuite(directory, entry, requirementsDirectory),
  );
  return [path.relative(packageRoot, sourcePath), ...inputs];
}

/** Bundles the pinned releases, if any of their sources changed. Returns the directories of their packages. */
export async function bundleSuites(): Promise<string[]> {
  const hash = createHash('sha256').update(process.version);
  const sources = [
    'package-lock.json',
    'scripts/build/bundle.ts',
    'scripts/build/suites.ts',
    'runner/suite/entry.ts',
    'runner/suite/launch.ts',
    'runner/suite/server/worker.ts',
    'runner/suite/install.ts',
    'runner/suite/catalogue.ts',
  ];
  for (const file of sources) hash.update(await fs.readFile(path.join(packageRoot, file)));
  const stamp = getDistPath('suite', `.${hash.digest('hex').slice(0, 16)}`);
  if (!(await fs.pathExists(stamp))) {
    await fs.remove(getDistPath('suite'));
    await fs.writeJson(stamp, listPackageDirectories((await Promise.all(SUITE_ALIASES.map(bundleSuite))).flat()));
  }
  return fs.readJson(stamp);
}
