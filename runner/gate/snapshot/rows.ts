import { type Check, formatCheckName, isFailureOrWarning } from '../../model/check.js';
import { type Definition, indexDefinitions, type Offer, type TargetInfo } from '../../model/run-result.js';
import { groupBy } from '../../util/collections.js';
import { flattenJson } from '../../util/json.js';
import { normalizeValue } from '../../util/normalize.js';
import type { GatedChecks } from '../baseline/apply.js';
import { isFlaky } from '../baseline/parse.js';
import { compareNames, type Row } from './file.js';

const escapeCharacter = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** Escapes `text` reversibly, so that it stays in its line and its field. */
const escapeField = (text: string): string => text.replace(/[\\\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]|\s$/gu, escapeCharacter);

/** Escapes the characters that JSON allows unescaped, but that a reviewer cannot see. */
const escapeInvisible = (json: string): string => json.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escapeCharacter);

function formatReason(check: Check, hosts: string[]): string {
  if (!check.reason || check.status === 'pass') return '';
  const { code, subject, expected, actual } = check.reason;
  const fields = Object.entries({ subject, ...(isFailureOrWarning(check) && { expected, actual }) }).flatMap(
    ([name, value]) => (value === undefined ? [] : `\t${name}=${normalizeValue(value, hosts)}`),
  );
  return `\t${escapeField(code)}${fields.join('')}`;
}

/** Its detail has a line for each value of the definition: a JSON Pointer and JSON. It is formatted on demand. */
class OfferRow implements Row {
  readonly status = 'offered';

  constructor(
    readonly name: string,
    private readonly content?: Definition['content'],
  ) {}

  get detail(): string {
    const formatPointer = (path: string[]): string =>
      path.map((key) => escapeField(key.replaceAll('~', '~0').replaceAll('/', '~1'))).join('/');
    return flattenJson(this.content)
      .map(({ path, json }) => `\n\t/${formatPointer(path)}\t${escapeInvisible(json)}`)
      .join('');
  }
}

/** Offered items are named as checks of the related probe, so that one selector applies to both. */
function createOfferRows(prefix: string, offer: Offer, target: TargetInfo): Row[] {
  const definitions = indexDefinitions(target, offer.revision);
  const createRows = (scenario: string, kind: string, names: string[]): Row[] =>
    names.map((name) => {
      const id = `${kind}=${name}`;
      return new OfferRow(`${prefix}${scenario}:${escapeField(id)}`, definitions.get(id));
    });
  return [
    ...createRows('probe/revisions', 'revision', [offer.revision]),
    ...createRows('probe/capabilities', 'capability', offer.capabilities),
    ...createRows('probe/catalogue', 'tool', offer.tools),
    ...createRows('probe/catalogue', 'prompt', offer.prompts),
    ...createRows('probe/catalogue', 'resource', offer.resources),
  ];
}

/** Returns the `target/lane/side/revision/` part of a row's name. */
export const getRowPrefix = (name: string): string => `${name.split('/', 4).join('/')}/`;

/** Yields the rows of a run in order of their names. Only the offered items of one revision are in memory at a time. */
export function* generateRows({ checks, matches }: GatedChecks, targets: TargetInfo[]): Iterable<Row> {
  // A scenario that is flaky as a whole has one row, because its ids may also vary.
  const maskedChecks = new Set(
    [...matches].flatMap(([entry, matched]) => (isFlaky(entry) && !entry.pattern.hasId ? matched : [])),
  );
  // A host name without a dot, such as `fixture`, is not replaced: it may also be an ordinary word.
  const hosts = targets.flatMap(({ source }) => /^https?:\/\/([^/:]+\.[^/:]+)/.exec(source)?.[1] ?? []);
  const sources = [
    ...checks.map((check) => {
      const name = formatCheckName({ ...check, id: maskedChecks.has(check) ? '*' : escapeField(check.id) });
      const row = check.flaky
        ? { name, status: 'flaky', detail: '' }
        : { name, status: check.status, detail: formatReason(check, hosts) };
      return { prefix: getRowPrefix(name), createRows: (): Row[] => [row] };
    }),
    ...targets.flatMap((target) =>
      target.offers.map((offer) => {
        const prefix = `${target.name}/direct/${target.side}/${offer.revision}/`;
        return { prefix, createRows: () => createOfferRows(prefix, offer, target) };
      }),
    ),
  ].sort((a, b) => compareNames(a.prefix, b.prefix));
  for (const group of groupBy(sources, ({ prefix }) => prefix)) {
    const rows = group.flatMap(({ createRows }) => createRows()).sort((a, b) => compareNames(a.name, b.name));
    yield* rows.filter(({ name }, index) => name !== rows[index + 1]?.name);
  }
}
