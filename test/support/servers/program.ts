import { join } from 'node:path';
import { quote } from 'shell-quote';
import { bundle, ESM } from '../../../scripts/build/bundle.js';

/** Bundles the product server into `<directory>/product.mjs`, which needs only Node. `readOptionsFromEnv` lists its settings. */
export async function bundleProduct(directory: string) {
  const outfile = join(directory, 'product.mjs');
  await bundle({ ...ESM, entryPoints: [join(import.meta.dirname, 'main.ts')], outfile });
  return outfile;
}

/** A shell command, for `--stdio` or `--start`, that runs the bundle with these settings. */
export function buildProductCommand(file: string, env: Record<string, string>) {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quote([value])}`);
  return [...settings, 'exec', quote([process.execPath, file])].join(' ');
}
