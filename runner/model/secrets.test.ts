import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ProcessLog } from '../io/process-log.js';
import { LIMITS } from './limits.js';
import { isSecretName, Secrets } from './secrets.js';

test('a secret is redacted in every encoding', () =>
  fc.assert(
    fc.property(fc.stringMatching(/^[!-~]{12,40}$/), (token) => {
      const secrets = new Secrets([`Bearer ${token}`]);
      const echoes = [
        token,
        JSON.stringify(token).slice(1, -1),
        encodeURIComponent(token),
        encodeURIComponent(token).replace(/%../g, (escaped) => escaped.toLowerCase()),
        encodeURIComponent(encodeURIComponent(token)),
        JSON.stringify(JSON.stringify(token).slice(1, -1)).slice(1, -1),
        Buffer.from(token).toString('base64url'),
      ];
      for (const echo of echoes) expect(secrets.redact(`got<${echo}>`)).toBe('got<[redacted]>');
    }),
    { seed: 20270105 },
  ));

test.each([
  ['ApiKey k3y-0f-0rders', 'k3y-0f-0rders'],
  [`Basic ${btoa('deploy:hunter2-hunter2')}`, 'hunter2-hunter2'],
  [`Basic ${btoa('sk_0f_0rders:')}`, 'sk_0f_0rders'],
  ['theme=dark; session=c00kie-0f-0rders', 'c00kie-0f-0rders'],
  ['Token token="k3y-0f-0rders", v=2', 'k3y-0f-0rders'],
  ['salt&pepper<1>', 'salt&amp;pepper&lt;1&gt;'],
  ['salt&pepper<1>', 'salt\\u0026pepper\\u003c1\\u003e'],
])('of %s, the echo %s is redacted', (value, echo) => {
  expect(new Secrets([value]).redact(`deploy, dark: ${echo}!`)).toBe('deploy, dark: [redacted]!');
});

test('a short value is redacted as a whole word, and not inside other words', () => {
  expect(new Secrets(['eu']).redact('queue in eu, "eu" and eu.')).toBe(
    'queue in [redacted], "[redacted]" and [redacted].',
  );
});

test('boolean values are not redacted', () => {
  const body = '{"id":1,"isError":true}';
  expect(new Secrets(['true', '1', ' ']).redact(body)).toBe(body);
});

test('a secret that equals a status or a name does not change those fields', () => {
  const check = { scenario: 'pass', id: 'pass', status: 'pass', log: 'pass' };
  expect(new Secrets(['pass']).redactCheck(check)).toMatchObject({ ...check, log: '[redacted]' });
});

test('isSecretName accepts credential names and rejects public settings', () => {
  expect(
    ['API_KEY', 'apikey', 'GITHUB_TOKEN', 'DB_PASSWORD', 'CLIENT_SECRET', 'STRIPE_KEY', 'SENTRY_DSN'].every(
      isSecretName,
    ),
  ).toBe(true);
  expect(['SERVICE_JWT', 'SESSION_COOKIE', 'SIGNING_KEYS', 'AUTH_HEADER', 'accessKey'].every(isSecretName)).toBe(true);
  expect(['PORT', 'ALLOWED_HOSTS', 'PATH', 'KEYBOARD', 'AUTH_ISSUER', 'JWT_AUDIENCE'].some(isSecretName)).toBe(false);
});

test('a truncated log keeps its start and end, and no fragment of a secret', () => {
  const secret = 'Zq7'.repeat(20);
  const log = new ProcessLog(new Secrets([secret]));
  const text = `first\n${`${secret}\n`.repeat(LIMITS.logBytes / 20)}last\n`;
  for (let at = 0; at < text.length; at += 65_521) log.write(text.slice(at, at + 65_521));
  expect(log.getText().length).toBeLessThan(LIMITS.logBytes);
  expect(log.getText()).toMatch(/^first\n.*left out.*last\n$/s);
  expect(log.getText().includes('q7')).toBe(false);
});

test.each([
  ['The server has no fixtures.', 'The server has no fixtures.'],
  ['ping: expected a server error, got a result.', 'ping: expected a server error, got a result.'],
  ['It never became ready: the server closed it.', 'It never became ready: the server closed it.'],
  ['The server sent "no server here".', 'The server sent "no [redacted] here".'],
  ['ping got error -1: unknown tenant server', 'ping got error -1: unknown tenant [redacted]'],
  ['ping got HTTP 500, tenant=server', 'ping got HTTP 500, tenant=[redacted]'],
])('with the secret "server", the message %j becomes %j', (message, expected) => {
  const fix = 'Restart it: server first.';
  expect(new Secrets(['server']).redactCheck({ message, fix })).toEqual({ message: expected, fix });
});

test('a plain word is redacted in a catalogue, in a URI, and after an article', () => {
  const createTarget = (text: string) => ({
    offers: [{ tools: [text], prompts: [text], resources: [`db://app:${text}@db`] }],
    definitions: [{ kind: 'tool', name: text, content: { description: `Uses ${text}.` } }],
  });
  const formatMessage = (text: string) => `db://app:${text}@db failed: the ${text} key. Response text: "a ${text}"`;
  const secrets = new Secrets(['swordfish']);
  expect(secrets.redactTarget(createTarget('swordfish'))).toEqual(createTarget('[redacted]'));
  expect(secrets.redactMessage(formatMessage('swordfish'))).toBe(formatMessage('[redacted]'));
});

test('a value that is not a plain word is redacted in every text field', () => {
  const createCheck = (text: string) => ({
    message: `the ${text}`,
    fix: text,
    reason: { code: 'a', subject: text, expected: text, actual: text },
    exchanges: [{ request: { path: text, headers: { [text]: text }, body: text } }],
  });
  expect(new Secrets(['pw-1']).redactCheck(createCheck('pw-1'))).toEqual(createCheck('[redacted]'));
});

test.each(['p%3Dabc', 'line\\nabc', '\x1b[32mabc'])(
  'a short value is redacted after the escape sequence in %j',
  (text) => {
    expect(new Secrets(['abc']).redact(text)).toBe(text.replace('abc', '[redacted]'));
  },
);
