import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile, type TextFile } from '../../io/text-file.js';
import { TestbedError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { isRevision, REVISIONS } from '../../model/revision.js';
import { type BaselineFile, type FileScope, parseBaseline } from './parse.js';

export type StoredBaselineFile = BaselineFile & Pick<TextFile, 'restyle'>;

export interface Baseline {
  path: string;
  targets: string[];
  /** True when `path` is a directory with one file per revision. */
  isDirectory: boolean;
  files: StoredBaselineFile[];
}

export const isBaselineFileName = (name: string): boolean => /^[^.].*\.ya?ml$/i.test(name);

/** A missing file is an empty baseline if `canCreate` is set, and an error otherwise. */
export function readBaselineFile(file: string, scope: FileScope, canCreate: boolean): StoredBaselineFile {
  if (!existsSync(file)) {
    if (canCreate) return { ...parseBaseline('', file, scope), restyle: (text) => text };
    throw new TestbedError(`Cannot read the baseline ${file}: it does not exist. --update creates it.`);
  }
  const { text, restyle } = readTextFile(file, 'the baseline', LIMITS.configBytes);
  const baseline = parseBaseline(text, file, scope);
  if (baseline.ignoredKeys.includes('targets')) {
    throw new TestbedError(`--baseline ${file} has the key targets, so it is a configuration file, not a baseline.`);
  }
  return { ...baseline, restyle };
}

export function readBaseline(path: string, targets: string[], canCreate: boolean): Baseline {
  const isDirectory = existsSync(path) ? statSync(path).isDirectory() : canCreate && path.endsWith('/');
  if (!isDirectory) return { path, targets, isDirectory, files: [readBaselineFile(path, { targets }, canCreate)] };
  const names = (existsSync(path) ? readdirSync(path) : []).filter(isBaselineFileName);
  const files = names.sort().map((name) => {
    const revision = /\d{4}-\d\d-\d\d|^any(?=\.)/i.exec(name)?.[0].toLowerCase() ?? '';
    // A file for a revision older than REVISIONS is allowed. Its entries never match.
    if (!isRevision(revision) && revision !== 'any' && !revision.startsWith('2024-')) {
      const expectedNames = [...REVISIONS, 'any'].map((stem) => `${stem}.yml`).join(', ');
      throw new TestbedError(`${join(path, name)} is not named for a revision. Expected one of ${expectedNames}.`);
    }
    return readBaselineFile(join(path, name), { revision, targets }, false);
  });
  return { path, targets, isDirectory, files };
}
