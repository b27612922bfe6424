// Updates one pinned dependency and prints the snapshot diff: npm run bump -- NAME VERSION [FLAG...]
import { $, cd, fs } from 'zx';
import { EXIT_CODES } from '../runner/model/run-result.js';
import { getDistPath, packageRoot } from '../runner/util/paths.js';

const SNAPSHOT = 'conformance/snapshot.tsv';

cd(packageRoot);
const [name = '', version = '', ...flags] = process.argv.slice(2);
const { devDependencies }: { devDependencies: Record<string, string> } = await fs.readJson('package.json');
const pins = new Map(Object.entries(devDependencies).filter(([, spec]) => /^(npm:.+@)?\d/.test(spec)));
const pin = pins.get(name);
if (!pin || !/^\d+\.\d+\.\d+/.test(version)) {
  console.error(
    `Expected NAME and an exact VERSION. NAME is one of:\n${[...pins].map((entry) => `  ${entry.join('  ')}`).join('\n')}`,
  );
  process.exit(EXIT_CODES.error);
}

const shell = $({ stdio: 'inherit' });
const alias = /^npm:.+@/.exec(pin)?.[0] ?? '';
await shell`npm install --save-dev --save-exact --ignore-scripts --no-audit --no-fund ${`${name}@${alias}${version}`}`;
await shell`npm run --silent build`;
const run =
  await shell`${process.execPath} ${getDistPath('cli.js')} --snapshot ${SNAPSHOT} --update ${flags}`.nothrow();
const diff = await $`git diff --unified=0 -- ${SNAPSHOT}`;
console.log(diff.stdout || `${SNAPSHOT} is unchanged.`);
process.exitCode = run.exitCode ?? EXIT_CODES.error;
