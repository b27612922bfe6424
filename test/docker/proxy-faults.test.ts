import { expect, test } from 'vitest';
import {
  buildFaultyProxyFlags,
  buildOnlyFlags,
  listLaneFailures,
  SESSION_REVISION,
  STATELESS_REVISION,
} from './proxy-support.js';
import { runImageCommand } from './support.js';

const replaceInNginx = (from: string | RegExp, to: string) => buildFaultyProxyFlags('nginx.conf', from, to);
const addToNginx = (lines: string) => replaceInNginx('proxy_pass http://mcp;', `proxy_pass http://mcp; ${lines}`);
const BUFFERING = 'proxy_buffering on; proxy_ignore_headers X-Accel-Buffering;';

const CASES: { fault: string; args: () => string[]; cause: string; fix: string }[] = [
  {
    fault: '$host misses an allowlist that has the port',
    args: () => [
      ...replaceInNginx('Host $http_host', 'Host $host'),
      ...['--env', 'ALLOWED_HOSTS=127.0.0.1:3000'],
      ...SESSION_REVISION,
      ...buildOnlyFlags('ping', 'dns-rebinding-protection'),
    ],
    cause: 'drops the port from Host',
    fix: '$http_host',
  },
  {
    fault: 'buffering',
    args: () => [
      ...replaceInNginx('proxy_buffering off;', BUFFERING),
      ...SESSION_REVISION,
      ...buildOnlyFlags('probe/streaming'),
    ],
    cause: 'holds events back in a buffer',
    fix: 'proxy_buffering off',
  },
  {
    fault: 'gzip',
    args: () => [
      ...replaceInNginx(/proxy_buffering off;\s*gzip off;/, `${BUFFERING} gzip on; gzip_types *; postpone_output 0;`),
      ...STATELESS_REVISION,
      ...buildOnlyFlags('probe/streaming'),
    ],
    cause: 'holds events back to gzip them',
    fix: 'gzip off',
  },
  {
    fault: 'an idle timeout of 5 s, without --idle,',
    args: () => [
      ...replaceInNginx('proxy_read_timeout 1h', 'proxy_read_timeout 5s'),
      ...STATELESS_REVISION,
      ...buildOnlyFlags('probe/streaming'),
    ],
    cause: 'cuts a quiet stream',
    fix: 'proxy_read_timeout',
  },
  {
    fault: 'Mcp-Session-Id dropped from requests',
    args: () => [
      ...addToNginx('proxy_set_header Mcp-Session-Id "";'),
      ...SESSION_REVISION,
      ...buildOnlyFlags('ping', 'tools-list'),
    ],
    cause: 'drops Mcp-Session-Id from requests',
    fix: 'proxy_set_header Mcp-Session-Id',
  },
  {
    fault: 'two replicas without affinity',
    args: () => [
      ...replaceInNginx(/sticky learn[^;]*;/, ''),
      '--replicas',
      '2',
      ...SESSION_REVISION,
      ...buildOnlyFlags('probe/replicas', 'ping'),
    ],
    cause: "sends a session's requests to replicas that do not hold it",
    fix: 'sticky learn',
  },
  {
    fault: 'two replicas behind Caddy, which cannot keep sessions',
    args: () => ['--proxy', 'caddy', '--replicas', '2', ...SESSION_REVISION, ...buildOnlyFlags('probe/replicas')],
    cause: "sends a session's requests to replicas that do not hold it",
    fix: 'Caddy cannot learn which replica',
  },
  {
    fault: 'a blanked Origin',
    args: () => [...addToNginx('proxy_set_header Origin "";'), ...SESSION_REVISION, ...buildOnlyFlags('probe/origin')],
    cause: "blanks or hides Origin, so a foreign one gets past the server's guard",
    fix: 'proxy_set_header Origin',
  },
  {
    fault: "a Host that defeats the server's guard",
    args: () => [
      ...buildFaultyProxyFlags('traefik.yaml', 'passHostHeader: true', 'passHostHeader: false'),
      ...STATELESS_REVISION,
      ...buildOnlyFlags('probe/host'),
    ],
    cause: "rewrites or hides Host, so a foreign one gets past the server's guard",
    fix: 'passHostHeader: true',
  },
  {
    fault: 'a dropped Mcp-Method',
    args: () => [
      ...buildFaultyProxyFlags('Caddyfile', 'lb_policy round_robin', 'header_up -Mcp-Method'),
      ...STATELESS_REVISION,
      ...buildOnlyFlags('tools-list', 'http-header-validation'),
    ],
    cause: 'drops Mcp-Method from requests',
    fix: 'header_up',
  },
];

test.for(CASES)('$fault fails only the proxy lane, and its cause is printed first', async ({ args, cause, fix }) => {
  const { code, output, report } = await runImageCommand(args());
  expect(code, output).toBe(1);
  expect(listLaneFailures('direct', report)).toEqual([]);
  const failures = listLaneFailures('proxy', report);
  expect([...new Set(failures.map((it) => `${it.layer}: ${it.cause?.summary}`))]).toEqual([
    `proxy: the proxy ${cause}`,
  ]);
  expect(failures[0]?.cause?.fix).toContain(fix);
  expect(output).toContain(cause);
  expect(output.indexOf(cause)).toBeLessThan(output.indexOf(`${failures[0]?.scenario}:`));
});
