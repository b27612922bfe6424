import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createPassedCheck } from '../../test/support/reports.js';
import { compilePattern } from '../engine/pattern.js';
import { type Check, formatCheckName, isFailureOrWarning, STATUSES } from '../model/check.js';
import { REVISIONS } from '../model/revision.js';
import { normalizeValue } from '../util/normalize.js';
import { applyBaseline, createCheckFinder } from './baseline/apply.js';
import { editBaseline } from './baseline/edit.js';
import { createEntries, findStaleEntries } from './baseline/entries.js';
import { parseBaseline } from './baseline/parse.js';
import { parseReviewDate } from './baseline/review-date.js';
import { validateMetadata } from './baseline/validate.js';
import { compareSnapshot, updateSnapshot } from './snapshot/compare.js';
import { parseSnapshot } from './snapshot/file.js';

const findUncovered = () => undefined;
const assertProperty = (...args: Parameters<typeof fc.property>) =>
  fc.assert(fc.property(...args), { seed: 4, numRuns: 300 });
const oneOf = fc.constantFrom;
const STRICT = { gate: 'all', failOn: 'warn', reportOnly: [] } as const;

const keyFields = {
  target: oneOf('orders', 'server'),
  lane: oneOf('direct', 'proxy'),
  side: oneOf('server', 'client'),
  revision: oneOf(...REVISIONS.slice(2), 'any'),
  scenario: oneOf('ping', 'tools-list', 'probe/origin', 'auth/basic'),
};
const anyText = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: oneOf(...' \t\n\r:#*/\\\'"-aB') }));
const plainId = oneOf('a', 'ping', 'a-b', 'a/b: c');
const generateChecks = (id: fc.Arbitrary<string>) =>
  fc.uniqueArray(
    fc
      .record({ ...keyFields, id, status: oneOf(...STATUSES), reason: fc.record({ code: plainId, actual: anyText }) })
      .map(createPassedCheck),
    {
      selector: formatCheckName,
      minLength: 1,
      maxLength: 25,
    },
  ) as fc.Arbitrary<Check[]>;

/** A check name without some leading parts or the id, with a substring replaced by a wildcard. */
const glob = fc
  .tuple(
    fc.record({ ...keyFields, id: plainId }),
    fc.nat(4),
    fc.boolean(),
    fc.nat(40),
    fc.nat(12),
    oneOf('', '*', '**', '**/'),
  )
  .map(([check, leading, withId, at, length, wildcard]) => {
    const name = formatCheckName(check).split('/').slice(leading).join('/');
    const text = withId ? name : name.split(':')[0];
    return wildcard ? text.slice(0, at) + wildcard + text.slice(at + length) : text;
  })
  .filter((text) => !/^:|[:\s]$/.test(text));

const comment = oneOf(
  ...['', '', '\n', '  # A remark\n', '  # - ping\n', '  # flaky: true\n', '  # owner: @b\n  # reason: two lines\n'],
  '  # owner: @a  reason: soon  review-by: 2999-01-01\n',
);
const section = fc.array(fc.tuple(comment, glob, oneOf('', ' # a note')), { maxLength: 6 });
const baselines = fc.tuple(section, section, comment).map(([server, client, last]) => {
  const formatItems = (items) => items.map(([above, text, note]) => `${above}  - '${text}'${note}\n`).join('');
  return parseBaseline(`server:\n${formatItems(server)}${last}client:\n${formatItems(client)}`, 'known.yml');
});

test('createCheckFinder finds the same checks as a linear search', () =>
  assertProperty(generateChecks(plainId), glob, (checks, text) => {
    const pattern = compilePattern(text);
    expect(new Set(createCheckFinder(checks)(pattern))).toEqual(new Set(checks.filter(pattern.matches)));
  }));

test('a check gates exactly when it fails or warns and no entry of its side matches it', () =>
  assertProperty(generateChecks(plainId), baselines, (checks, { entries }) => {
    const isListed = (check: Check) =>
      entries.some(({ side, pattern }) => side === check.side && pattern.matches(check));
    const gates = applyBaseline(checks, entries, STRICT).checks.map((check) => !!check.gates);
    expect(gates).toEqual(checks.map((check) => isFailureOrWarning(check) && !isListed(check)));
  }));

test('removing the stale entries changes no check', () =>
  assertProperty(generateChecks(plainId), baselines, (checks, { entries }) => {
    const before = applyBaseline(checks, entries, STRICT);
    const { staleEntries } = findStaleEntries(before, findUncovered);
    const retained = entries.filter((entry) => !staleEntries.has(entry));
    expect(applyBaseline(checks, retained, STRICT).checks).toEqual(before.checks);
  }));

