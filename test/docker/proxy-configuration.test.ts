import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import {
  buildOnlyFlags,
  buildProxyFlags,
  listLanePasses,
  SESSION_REVISION,
  STATELESS_REVISION,
} from './proxy-support.js';
import { buildProductImage, NODE_IMAGE, runImageCommand } from './support.js';

const LISTING = [...STATELESS_REVISION, ...buildOnlyFlags('tools-list')];
const PUBLIC = ['--public-host', 'mcp.example.com'];

async function expectPass(args: string[], check = 'tools-list:tools-list') {
  const { code, output, report } = await runImageCommand(args);
  expect(code, output).toBe(0);
  expect(listLanePasses('proxy', report)).toContain(check);
  return report;
}

test('the TLS example passes, with a certificate that is verified', async () => {
  const args = ['--proxy', 'nginx', '--proxy-config', join(packageRoot, 'proxy/nginx-tls.conf'), ...PUBLIC];
  await expectPass(
    [...args, ...SESSION_REVISION, ...buildOnlyFlags('probe/streaming')],
    'probe/streaming:events-arrive',
  );
});

test("a whole nginx.conf, with a BOM and CRLF, runs unmodified in front of a team's image", async () => {
  const text = `\uFEFFdaemon off;
events {}
http {
  server {
    listen 80; # listen 443 ssl;
    location /mcp { proxy_pass http://orders:8000; proxy_set_header Host $http_host; }
  }
}`.replaceAll('\n', '\r\n');
  const connectionFlags = ['--alias', 'orders', '--proxy-port', '80'];
  await expectPass([
    await buildProductImage(),
    ...buildProxyFlags('nginx', text),
    ...connectionFlags,
    ...SESSION_REVISION,
    ...buildOnlyFlags('tools-list'),
  ]);
});

test('a shared ingress that strips a path prefix passes with --public-url', async () => {
  const text = `server {
  listen 8080;
  location /team/ { proxy_pass http://\${UPSTREAM}/; proxy_set_header Host $http_host; }
  location /billing/ { proxy_pass http://billing:9000/; }
}`;
  await expectPass([...buildProxyFlags('nginx', text), '--public-url', 'https://mcp.example.com/team/mcp', ...LISTING]);
});

test("a Caddyfile for a domain is served with the run's certificate", async () => {
  const text = `mcp.example.com {\n\treverse_proxy \${UPSTREAM}\n}\n`;
  await expectPass([...buildProxyFlags('caddy', text), '--proxy-port', '443', ...PUBLIC, ...LISTING]);
});

test('a Traefik router keeps its own entry point and certificate resolver', async () => {
  const text = `[http.routers.mcp]
entryPoints = ["websecure"]
rule = "Host(\`mcp.example.com\`)"
service = "mcp"
tls.certResolver = "letsencrypt"
[[http.services.mcp.loadBalancer.servers]]
url = "http://\${UPSTREAM}"`;
  await expectPass([...buildProxyFlags('traefik', text, 'mcp.toml'), ...PUBLIC, ...LISTING]);
});

test.for([
  ['nginx', 'server { listen 8080; proxy_bufering off; }', 'unknown directive "proxy_bufering"'],
  ['caddy', ':8080 {\n\treverse_proxi server:3000\n}\n', 'unrecognized directive: reverse_proxi'],
  [
    'traefik',
    'http:\n  routers:\n    mcp: { rule: "PathPrefix(`/`)", service: gone }\n',
    'gone@file\\" does not exist',
  ],
] as const)('a configuration that %s rejects is exit 2 with its error message', async ([proxy, text, message]) => {
  const { code, output } = await runImageCommand([...buildProxyFlags(proxy, text), ...LISTING]);
  expect(output).toContain(message);
  expect(code).toBe(2);
});

const buildGatewayFlags = (source: string) => [
  '--proxy',
  NODE_IMAGE,
  ...['node', '-e', source].map((it) => `--proxy-arg=${it}`),
];

test('a gateway reads its upstream from its environment', async () => {
  const source = `http.createServer((request, response) => request.pipe(http.request(
    process.env.TARGET, { method: request.method, headers: request.headers },
    (upstream) => upstream.pipe(response.writeHead(upstream.statusCode, upstream.headers))))).listen(8080)`;
  const report = await expectPass([...buildGatewayFlags(source), '--proxy-env', 'TARGET={{upstream}}', ...LISTING]);
  expect(report.targets[0]?.proxy).toContain(NODE_IMAGE);
});

test('a gateway can wrap `mcp-testbed fixture --stdio`', async () => {
  const source = `http.createServer(async (request, response) => {
    const child = child_process.spawn('mcp-testbed', ['fixture', '--stdio']);
    child.stdin.write(await require('stream/consumers').text(request) + '\\n');
    const [line] = await events.once(readline.createInterface(child.stdout), 'line');
    child.stdin.end();
    response.setHeader('Content-Type', 'application/json').end(line);
  }).listen(8080)`;
  await expectPass([...buildGatewayFlags(source), ...LISTING]);
});
