import { appendFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';

/** Replaces the file atomically. The library's own write takes no chunks, and ignores a short write on a full disk. */
export function replaceFile(path: string, chunks: Iterable<string | Buffer>, { fsync = true } = {}): void {
  const writeChunks = (temporaryPath: string): void => {
    for (const chunk of chunks) appendFileSync(temporaryPath, chunk);
  };
  writeFileAtomic.sync(path, '', { fsync, tmpfileCreated: writeChunks });
}
