import { expect, test } from 'vitest';
import { getClientCredentials } from './oauth.js';
import { parseOptions } from './options.js';

const url = 'https://staging.example.com/mcp';
const client = { tokenUrl: 'https://login.example.com/token', clientId: 'ci' };

test('a top-level issuer option applies only to the targets that can trust the issuer', () => {
  const { targets } = parseOptions({
    issuerTls: true,
    targets: {
      image: { image: 'orders' },
      disabled: { image: 'orders', issuer: false },
      started: { url, start: 'ISSUER={{issuer}} node server.js' },
      unconfigured: { url, start: 'node server.js' },
      remote: { url },
    },
  });
  expect(targets.filter(({ issuer }) => issuer).map(({ name }) => name)).toEqual(['image', 'started']);
});

test.each([
  [{ url, issuer: true }, 'issuer requires an image, or a start command that has {{issuer}}'],
  [{ image: 'orders', issuerClaims: { exp: '1' } }, 'the issuer sets iss, exp'],
  [{ image: 'orders', ...client }, 'requires a server at a URL'],
  [{ url, tokenUrl: client.tokenUrl }, 'tokenUrl requires --client-id'],
  [{ url, clientId: 'ci' }, 'clientId requires --token-url'],
  [{ url, ...client, tokenUrl: 'http://login.example.com/token' }, 'must be an https:// URL'],
  [{ url, ...client, start: 'serve {{jwks}}', issuer: true }, 'cannot be used together with the test issuer'],
  [{ url, ...client, clientSecretEnv: 'the-secret-itself' }, /^(?!.*the-secret).*must be the name of a variable/],
])('rejects the target %j', (target, expected) => {
  expect(() => parseOptions({ targets: { target } })).toThrow(expected);
});

test.each([
  [{ url: `${url}?tenant=1` }, url],
  [{ url, publicHost: 'mcp.example.com' }, 'https://mcp.example.com/mcp'],
  [{ url, publicUrl: 'https://api.example.com/orders/mcp' }, 'https://api.example.com/orders/mcp'],
  [{ url, resource: 'api://orders' }, 'api://orders'],
])('for %j, requests tokens for the resource %s', (settings, resource) => {
  const [target] = parseOptions({ targets: { target: { ...settings, ...client, clientSecretEnv: 'PATH' } } }).targets;
  expect(getClientCredentials(target).resource).toBe(resource);
});

test('names the variable of a missing client secret', () => {
  const [target] = parseOptions({ targets: { target: { url, ...client, clientSecretEnv: 'UNSET_SECRET' } } }).targets;
  expect(() => getClientCredentials(target)).toThrow('UNSET_SECRET, which is empty or not set');
});
