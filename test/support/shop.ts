import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory } from './cli.js';
import { startListening } from './fixture.js';

export const shopPath = (file = '') => join(packageRoot, 'examples/shop', file);

export type Drift = [from: string, to: string];

/** Reads the source of an example server, and applies each replacement to all occurrences. */
function readShopSource(name: 'north' | 'south', ...replacements: Drift[]) {
  return replacements.reduce(
    (source, [from, to]) => {
      if (!source.includes(from)) throw new Error(`${name}.mjs does not contain ${from}`);
      return source.replaceAll(from, to);
    },
    readFileSync(shopPath(`${name}.mjs`), 'utf8'),
  );
}

/** Writes the modified source to a directory where its imports resolve, and returns its path. */
export function shopFile(...args: Parameters<typeof readShopSource>) {
  const directory = createScratchDirectory();
  symlinkSync(join(packageRoot, 'node_modules'), join(directory, 'node_modules'));
  writeFileSync(join(directory, 'server.mjs'), readShopSource(...args));
  return join(directory, 'server.mjs');
}

export const startShop = (...args: Parameters<typeof readShopSource>) => startListening([shopFile(...args)]);
