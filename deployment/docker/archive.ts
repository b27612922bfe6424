import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import type { Docker } from './engine.js';

export interface ArchivedFile {
  path: string;
  content: string | Buffer;
  /** Default: 0o644. */
  mode?: number;
}

/** Creates a tar archive without timestamps, so that equal `files` give equal bytes. */
export function createArchive(files: ArchivedFile[]): Promise<Buffer> {
  const tar = pack();
  for (const { path, content, mode = 0o644 } of files) {
    tar.entry({ name: path.replace(/^\//, ''), mode, mtime: new Date(0) }, content);
  }
  tar.finalize();
  return buffer(tar);
}

/** Copies each of `files` to its own directory. If that is a volume, this works with a read-only root filesystem. */
export async function copyFilesToVolumes(handle: Docker.Container, files: ArchivedFile[]): Promise<void> {
  for (const file of files) {
    const archive = await createArchive([{ ...file, path: posix.basename(file.path) }]);
    await handle.putArchive(archive, { path: posix.dirname(file.path) });
  }
}
