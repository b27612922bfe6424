import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type ImageTarget, parseOptions } from '../../../config/options.js';
import { createScratchDirectory } from '../../../test/support/cli.js';
import { planBuiltinProxy } from './builtin-proxies.js';
import { planGateway } from './gateway.js';

const upstream = { network: 'run', hosts: ['server-1', 'server-2'], port: 3000 };

function createTarget(proxy: string, content?: string | Buffer, settings: object = {}) {
  const proxyConfig = content === undefined ? undefined : join(createScratchDirectory(), 'own.conf');
  if (proxyConfig) writeFileSync(proxyConfig, content as string);
  return parseOptions({ targets: { it: { image: 'orders', proxy, proxyConfig, ...settings } } })
    .targets[0] as ImageTarget;
}
const planProxy = (...args: Parameters<typeof createTarget>) => planBuiltinProxy(createTarget(...args), upstream);

test('a tag selects the version of a built-in proxy, and any other image is a gateway', async () => {
  expect(await planProxy('nginx:1.31-alpine')).toMatchObject({ kind: 'nginx', image: 'nginx:1.31-alpine' });
  for (const name of ['acme/nginx', 'nginx:5000/gateway', 'constructor']) expect(await planProxy(name)).toBeUndefined();
});

test('a file with a BOM and CRLF gives the same plan as one without', async () => {
  const text = `server {\n  listen 8080;\n  location / { proxy_pass http://\${UPSTREAM}; }\n}\n`;
  const clean = await planProxy('nginx', text);
  expect(clean?.spec.files?.[0]?.content).toContain('proxy_pass http://server:3000;');
  expect(await planProxy('nginx', `\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(clean);
});

test("the run's certificate is written to the configured paths, and covers the public host", async () => {
  const text = 'server { listen [::]:8080 ssl; ssl_certificate "certs/a.pem"; ssl_certificate_key /keys/a.key; }';
  const { ca = '', spec } = (await planProxy('nginx', text, { publicHost: 'mcp.example.com:8443' })) ?? {};
  expect(spec?.files?.slice(1).map(({ path }) => path)).toEqual(['/etc/nginx/certs/a.pem', '/keys/a.key']);
  const certificate = new X509Certificate(spec.files[1].content);
  expect(certificate.verify(new X509Certificate(ca).publicKey)).toBe(true);
  expect(certificate.checkHost('mcp.example.com')).toBeDefined();
  expect(certificate.checkHost('other.example.com')).toBeUndefined();
});

test.for([
  ['another port', 'nginx', 'server { listen 80; }', /listens on port 80, not on 8080.*--proxy-port/],
  ['an unnamed domain', 'caddy', 'mcp.example.com:8080 {\n respond ok\n}', /mcp.example.com only.*--public-host/],
  ['only comments', 'nginx', '# nothing\n', /contains only comments/],
  ['UTF-16', 'nginx', Buffer.from('\uFEFFserver {}', 'utf16le'), /UTF-8/],
  ['more than 1 MB', 'nginx', ' '.repeat(2 ** 20 + 1), /limit of 1048576 bytes/],
] as const)('a file with %s is rejected with the cause', async ([, proxy, content, message]) => {
  await expect(planProxy(proxy, content)).rejects.toThrow(message);
});

test.for([
  ['nginx', 'proxy_read_timeout 5s;', 5],
  ['nginx', 'proxy_read_timeout "30";', 30],
  ['nginx', 'proxy_read_timeout 1500ms;', 1.5],
  ['nginx', 'location /health { proxy_read_timeout 2s; } location /mcp { proxy_read_timeout 20s; }', 20],
  ['nginx', 'proxy_read_timeout 1m 5s; proxy_read_timeout 60; proxy_read_timeout 1d;', undefined],
  ['nginx', 'keepalive_timeout 2s; # proxy_read_timeout 5s;', undefined],
  ['caddy', ':8080 {\n reverse_proxy a {\n  transport http {\n\t\tread_timeout 0m7.5s\n  }\n }\n}', 7.5],
  ['caddy', '{\n servers {\n  timeouts {\n   write 10s\n   idle 20s\n  }\n }\n}', 10],
  ['traefik', 'forwardingTimeouts: { responseHeaderTimeout: "4s", idleConnTimeout: 9s }', 4],
  ['nginx', undefined, undefined],
  ['caddy', undefined, undefined],
  ['traefik', undefined, undefined],
] as const)('%s with %j has idleTimeoutSeconds %s', async ([proxy, content, expected]) => {
  expect((await planProxy(proxy, content))?.idleTimeoutSeconds).toBe(expected);
});

test("a shared ingress file's other upstreams get an unreachable address, if it names the server", async () => {
  const buildText = (host: string) => `upstream pool { server billing.svc:80; server unix:/a.sock; }
    server { listen 8080; server_name a; location /a { proxy_pass http://pool; } location /b { proxy_pass http://$b; }
      location /c { fastcgi_pass php:9000; } location /mcp { proxy_pass http://${host}:3000/; } }`;
  expect((await planProxy('nginx', buildText('server')))?.spec.extraHosts).toEqual([
    'billing.svc:224.0.0.1',
    'php:224.0.0.1',
  ]);
  expect((await planProxy('nginx', buildText('orders')))?.spec.extraHosts).toEqual([]);
});

test('a gateway receives its upstream and the path of its configuration', async () => {
  const settings = { proxyArgs: ['-c', '{{config}}'], proxyEnv: { TO: '{{upstream}}' } };
  const { spec } = await planGateway(createTarget('acme/gateway', `to: \${UPSTREAM}`, settings), upstream);
  expect(spec.env).toEqual({ TO: 'http://server:3000/mcp' });
  expect(spec.files).toEqual([{ path: spec.args?.[1], content: 'to: server:3000' }]);
  await expect(planGateway(createTarget('acme/gateway', 'to: x'), upstream)).rejects.toThrow(/is not passed to/);
});
