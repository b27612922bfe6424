import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { $ } from 'zx';
import { packageRoot } from '../../runner/util/paths.js';

/** Copies this checkout's working tree into `directory`. */
export async function copyCheckout(directory: string) {
  const listed = await $({ cwd: packageRoot })`git ls-files -z --cached --others --exclude-standard`;
  const files = listed.stdout.split('\0').filter((file) => file && existsSync(join(packageRoot, file)));
  for (const file of files) cpSync(join(packageRoot, file), join(directory, file));
}

/** Simulates `npm install` offline: copies the package into `directory` and links a testcontainers release. */
export function installPackageCopy(directory: string, testcontainers = 'testcontainers') {
  const modules = join(directory, 'node_modules');
  mkdirSync(modules);
  const { files } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
  for (const file of ['package.json', ...files]) {
    cpSync(join(packageRoot, file), join(modules, 'mcp-testbed', file), { recursive: true });
  }
  symlinkSync(join(packageRoot, 'node_modules', testcontainers), join(modules, 'testcontainers'));
}
