import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createScratchDirectory } from '../../test/support/cli.js';
import { replaceFile } from './replace-file.js';

function createFile() {
  const directory = createScratchDirectory();
  const path = join(directory, 'snapshot.tsv');
  writeFileSync(path, 'previous', { mode: 0o640 });
  return { directory, path };
}

it('writes every chunk, and keeps the mode of the file', () => {
  const { path } = createFile();
  replaceFile(path, ['a', Buffer.from('b')]);
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['ab', 0o640]);
});

it('leaves the previous content and no temporary file if a chunk fails', () => {
  const { directory, path } = createFile();
  function* generateChunks() {
    yield 'a';
    throw new Error('disk full');
  }
  expect(() => replaceFile(path, generateChunks())).toThrow('disk full');
  expect([readFileSync(path, 'utf8'), readdirSync(directory)]).toEqual(['previous', ['snapshot.tsv']]);
});
