import { expect, it } from 'vitest';
import { toFinding } from './results.js';

const SPEC = 'https://modelcontextprotocol.io/specification';

it.each([
  ['2025-06-18/server/utilities/sampling', '2025-06-18/client/sampling'],
  ['draft/basic/utilities/mrtr#requests', '2026-07-28/basic/patterns/mrtr#requests'],
  ['2025-06-18/server/utilities/logging', '2025-06-18/server/utilities/logging'],
])('links a check that cites %s to %s', (citedPath, expectedPath) => {
  const specReferences = [{}, { url: `${SPEC}/${citedPath}` }];
  expect(toFinding({ id: 'it', status: 'FAILURE', specReferences })?.spec).toBe(`${SPEC}/${expectedPath}`);
});

it('adds the types to an id that the suite prints as equal', () => {
  const raw = { id: 'error-id', status: 'FAILURE', errorMessage: 'Expected error response id 101, got 101' };
  expect(toFinding(raw)?.message).toBe('Expected error response id 101 (a number), got "101" (a string)');
});
