import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCheckName } from '../model/check.js';
import { compilePattern } from './pattern.js';
import { createSelector } from './selector.js';

const SEEDED = { seed: 20270105, numRuns: 300 };
const base = {
  target: 'orders',
  lane: 'proxy',
  side: 'server',
  revision: '2025-11-25',
  scenario: 'probe/origin',
  id: 'foreign-post',
};
const word = fc.stringMatching(/^[\w.+()[\]^$|-]{1,8}$/);
const checks = fc.record({
  target: word,
  lane: fc.constantFrom('direct', 'proxy'),
  side: fc.constantFrom('server', 'client'),
  revision: fc.constantFrom('2025-11-25', '2026-07-28', 'any'),
  scenario: fc.array(word, { minLength: 1, maxLength: 2 }).map((parts) => parts.join('/')),
  id: word,
});

test.each([
  'probe/origin',
  'Probe/Origin',
  'probe/*',
  '*origin',
  'proxy/**',
  'orders/**',
  '2025-11-25/*',
  'proxy/**/probe/origin',
  '**/probe/origin:foreign-*',
  'orders/*/server/*/probe/origin:foreign-post',
])('%s matches', (pattern) => expect(compilePattern(pattern).matches(base)).toBe(true));

test.each([
  'origin',
  'probe',
  'probe/orig',
  'direct/**',
  'roxy/**',
  'proxy/*',
  'probe/origin:foreign',
  'probe.origin',
  '',
])('"%s" does not match', (pattern) => expect(compilePattern(pattern).matches(base)).toBe(false));

test('a name matches itself with any leading parts left out, and no other check', () =>
  fc.assert(
    fc.property(checks, checks, fc.nat(4), (check, other, dropped) => {
      const name = formatCheckName(check);
      expect(compilePattern(name.split('/').slice(dropped).join('/')).matches(check)).toBe(true);
      expect(compilePattern(name).matches(other)).toBe(name.toLowerCase() === formatCheckName(other).toLowerCase());
    }),
    SEEDED,
  ));

test('any text compiles', () =>
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      expect(compilePattern(`x${text}x`).matches(base)).toBe(false);
    }),
    SEEDED,
  ));

test('each scenario is in exactly one shard, the same on both lanes', () =>
  fc.assert(
    fc.property(checks, fc.integer({ min: 1, max: 9 }), (check, count) => {
      const shardsOf = (key) =>
        Array.from({ length: count }, (_, at) => at + 1).filter((index) =>
          createSelector({ revisions: [], only: [], skip: [], shard: { index, count } }).isInShard(key),
        );
      expect(shardsOf(check)).toHaveLength(1);
      expect(shardsOf({ ...check, lane: 'direct' })).toEqual(shardsOf({ ...check, lane: 'proxy' }));
    }),
    SEEDED,
  ));

test('skipping one check still runs its scenario', () => {
  const selector = createSelector({ revisions: [], only: [], skip: ['probe/origin:foreign-post'] });
  expect([
    selector.includesScenario(base),
    selector.includesCheck(base),
    selector.includesCheck({ ...base, id: 'null' }),
  ]).toEqual([true, false, true]);
});
