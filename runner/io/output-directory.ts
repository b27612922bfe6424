import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorMessage, TestbedError } from '../model/errors.js';
import { isDirectoryLocked, lockDirectory } from './directory-lock.js';
import { appendToManifest, createOwnershipTest, listFiles, REPORT_FILES, writeManifest } from './output-manifest.js';
import { replaceFile } from './replace-file.js';

const DATA_DIRECTORIES = ['raw', 'logs'];

function createForeignFileError(file: string): TestbedError {
  return new TestbedError(
    `${file} was not written by mcp-testbed, or has changed since. Move it, or choose another --out directory.`,
  );
}

const pathExists = (file: string): boolean => !!lstatSync(file, { throwIfNoEntry: false });

/** Writes `path`, relative to `directory`, and records it as ours. It replaces only a file that is recorded as ours. */
export function writeResultFile(directory: string, path: string, text: string): void {
  const file = join(directory, path);
  try {
    if (pathExists(file) && !createOwnershipTest(directory)(path)) throw createForeignFileError(file);
    mkdirSync(dirname(file), { recursive: true });
    appendToManifest(directory, path, text);
    replaceFile(file, [text], { fsync: false });
  } catch (error) {
    throw error instanceof TestbedError ? error : new TestbedError(`Cannot write ${file}: ${getErrorMessage(error)}`);
  }
}

/** Removes the report files that are ours. It is called to report another error, so it does not throw. */
export function removeReports(directory: string): void {
  try {
    for (const path of REPORT_FILES.filter(createOwnershipTest(directory))) rmSync(join(directory, path));
  } catch {
    // The directory is missing or not writable.
  }
}

/** Removes an earlier run's reports, which could be mistaken for those of a command that did not run. */
export function removeReportsUnlessLocked(directory: string): void {
  if (!isDirectoryLocked(directory)) removeReports(directory);
}

/** Removes a file, and the subdirectories of raw/ or logs/ that it leaves empty. */
function removeFile(directory: string, path: string): void {
  rmSync(join(directory, path));
  let parent = dirname(path);
  while (parent.includes('/') && readdirSync(join(directory, parent)).length === 0) {
    rmdirSync(join(directory, parent));
    parent = dirname(parent);
  }
}

/**
 * Locks `directory` until the result is disposed, and throws if a file that may be written there is not ours.
 * With the scope `results` it removes the previous run's files. With `reports` it only checks the report files.
 */
export function openOutputDirectory(directory: string, scope: 'results' | 'reports'): Disposable {
  let lock: Disposable | undefined;
  try {
    mkdirSync(directory, { recursive: true });
    lock = lockDirectory(directory);
    const files = listFiles(directory, [...REPORT_FILES, ...DATA_DIRECTORIES]);
    const owned = new Set(files.filter(createOwnershipTest(directory)));
    const foreign = files
      .filter((path) => scope === 'results' || REPORT_FILES.includes(path))
      // No run writes a hidden file such as .gitkeep or .DS_Store, so it can stay.
      .find((path) => !owned.has(path) && !/\/\.[^/]*$/.test(path));
    if (foreign) throw createForeignFileError(join(directory, foreign));
    if (scope === 'results') for (const path of owned) removeFile(directory, path);
    writeManifest(
      directory,
      [...owned].filter((path) => existsSync(join(directory, path))),
    );
    return lock;
  } catch (error) {
    lock?.[Symbol.dispose]();
    if (error instanceof TestbedError) throw error;
    throw new TestbedError(
      `Cannot write results to ${directory}: ${getErrorMessage(error)}. Choose another directory with --out.`,
    );
  }
}
