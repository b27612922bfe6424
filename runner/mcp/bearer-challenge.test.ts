import { expect, it } from 'vitest';
import { parseBearerChallenge } from './bearer-challenge.js';

it.each([
  [undefined, undefined],
  ['Basic realm="x"', undefined],
  ['Bearer', {}],
  ['bearer Scope = "a b",error=invalid_token', { scope: 'a b', error: 'invalid_token' }],
  [
    'Bearer error_description="no scope=\\"x\\", sorry", scope="a"',
    { error_description: 'no scope="x", sorry', scope: 'a' },
  ],
  ['DPoP scope="a", Bearer scope="b", Basic realm="c"', { scope: 'b' }],
  ['Negotiate abc==, Bearer resource_metadata=https://a.test/m?x=1', { resource_metadata: 'https://a.test/m?x=1' }],
])('parses %j as %j', (header, expected) => {
  expect(parseBearerChallenge(header)).toEqual(expected);
});
