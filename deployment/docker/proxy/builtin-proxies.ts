import { join } from 'node:path';
import type { ImageTarget } from '../../../config/targets.js';
import { TestbedError } from '../../../runner/model/errors.js';
import { packageRoot } from '../../../runner/util/paths.js';
import { LOOPBACK_HOSTS, removePort, SERVER_HOST } from '../server-spec.js';
import { caddy } from './caddy.js';
import { readConfiguration } from './configuration.js';
import { nginx } from './nginx.js';
import { DEFAULT_PROXY_PORT, PROXY_HOST, type ProxyPlan, type Upstream } from './plan.js';
import type { ProxyAdapter } from './proxy-adapter.js';
import { traefik } from './traefik.js';

export const ADAPTERS: Map<string, ProxyAdapter> = new Map(Object.entries({ nginx, caddy, traefik }));

/** The default idle timeout of nginx and most load balancers. A longer timeout is tested only with `--idle`. */
const COMMON_IDLE_TIMEOUT_SECONDS = 60;

/** Returns the longest stream timeout under 60 s in `code`: any of them may be the one that applies to the endpoint. */
export function findIdleTimeout(adapter: ProxyAdapter, code: string): number | undefined {
  const timeouts = adapter.listStreamTimeouts(code).filter((seconds) => seconds < COMMON_IDLE_TIMEOUT_SECONDS);
  return Math.max(0, ...timeouts) || undefined;
}

/** A multicast address. A TCP connection to it fails immediately, and sends no packet. */
export const UNREACHABLE_ADDRESS = '224.0.0.1';

/**
 * Returns the `upstreams` that are not in `knownHosts`, such as the other applications of a shared ingress. If none is
 * known, the configuration does not name the server, and the result is empty so that the proxy reports that error.
 */
export function listUnknownUpstreams(upstreams: string[], knownHosts: string[]): string[] {
  const isKnown = (host: string): boolean => knownHosts.some((known) => known.toLowerCase() === host.toLowerCase());
  return upstreams.some(isKnown) ? [...new Set(upstreams.filter((host) => !isKnown(host)))] : [];
}

function matchesHostname(pattern: string, name: string): boolean {
  return [name, name.replace(/^[^.]+/, '*')].includes(pattern.toLowerCase());
}

/** Plans nginx, Caddy or Traefik, with or without a tag. Returns undefined for any other image. */
export async function planBuiltinProxy(target: ImageTarget, upstream: Upstream): Promise<ProxyPlan | undefined> {
  const { proxy = '', proxyConfig, proxyPort: port = DEFAULT_PROXY_PORT } = target;
  const [kind = '', tag] = proxy.toLowerCase().split(/[:@]/);
  const adapter = ADAPTERS.get(kind);
  if (!adapter || proxy.includes('/')) return undefined;
  if (target.proxyArgs.length > 0) {
    throw new TestbedError(`--proxy-arg applies only to a gateway image. Configure ${kind} with --proxy-config.`);
  }

  const upstreamAddress = `${SERVER_HOST}:${upstream.port}`;
  const file = proxyConfig ?? join(packageRoot, 'proxy', adapter.defaultConfiguration);
  const configuration = readConfiguration(file, upstreamAddress);
  const { files, args, ports, tls, buildCertificateFiles } = adapter.planLaunch(configuration, port);
  if (ports.length > 0 && !ports.includes(port)) {
    const listed = [...new Set(ports)].join(' and ');
    throw new TestbedError(`${file} listens on port ${listed}, not on ${port}. Set --proxy-port.`);
  }

  const name = removePort(target.publicHost ?? PROXY_HOST).toLowerCase();
  if (tls?.serverNames.length && !tls.serverNames.some((pattern) => matchesHostname(pattern, name))) {
    throw new TestbedError(
      `${file} serves HTTPS to ${tls.serverNames.join(' and ')} only. Set --public-host to that name.`,
    );
  }
  const names = [PROXY_HOST, ...LOOPBACK_HOSTS, name, ...(tls?.serverNames ?? [])].map((host) =>
    host.replace(/^\[|\]$/g, ''),
  );
  const certificate =
    buildCertificateFiles && (await (await import('../../../runner/oauth/certificate.js')).createCertificate(names));
  const upstreamHosts = adapter.listUpstreamHosts?.(configuration.code) ?? [];
  const knownHosts = [SERVER_HOST, ...upstream.hosts, ...target.alias.map(removePort)];

  return {
    kind,
    image: tag ? proxy : process.env[adapter.imageVariable] || adapter.image,
    ca: tls && certificate?.ca,
    idleTimeoutSeconds: findIdleTimeout(adapter, configuration.code),
    readConfigurationErrors: adapter.readConfigurationErrors,
    spec: {
      args,
      env: {
        UPSTREAM: upstreamAddress,
        UPSTREAMS: upstream.hosts.map((host) => `${host}:${upstream.port}`).join(' '),
        ...target.proxyEnv,
      },
      files: [...files, ...(certificate ? buildCertificateFiles(certificate) : [])],
      // Only the run's hostnames resolve, so a production configuration cannot reach its real upstream or CA.
      dns: ['127.0.0.1'],
      extraHosts: listUnknownUpstreams(upstreamHosts, knownHosts).map((host) => `${host}:${UNREACHABLE_ADDRESS}`),
    },
  };
}
