import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';
import { createCertificate } from '../oauth/certificate.js';

const probeProduct = createProductProber('redirects');

const publicHost = 'mcp.example.com';
const { ca, ...tls } = await createCertificate([publicHost]);

it.each([
  ['redirect-301', 'keeps-method', /expected HTTP 307 or 308, got HTTP 301/],
  ['redirect-http', 'keeps-scheme', /^POST https:\/\/mcp.example.com\/mcp\/: .* Location: http:/],
  ['redirect-internal-host', 'keeps-host', /orders-7f9c\.internal:8000/],
] as const)('reports only the matching check for the fault %s', async (fault, id, message) => {
  const { failures, getCheck } = await probeProduct({ fault, publicHost, tls }, { publicHost, ca });
  expect(failures).toEqual([`redirects:${id}`]);
  expect(getCheck(failures[0])).toMatchObject({
    status: 'fail',
    scored: true,
    message: expect.stringMatching(message),
  });
});

it.each([
  [publicHost, { status: 'fail', scored: true }],
  [undefined, { status: 'warn', scored: false }],
])('simulates a TLS proxy for a plain HTTP server with the public host %s', async (publicHost, expected) => {
  const { failures, getCheck } = await probeProduct({ fault: 'redirect-http', publicHost }, { publicHost });
  expect(failures).toEqual(['redirects:forwarded-scheme']);
  expect(getCheck(failures[0])).toMatchObject(expected);
});

it('passes a redirect that keeps the method, scheme and host', async () => {
  const { failures, getCheck } = await probeProduct({ redirect: true, publicHost }, { publicHost });
  expect(failures).toEqual([]);
  expect(getCheck('redirects:keeps-host').message).toContain('HTTP 307');
  expect(getCheck('redirects:forwarded-scheme').status).toBe('pass');
});

it.each([
  [308, '/mcp'],
  [302, '/login'],
])('passes a %i to %s, and does not follow it', async (status, location) => {
  const paths = new Set();
  const front = ({ path }, response, next) =>
    paths.add(path) && path === '/mcp/' ? response.redirect(status, location) : next();
  expect((await probeProduct({ front })).failures).toEqual([]);
  expect([...paths]).toEqual(['/mcp', '/mcp/']);
});

it.each([
  ['/mcp', ['redirects:keeps-path']],
  ['/other/mcp', ['redirects:keeps-path']],
  ['/orders/mcp', []],
  ['../mcp', []],
])('with the public path /orders/mcp, a redirect to %s has the failures %j', async (location, expected) => {
  const front = ({ path }, response, next) => (path === '/mcp/' ? response.redirect(307, location) : next());
  const connection = { publicHost, publicUrl: `https://${publicHost}/orders/mcp` };
  expect((await probeProduct({ front, publicHost }, connection)).failures).toEqual(expected);
});
