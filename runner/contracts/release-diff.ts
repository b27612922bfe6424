import { isEqual, partition, uniq } from 'es-toolkit';
import type { Json } from '../mcp/json-rpc.js';
import { COMPATIBLE_CHANGE, type Finding } from '../model/check.js';
import { indexDefinitions, type Offer, type TargetInfo } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';
import { truncateLines, truncateText } from '../util/text.js';
import { diffDefinitions, diffPresence } from './definition-diff.js';
import { toId } from './names.js';
import type { Change } from './schema-diff.js';
import { UnsupportedSchemaError } from './schema-reader.js';

const MAX_CHANGE_COUNT = 20;
const MAX_VALUE_LENGTH = 200;
const FIX =
  'Keep the released interface, and add the new one beside it. To accept an intended change, add the check to the baseline.';

/** The kinds of item, with their lists in an `Offer`. */
const OFFER_KEYS = { capability: 'capabilities', tool: 'tools', prompt: 'prompts', resource: 'resources' } as const;

export type Release = Pick<TargetInfo, 'offers' | 'definitions'>;

/** The comparison of one item at one revision. */
interface Comparison {
  /** The kind and the name of the item. */
  label: string;
  revision: string;
  changes: Change[];
  /** Why the item could not be compared. */
  error?: string;
}

function formatChange({ path, aspect, before, after }: Change): string {
  const keys = ['presence', 'value', 'required', 'type'].includes(aspect) ? path : [...path, aspect];
  const jsonPath = keys
    .map((key) => (/^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${/^\d+$/.test(key) ? key : JSON.stringify(key)}]`))
    .join('');
  const [oldValue, newValue] = [before, after].map((value) => truncateText(value, MAX_VALUE_LENGTH));
  if (before === after) return `$${jsonPath} references a schema that changed`;
  if (aspect !== 'presence') return `$${jsonPath} changed from ${oldValue} to ${newValue}`;
  const action = after === 'absent' ? 'removed' : after === 'present' ? 'added' : `added as ${after}`;
  return keys.length > 0 ? `$${jsonPath} was ${action}` : `it was ${action}`;
}

function compareOffers(previous: Release, current: Release, revision: string): Comparison[] {
  const [before, after] = [previous, current].map(({ offers }) => offers.find((offer) => offer.revision === revision));
  const revisionComparison = { label: `revision ${revision}`, revision, changes: diffPresence([], !!before, !!after) };
  if (!before || !after) return [revisionComparison];
  const [previousDefinitions, currentDefinitions] = [
    indexDefinitions(previous, revision),
    indexDefinitions(current, revision),
  ];
  const itemComparisons = Object.entries(OFFER_KEYS).flatMap(([kind, key]): Comparison[] => {
    const isUnreadable = ({ unreadableLists = [] }: Offer): boolean => unreadableLists.includes(key);
    // The probes already report a list that fails.
    if (isUnreadable(before) && isUnreadable(after)) return [];
    if (isUnreadable(before) || isUnreadable(after)) {
      return [
        {
          label: key,
          revision,
          changes: [],
          error: `the ${isUnreadable(after) ? 'current' : 'released'} server's list could not be read`,
        },
      ];
    }
    const [previousNames, currentNames] = [new Set(before[key]), new Set(after[key])];
    return uniq([...previousNames, ...currentNames]).flatMap((name) => {
      const comparison = {
        label: `${kind} ${name}`,
        revision,
        changes: diffPresence([], previousNames.has(name), currentNames.has(name)),
      };
      const definitions = [previousDefinitions, currentDefinitions].map((index) => index.get(`${kind}=${name}`)) as [
        Json?,
        Json?,
      ];
      try {
        const [oldDefinition, newDefinition] = definitions;
        if (oldDefinition && newDefinition && !isEqual(oldDefinition, newDefinition))
          comparison.changes = diffDefinitions(oldDefinition, newDefinition);
      } catch (error) {
        if (!(error instanceof UnsupportedSchemaError)) throw error;
        return { ...comparison, error: `a schema is not supported: ${error.message}` };
      }
      // Unchanged capabilities and resources get no check of their own.
      return comparison.changes.length > 0 || (definitions[0] && kind !== 'resource') ? comparison : [];
    });
  });
  return [revisionComparison, ...itemComparisons];
}

/** Merges the comparisons of one item at all revisions. */
function toFinding(comparisons: [Comparison, ...Comparison[]]): Finding {
  const [{ label }] = comparisons;
  const id = toId(label);
  const entries = comparisons.flatMap(({ revision, changes }) =>
    changes.map((change) => ({ revision, text: formatChange(change), isBreaking: change.isBreaking })),
  );
  const [breaking = '', compatible = ''] = partition(entries, ({ isBreaking }) => isBreaking).map((group) => {
    const texts = groupBy(group, ({ text }) => text).map((same) =>
      same.length < comparisons.length
        ? `${same[0].text} at ${same.map(({ revision }) => revision).join(', ')}`
        : same[0].text,
    );
    return truncateLines(texts, MAX_CHANGE_COUNT).join('; ');
  });
  const error = comparisons.find((comparison) => comparison.error)?.error;
  if (breaking) {
    const message = `Breaking change in ${label}: ${breaking}.${compatible && ` Compatible: ${compatible}.`}`;
    return { id, status: 'fail', message, reason: { code: 'breaking-change', subject: label }, fix: FIX };
  }
  if (error)
    return {
      id,
      status: 'warn',
      message: `Cannot compare ${label}: ${error}.`,
      reason: { code: 'not-comparable', subject: label },
    };
  if (compatible)
    return {
      id,
      status: 'pass',
      message: `${label}: ${compatible}.`,
      reason: { code: COMPATIBLE_CHANGE, subject: label },
    };
  return { id, status: 'pass', message: `${label} is compatible with the release.` };
}

/** Returns a finding for each of `revisions` that either release offers, and for each item of those that both offer. */
export function compareReleases(previous: Release, current: Release, revisions: string[]): Finding[] {
  const comparisons = revisions.flatMap((revision) => compareOffers(previous, current, revision));
  return groupBy(comparisons, ({ label }) => label).map(toFinding);
}
