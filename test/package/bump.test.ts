import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import { createCheckoutRepository, createShell } from './checkout.js';

test('bumping a pin installs that release and shows what it changes in the snapshot', async () => {
  const checkout = await createCheckoutRepository();
  const { stdout } = await createShell(checkout)`cp -a ${join(packageRoot, 'node_modules')} . &&
    npm run bump -- conformance-alpha 0.2.0-alpha.11 --only 2026-07-28/tools-list`;

  const { devDependencies } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  expect(devDependencies['conformance-alpha']).toBe('npm:@modelcontextprotocol/conformance@0.2.0-alpha.11');
  // That release does not have this check yet.
  expect(stdout).toMatch(/^-.*2026-07-28.*tools-list-deterministic-order/m);
});