test('an update leaves nothing gating or stale, keeps the other entries as they were, and flags each new one', () =>
  assertProperty(generateChecks(fc.oneof(plainId, anyText)), baselines, fc.boolean(), (checks, baseline, isShared) => {
    const before = applyBaseline(checks, baseline.entries, STRICT);
    const { staleEntries } = findStaleEntries(before, findUncovered);
    const additions = createEntries(before.checks, { isPerRevision: false, isShared, findUncovered });
    const updated = editBaseline(baseline, staleEntries, additions);
    const after = applyBaseline(checks, updated.entries, STRICT);
    expect(after.checks.filter(({ gates }) => gates)).toEqual([]);
    expect(findStaleEntries(after, findUncovered).problems).toEqual([]);

    const { problems } = validateMetadata(updated, false, '2000-01-01', after.matches);
    const flagged = problems.filter(({ message }) => message.includes('placeholder')).map(({ line }) => line);
    expect(flagged).toHaveLength(additions.length);
    const summarizeEntries = (entries) => entries.map(({ side, pattern, metadata }) => [side, pattern.text, metadata]);
    expect(summarizeEntries(updated.entries.filter(({ line }) => !flagged.includes(line)))).toEqual(
      summarizeEntries(baseline.entries.filter((entry) => !staleEntries.has(entry))),
    );
  }));

const createGatedRun = (checks: Check[]) => ({
  result: { checks, targets: [], versions: {} },
  gated: applyBaseline(checks, [], STRICT),
  coverage: { includesRow: () => true },
  known: { checkNames: [] },
});
const parseContent = (content: Buffer) => parseSnapshot(content, 'seen.tsv', ['orders', 'server']);
const serializeChecks = (checks: Check[]) =>
  Buffer.concat([...updateSnapshot(parseContent(Buffer.alloc(0)), createGatedRun(checks)).generateChunks()]);
const listDiffLines = (before: Check[], after: Check[]) =>
  compareSnapshot(parseContent(serializeChecks(before)), createGatedRun(after)).problems.flatMap(({ message }) =>
    message.split('\n').slice(1),
  );

test('a snapshot has one row per check, is independent of their order, and matches its run', () =>
  assertProperty(generateChecks(anyText), (checks) => {
    expect(serializeChecks(checks.toReversed()).toString()).toBe(serializeChecks(checks).toString());
    expect([...parseContent(serializeChecks(checks)).readRows()]).toHaveLength(checks.length);
    expect(listDiffLines(checks, checks)).toEqual([]);
  }));

test('a snapshot has drift for any check that changes its status or is removed', () =>
  assertProperty(generateChecks(anyText), oneOf(...STATUSES), ([first, ...rest], status) => {
    expect(listDiffLines([first, ...rest], [{ ...first, status }, ...rest])).toHaveLength(
      status === first.status ? 0 : 2,
    );
    expect(listDiffLines([first, ...rest], rest)).toHaveLength(1);
  }));

test('normalizeValue replaces hosts, ports, times and ids, and preserves codes and revisions', () => {
  const date = fc.date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true });
  const host = oneOf('127.0.0.1', 'localhost', '[::1]', 'fixture', '172.18.0.3', 'orders.example');
  assertProperty(
    host,
    fc.integer({ min: 80, max: 65_535 }),
    date,
    fc.uuid(),
    fc.nat(99_999),
    (name, port, time, id, ms) => {
      const message = `http://${name}:${port}/mcp as ${name}:${port} and 127.0.0.1.evil.example:${port} at
      ${time.toISOString()} gave HTTP 400, -32602 for ${id} after ${ms}ms at 2025-11-25`;
      expect(normalizeValue(message)).toBe(
        '<origin>/mcp as <host> and <host>.evil.example at <time> gave HTTP 400, -32602 for <id> after <duration> at 2025-11-25',
      );
    },
  );
});

test('a review date parses to the formatted day, or is rejected as ambiguous', () => {
  const date = fc.date({ min: new Date('2000-01-01'), max: new Date('2100-01-01'), noInvalidDate: true });
  assertProperty(date, oneOf('en-US', 'en-GB'), oneOf('long', 'short', '2-digit'), (time, locale, month) => {
    const text = time.toLocaleDateString(locale, { timeZone: 'UTC', year: 'numeric', month, day: 'numeric' });
    const isAmbiguous = month === '2-digit' && time.getUTCDate() <= 12 && time.getUTCDate() !== time.getUTCMonth() + 1;
    expect(parseReviewDate(text)).toEqual(
      isAmbiguous ? { error: expect.any(String) } : { date: time.toISOString().slice(0, 10) },
    );
  });
});

test('an entry is tested only against the checks of scenarios with its suffix', () => {
  const findChecks = createCheckFinder(
    Array.from({ length: 2000 }, (_, index) => createPassedCheck({ scenario: `s${index}` })),
  );
  const pattern = compilePattern('orders/**/s1999:ping');
  const matches = vi.fn(pattern.matches);
  expect(findChecks({ ...pattern, matches })).toHaveLength(1);
  expect(matches).toHaveBeenCalledOnce();
});
