import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { TestbedError } from '../model/errors.js';
import { isBaselineFileName } from './baseline/read.js';

/** The entries of the output directory that a run overwrites or empties. */
const OUTPUT_NAME = /^(report\.(json|md|html)|junit\.xml|raw|logs|\.mcp-testbed.*)$/i;
const MAX_SYMLINK_DEPTH = 40;

/** Resolves every symlink in `path`, including those whose target does not exist yet. */
export function resolveSymlinks(path: string, depth = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  const parent = resolveSymlinks(dirname(path), depth);
  const file = join(parent, basename(path));
  const isSymlink =
    existsSync(parent) &&
    statSync(parent).isDirectory() &&
    lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isSymlink) return file;
  if (depth === MAX_SYMLINK_DEPTH) throw new TestbedError(`Cannot resolve ${path}: too many levels of symbolic links.`);
  return resolveSymlinks(resolve(parent, readlinkSync(file)), depth + 1);
}

/** Equal for all paths of one file, including hard links. Ignores case, as a file system may. */
function getFileId(path: string): string {
  if (!existsSync(path)) return resolveSymlinks(path).toLowerCase();
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

/** Tests whether a run into `outputDirectory` overwrites or removes `path`, or the symlink at `path`. */
export function isOutputPath(path: string, outputDirectory: string): boolean {
  const prefix = join(resolveSymlinks(outputDirectory), sep);
  return [resolveSymlinks(path), join(resolveSymlinks(dirname(path)), basename(path))].some(
    (file) => file.startsWith(prefix) && OUTPUT_NAME.test(file.slice(prefix.length).split(sep)[0] ?? ''),
  );
}

export interface GatePath {
  flag: '--baseline' | '--snapshot' | '--compare-to';
  path: string;
  isDirectory?: boolean;
}

/** Throws a TestbedError if two of `paths` are the same file, or if writing the results would overwrite one. */
export function validatePaths(paths: GatePath[], outputDirectory: string | undefined): void {
  const pathsById = new Map<string, GatePath>();
  for (const current of paths) {
    const { flag, path } = current;
    const realPath = resolveSymlinks(path);
    const label = `${flag} ${path}`;
    const other = pathsById.get(getFileId(path));
    if (other)
      throw new TestbedError(`${other.flag} ${other.path} and ${label} are the same file. Use separate files.`);
    pathsById.set(getFileId(path), current);

    const directory = paths.find((it) => it.isDirectory && getFileId(it.path) === getFileId(dirname(realPath)));
    if (directory && flag === '--snapshot' && isBaselineFileName(basename(realPath))) {
      throw new TestbedError(`${label} would be read as a file of --baseline ${directory.path}. Use another path.`);
    }
    if (outputDirectory && isOutputPath(path, outputDirectory)) {
      throw new TestbedError(
        `${label} would be overwritten by the results in --out ${outputDirectory}. Use another path.`,
      );
    }
  }
}
