import { uniq } from 'es-toolkit';
import type { KnownNames } from '../../engine/known-names.js';
import type { Check } from '../../model/check.js';
import type { GateProblem } from '../../model/run-result.js';
import { hasValue, PLACEHOLDER, REQUIRED_FIELDS } from './metadata.js';
import { type BaselineFile, type Entry, formatEntry, throwIfAny } from './parse.js';

export interface Diagnostics {
  problems: GateProblem[];
  notices: string[];
}

/** The problem applies to the targets of the checks that `entry` matches. */
export function createProblem(
  kind: GateProblem['kind'],
  entry: Entry,
  text: string,
  matches: Map<Entry, Check[]>,
): GateProblem {
  const { file, line, pattern } = entry;
  return {
    kind,
    message: `${pattern.text} ${text}`,
    file,
    line,
    targets: uniq(matches.get(entry)?.map(({ target }) => target) ?? []),
  };
}

/**
 * Throws a TestbedError for entries that match no known scenario. Returns the names of targets outside `targets`
 * that entries refer to, each with a notice.
 */
export function validateEntryNames(entries: Entry[], known: KnownNames, targets: string[]): Map<string, string> {
  const errors: string[] = [];
  const otherTargets = new Map<string, string>();
  for (const entry of entries) {
    const { text } = entry.pattern;
    const matchingTarget = targets.find((target) => known.findScenarios(text, target).length > 0);
    const prefix = /^([^/:]+)\//.exec(text)?.[1];
    const target = matchingTarget ?? prefix?.replace(/\*+/g, 'x');
    const keys = target === undefined ? [] : known.findScenarios(text, target);
    if (!matchingTarget && prefix && keys.length > 0 && !otherTargets.has(prefix)) {
      const suggestion = known.suggestPattern(`${prefix}/**`, targets);
      otherTargets.set(
        prefix,
        `${formatEntry(entry)} refers to target ${prefix}, which is not in this run.${suggestion}`,
      );
    }
    const keysOnSide = keys.filter(({ side }) => side === entry.side);
    if (!keys[0]) {
      errors.push(`${formatEntry(entry)} matches no known scenario.${known.suggestPattern(text, targets)}`);
    } else if (keysOnSide.length === 0) {
      errors.push(`${formatEntry(entry)} is a ${keys[0].side} scenario. Move it under ${keys[0].side}:.`);
    } else if ((entry.revision ?? 'any') !== 'any' && keysOnSide.every(({ revision }) => revision === 'any')) {
      errors.push(`${formatEntry(entry)} does not depend on the revision. Move it to any.yml in the same directory.`);
    }
  }
  throwIfAny(errors);
  return otherTargets;
}

/** Reports missing metadata and expired review dates. `today` is YYYY-MM-DD. */
export function validateMetadata(
  baseline: BaselineFile,
  isRequired: boolean,
  today: string,
  matches: Map<Entry, Check[]>,
): Diagnostics {
  const { file, entries, ignoredKeys } = baseline;
  const notices = ignoredKeys.map((key) => `${file}: ignored the key ${key}. Expected server or client.`);
  const annotated = entries.find(({ metadata }) => REQUIRED_FIELDS.some((field) => hasValue(metadata[field])));
  const listFormat = new Intl.ListFormat('en-GB');
  const problems: GateProblem[] = [];
  for (const entry of entries) {
    const { metadata } = entry;
    const missing = REQUIRED_FIELDS.filter((field) => !hasValue(metadata[field]));
    if (missing.some((field) => metadata[field] === PLACEHOLDER)) {
      problems.push(
        createProblem('metadata', entry, `has a placeholder. Set its ${listFormat.format(missing)}.`, matches),
      );
    } else if (missing.length > 0 && (isRequired || annotated)) {
      const cause = isRequired ? '--require-metadata is set' : `the entry on line ${annotated?.line} has metadata`;
      const text = `needs ${listFormat.format(missing)} in a comment above it, because ${cause}.`;
      problems.push(createProblem('metadata', entry, text, matches));
    }
    const reviewBy = metadata['review-by'];
    if (reviewBy && hasValue(reviewBy) && reviewBy < today) {
      const owner = hasValue(metadata.owner) ? ` by ${metadata.owner}` : '';
      const text = `was due for review${owner} on ${reviewBy}. Fix the failure, or set a new review-by date.`;
      problems.push(createProblem('lapsed', entry, text, matches));
    }
  }
  if (entries.length > 0 && !annotated && problems.length === 0) {
    notices.push(`${file} has no owner, reason or review-by comments, so its entries never expire.`);
  }
  return { problems, notices };
}
