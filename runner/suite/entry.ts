/**
 * The entry script of a bundled suite. With arguments it is the suite's CLI, and without them it is a worker. It uses
 * the V8 code cache that the build wrote for this Node release, as Node 20 has no compile cache of its own.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { serveBatches } from './server/worker.js';

/** Evaluates the suite's program, which reads `process.argv`. `url` is its `import.meta.url`. */
type SuiteMain = (suiteProcess: NodeJS.Process, url: string) => void;

const bundlePath = join(__dirname, 'bundle.cjs');
const cachePath = join(__dirname, `${process.version}-${process.platform}-${process.arch}.cache`);
const script = new Script(
  `(function (require, module, __filename, __dirname) {${readFileSync(bundlePath, 'utf8')}\n})`,
  {
    filename: bundlePath,
    cachedData: existsSync(cachePath) ? readFileSync(cachePath) : undefined,
  },
);
// Only the build sets this. At exit, the cache also has the functions that were compiled lazily.
if (process.env.WRITE_SUITE_CODE_CACHE) process.on('exit', () => writeFileSync(cachePath, script.createCachedData()));

const bundle = { exports: {} as { default: SuiteMain } };
script.runInThisContext()(require, bundle, bundlePath, __dirname);

/** The suite finds its requirement files beside the path that it was started by. */
function runSuite(suiteProcess: NodeJS.Process): void {
  bundle.exports.default(suiteProcess, pathToFileURL(process.argv[1] as string).href);
}

if (process.argv.length > 2) runSuite(process);
else serveBatches(runSuite);
