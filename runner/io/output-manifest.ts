import { createHash } from 'node:crypto';
import { appendFileSync, lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, escapeRegExp } from 'es-toolkit';
import { TestbedError } from '../model/errors.js';

/** Lists the SHA-256 and path of each file that a run wrote. A line is appended before its file is written. */
const MANIFEST_FILE = '.mcp-testbed-manifest';
const MANIFEST_HEADER = '# mcp-testbed manifest: the next run deletes these files, unless they have changed\n';

/** How each report starts. */
const REPORT_SIGNATURES: Record<string, RegExp> = {
  'junit.xml': /^<\?xml [^>]*>\n<testsuites name="mcp-testbed" /,
  'report.md': /^## \S+ mcp-testbed: (PASS|FAIL|ERROR)\n\n\*\*/,
  'report.html': /^<!doctype html>\n.*\n.*\n<title>(PASS|FAIL|ERROR) · mcp-testbed</,
  'report.json': /^\{\s*"schemaVersion": 1,\s*"verdict": "(pass|fail|error)",/,
};
export const REPORT_FILES: string[] = Object.keys(REPORT_SIGNATURES);

const formatEntry = (path: string, content: string | Buffer): string =>
  `${createHash('sha256').update(content).digest('hex')}  ${path}`;

/** The content of a regular file. A symbolic link is never ours, whatever it points to. */
function readRegularFile(file: string): Buffer | undefined {
  return lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
}

/** Those of `paths` that exist in `directory`, with each directory replaced by its files. Links are not followed. */
export function listFiles(directory: string, paths: string[]): string[] {
  return paths.flatMap((path) => {
    const stats = lstatSync(join(directory, path), { throwIfNoEntry: false });
    if (!stats?.isDirectory() || REPORT_FILES.includes(path)) return stats ? [path] : [];
    const children = readdirSync(join(directory, path)).map((name) => `${path}/${name}`);
    return listFiles(directory, children);
  });
}

/**
 * Recognizes results that have no manifest: those of release 0.1.0, and CI artifacts, which omit hidden files.
 * A report is recognized by its content, and a raw result or log by its path and the targets in report.json.
 */
function createSignatureTest(directory: string): (path: string, content: Buffer) => boolean {
  const [, targetNames] = attempt<string[], Error>(() => {
    const report = JSON.parse(String(readRegularFile(join(directory, 'report.json'))));
    const names = [
      ...report.targets.map(({ name }: { name: string }) => name),
      ...report.errors.map(({ target }: { target?: string }) => target),
    ];
    return names.filter(Boolean).map(escapeRegExp);
  });
  const roles = 'server(-\\d+)?|proxy|runner|shutdown-twin|replica|contract-[^/]+';
  const logPath = new RegExp(`^logs/(${targetNames?.join('|') || '(?!)'})(-(${roles})|/client/[\\d-]+/.+)?\\.log$`);
  const rawPath = /^raw\/[^/]+\/(direct|proxy)\/(server|client)\/[\d-]+\/.+\/checks\.json$/;
  return (path, content) =>
    REPORT_SIGNATURES[path]?.test(content.toString('utf8', 0, 1024)) ??
    (logPath.test(path) || rawPath.test(path) || /^(raw|logs)\/\.mcp-testbed$/.test(path));
}

function readManifest(directory: string): Set<string> | undefined {
  const file = join(directory, MANIFEST_FILE);
  if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
  const text = readRegularFile(file)?.toString();
  if (text === '' || text?.startsWith(MANIFEST_HEADER)) return new Set(text.split('\n'));
  throw new TestbedError(`${file} was not written by mcp-testbed. Move it, or choose another --out directory.`);
}

/** Returns a test of whether a path in `directory` is a file that mcp-testbed wrote and that is unchanged. */
export function createOwnershipTest(directory: string): (path: string) => boolean {
  const entries = readManifest(directory);
  const isOwned = entries
    ? (path: string, content: Buffer): boolean => entries.has(formatEntry(path, content))
    : createSignatureTest(directory);
  return (path) => {
    const content = readRegularFile(join(directory, path));
    return !!content && isOwned(path, content);
  };
}

export function writeManifest(directory: string, paths: string[]): void {
  const lines = paths.map((path) => `${formatEntry(path, readFileSync(join(directory, path)))}\n`);
  writeFileSync(join(directory, MANIFEST_FILE), MANIFEST_HEADER + lines.join(''));
}

export function appendToManifest(directory: string, path: string, content: string): void {
  const file = join(directory, MANIFEST_FILE);
  const header = lstatSync(file, { throwIfNoEntry: false }) ? '' : MANIFEST_HEADER;
  appendFileSync(file, `${header}${formatEntry(path, content)}\n`);
}
