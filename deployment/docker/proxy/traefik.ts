import { TIMEOUTS } from '../../../runner/model/timeouts.js';
import { waitUntil } from '../../../runner/util/wait-until.js';
import { buildCertificateFiles } from './certificate.js';
import { listCaptures, parseDuration } from './configuration.js';
import type { ProxyAdapter } from './proxy-adapter.js';

const DYNAMIC_DIRECTORY = '/etc/traefik/dynamic';
const DEFAULT_CERTIFICATE = { certFile: '/etc/traefik/testbed.crt', keyFile: '/etc/traefik/testbed.key' };
const PING_ARGS = ['--ping.entryPoint=testbed-ping', '--entryPoints.testbed-ping.address=127.0.0.1:47813'];

/** Returns the entry points that routers reference, in a YAML or TOML list. */
function listEntryPoints(code: string): string[] {
  const lists = listCaptures(code, /\bentryPoints\s*[:=]((?:\s*-[ \t]*\S+)+|\s*\[[^\]]{0,4096}\])/gi);
  return [...new Set(lists.flatMap((list) => list.match(/\w[\w-]*/g) ?? []))];
}

export const traefik: ProxyAdapter = {
  image: 'traefik:v3.7',
  imageVariable: 'TRAEFIK_IMAGE',
  defaultConfiguration: 'traefik.yaml',
  planLaunch({ fileName, text, code }, port) {
    const isTls = /(?:^|[{,])[ \t]*tls[ \t]*[:=.]|[[.]tls[.\]]/m.test(code);
    const entryPoints = listEntryPoints(code);
    const testedEntryPoint =
      entryPoints.find((entry) => /secure|https/i.test(entry) === isTls) ?? entryPoints[0] ?? 'web';
    const listPaths = (key: keyof typeof DEFAULT_CERTIFICATE): string[] => [
      DEFAULT_CERTIFICATE[key],
      ...listCaptures(code, new RegExp(`\\b${key}\\s*[:=]\\s*["']?(/[^\\s"',}]+)`, 'gi')),
    ];
    return {
      files: [{ path: `${DYNAMIC_DIRECTORY}/mcp.${/\.toml$/i.test(fileName) ? 'toml' : 'yaml'}`, content: text }],
      args: [
        `--entryPoints.${testedEntryPoint}.address=:${port}`,
        ...entryPoints
          .filter((entry) => entry !== testedEntryPoint)
          .map((entry) => `--entryPoints.${entry}.address=127.0.0.1:0`),
        ...PING_ARGS,
        `--providers.file.directory=${DYNAMIC_DIRECTORY}`,
        '--providers.file.watch=false',
        // A throttled provider delivers asynchronously, so its routes could load after the ping route.
        '--providers.providersThrottleDuration=0s',
        '--global.checkNewVersion=false',
        '--log.noColor',
      ],
      ports: [],
      tls: isTls ? { serverNames: [] } : undefined,
      buildCertificateFiles: isTls
        ? (certificate) => [
            ...buildCertificateFiles(certificate, { cert: listPaths('certFile'), key: listPaths('keyFile') }, '/'),
            {
              path: `${DYNAMIC_DIRECTORY}/testbed.yaml`,
              content: JSON.stringify({ tls: { certificates: [DEFAULT_CERTIFICATE] } }),
            },
          ]
        : undefined,
    };
  },
  listStreamTimeouts: (code) =>
    listCaptures(code, /\b(?:read|write|responseHeader)Timeout ?[:=] ?(\S+)/gi).map(parseDuration),
  async readConfigurationErrors(container) {
    const listErrors = (): string[] =>
      container.log
        .getText()
        .split('\n')
        // The run's certificate replaces that of any resolver.
        .filter((line) => /^\S+ ERR /.test(line) && !/certificate resolver/i.test(line));
    // Traefik activates its ping route together with the file's routes. The readiness check reports a container exit.
    const isLoaded = (): Promise<boolean> =>
      container.runCommand(['traefik', 'healthcheck', ...PING_ARGS]).then(
        ({ exitCode }) => exitCode === 0,
        () => true,
      );
    await waitUntil(async () => listErrors().length > 0 || (await isLoaded()), {
      intervalMs: 50,
      timeoutMs: TIMEOUTS.proxyLoadMs,
    });
    return listErrors();
  },
};
