import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The package's root directory: two levels above this source file, and one level above each bundle in dist/. */
export const packageRoot: string = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../..' : '..', import.meta.url),
);

export function getDistPath(...parts: string[]): string {
  return join(packageRoot, 'dist', ...parts);
}
