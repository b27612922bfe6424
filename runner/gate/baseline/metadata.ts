import { uniqBy } from 'es-toolkit';
import { parseReviewDate } from './review-date.js';

/** The fields that every entry of a file needs as soon as one entry has any. */
export const REQUIRED_FIELDS = ['owner', 'reason', 'review-by'] as const;
type Field = (typeof REQUIRED_FIELDS)[number] | 'flaky';

/** The fields of a comment. A field that is yet to be filled in has the value PLACEHOLDER. */
export type Metadata = Partial<Record<Field, string>>;

export const PLACEHOLDER = 'TODO';
export const PLACEHOLDER_COMMENT: string = `# ${REQUIRED_FIELDS.map((field) => `${field}: ${PLACEHOLDER}`).join('  ')}`;

const FIELD_PATTERN = /(?<![^\s,;|#(])(owner|reason|review[-_ \p{Pd}]?by|flaky) ?[:=]/giu;
const BOOLEANS: Record<string, string> = { true: 'true', yes: 'true', false: 'false', no: 'false' };

const toField = (name: string): Field => (/^review/i.test(name) ? 'review-by' : (name.toLowerCase() as Field));

export const hasValue = (value: string | undefined): boolean => !!value && value !== PLACEHOLDER;

/** Extracts the fields of one comment line. Prose that only contains "reason:" has none. */
function extractFields(comment: string): Metadata {
  const line = comment.replace(/^[#\s]+/, '');
  // A repeated field name is part of the preceding value.
  const matches = uniqBy(
    [...line.matchAll(FIELD_PATTERN)].map((match) => ({ field: toField(match[1] as string), match })),
    ({ field }) => field,
  );
  if (matches.length < 2 && matches[0]?.match.index !== 0 && matches[0]?.field !== 'review-by') return {};
  return Object.fromEntries(
    matches.map(({ field, match }, index) => {
      const value = line
        .slice(match.index + match[0].length, matches[index + 1]?.match.index)
        .trim()
        .replace(/[,;|]$/, '')
        .trim()
        .replace(/^["'“‘](.*)["'”’]$/, '$1');
      return [field, /^(todo|tbd|fixme|yyyy-mm-dd|\?+)$/i.test(value) ? PLACEHOLDER : value];
    }),
  );
}

/** Parses one comment line, and normalizes `review-by` and `flaky`. Calls `onError` for each invalid value. */
export function parseMetadata(comment: string, onError: (message: string) => void): Metadata {
  const fields = extractFields(comment);
  const { 'review-by': reviewBy, flaky } = fields;
  if (reviewBy && hasValue(reviewBy)) {
    // Text may follow an ISO date, as in "2027-03-01 (after the SDK release)".
    const parsed = parseReviewDate(/^\d{4}-\d\d-\d\d(?!\d)/.exec(reviewBy)?.[0] ?? reviewBy);
    if ('date' in parsed) fields['review-by'] = parsed.date;
    else onError(`review-by "${reviewBy}" ${parsed.error}. Use YYYY-MM-DD.`);
  }
  if (flaky !== undefined) {
    const value = /^[a-z]*/.exec(flaky.toLowerCase())?.[0] ?? '';
    if (Object.hasOwn(BOOLEANS, value)) fields.flaky = BOOLEANS[value];
    else onError(`flaky "${flaky}" must be true or false.`);
  }
  return fields;
}
