import { expect, it } from 'vitest';
import { expandPlaceholders } from './placeholders.js';

it('replaces known placeholders literally, and leaves other double braces unchanged', () => {
  expect(expandPlaceholders('{{issuer}} {{ jwks }} {{.Name}}', { issuer: '$&', jwks: 'b' })).toBe('$& b {{.Name}}');
});

it('rejects a placeholder that has no value', () => {
  expect(() => expandPlaceholders('--aud={{audience}}', {})).toThrow('{{audience}} requires --issuer.');
});
