// Prints the tables of docs/performance.md: [ROUNDS=5] npm run bench [-- cli growth docker]
import { availableParallelism, cpus } from 'node:os';
import { $, fs, path, tmpdir } from 'zx';
import { packageRoot } from '../runner/util/paths.js';
import { benchDocker } from './bench/docker.js';
import { benchGrowth } from './bench/growth.js';
import { ROUNDS } from './bench/measure.js';
import { bundle, ESM } from './build/bundle.js';

if (Number.parseInt(process.versions.node, 10) < 22) {
  console.error('The benchmark runs the official CLI as it is published, which needs Node 22 or later.');
  process.exit(2);
}

// Every run's results go into one directory, which is removed at the end.
const scratch = tmpdir();
process.env.TMPDIR = scratch;
process.on('exit', () => fs.removeSync(scratch));

// Reading these certificates would slow each start of Node, and the official CLI starts more processes.
delete process.env.NODE_EXTRA_CA_CERTS;

// This loads the official CLI, so it is imported after the Node version check.
const { benchCli } = await import('./bench/official.js');
const parts = { cli: benchCli, growth: benchGrowth, docker: benchDocker };
const selectedParts = process.argv.slice(2);
if (selectedParts.some((name) => !(name in parts))) throw new Error(`The parts are: ${Object.keys(parts).join(', ')}`);

await $({ cwd: packageRoot })`npm run --silent build`;
const product = path.join(tmpdir(), 'product.mjs');
await bundle({ ...ESM, entryPoints: [path.join(packageRoot, 'test/support/servers/main.ts')], outfile: product });

console.log(
  `Medians of ${ROUNDS}, on Node ${process.versions.node} and ${availableParallelism()} cores (${cpus()[0]?.model}).`,
);
for (const [name, run] of Object.entries(parts))
  if (selectedParts.length === 0 || selectedParts.includes(name)) await run(product);
process.exit(0);
