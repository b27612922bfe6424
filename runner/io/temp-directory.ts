import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { registerResource } from './reaper.js';

export interface TempDirectory {
  path: string;
  remove(): Promise<void>;
}

/** Creates a private directory, which the reaper removes if this process ends before `remove` is called. */
export function createTempDirectory(): TempDirectory {
  const path = mkdtempSync(resolve(tmpdir(), 'mcp-testbed-'));
  const unregister = registerResource({ directory: path });
  return { path, remove: () => rm(path, { recursive: true, force: true }).then(unregister) };
}
