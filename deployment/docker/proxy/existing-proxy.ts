import { text } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import type { ServerSettings } from '../../../config/targets.js';
import { TestbedError } from '../../../runner/model/errors.js';
import type { ProxyLane } from '../../../runner/model/job.js';
import { LIMITS } from '../../../runner/model/limits.js';
import { getPort } from '../../../runner/util/hostnames.js';
import { ignoreMissing } from '../engine.js';
import type { PortMapping } from '../existing-container.js';
import type { ExternalContainer } from '../external-container.js';
import { ADAPTERS, findIdleTimeout } from './builtin-proxies.js';
import { removeComments } from './configuration.js';
import type { ProxyAdapter } from './proxy-adapter.js';

const TLS_PORTS = [443, 8443];

/** Returns the text of the files below `directory` in `proxy`, whether they are mounted or part of its image. */
async function readFiles({ handle }: ExternalContainer, directory: string): Promise<string[]> {
  const archive = await handle.getArchive({ path: directory }).catch(ignoreMissing);
  const texts: string[] = [];
  for await (const entry of archive?.pipe(extract()) ?? []) {
    if ((entry.header.size ?? 0) <= LIMITS.proxyConfigBytes) texts.push(await text(entry));
    else entry.resume();
  }
  return texts;
}

/** Identifies the program in `proxy` by its image or command, and reads its configuration. Any other is a gateway. */
export async function readProxyConfiguration(
  proxy: ExternalContainer,
): Promise<{ kind: string; adapter?: ProxyAdapter; code: string }> {
  const { Config, Path, Args } = proxy.inspection;
  const argv = [Path, ...Args];
  const tokens = [Config.Image, ...argv].join(' ').split(/[\s/:@-]+/);
  const [kind = proxy.serviceName ?? Config.Image, adapter] =
    [...ADAPTERS].find(([name]) => tokens.includes(name)) ?? [];
  const texts = adapter ? [...(await readFiles(proxy, `/etc/${kind}`)), ...argv] : [];
  return { kind, adapter, code: removeComments(texts.join('\n')) };
}

/** Selects the only one of `candidates`, or else the one that `publicUrl` reaches. */
export function selectProxyPort(
  proxy: ExternalContainer,
  candidates: number[],
  mappings: PortMapping[],
  publicUrl?: string,
): number {
  const publicPort = publicUrl ? Number(getPort(new URL(publicUrl))) : 80;
  const mappedPort = mappings.find(({ published }) => Number(published) === publicPort)?.target ?? publicPort;
  if (candidates.length === 1) return candidates[0] as number;
  if (candidates.includes(mappedPort)) return mappedPort;
  throw new TestbedError(
    `${proxy.title} has several ports: ${candidates.join(', ')}. Set --proxy-port to the one to test.`,
  );
}

/** Returns the path that clients request from a proxy: that of `publicUrl`, or else the server's own `path`. */
export function getPublicPath({ publicUrl, path }: Pick<ServerSettings, 'publicUrl'> & { path: string }): string {
  return publicUrl ? new URL(publicUrl).pathname + path.replace(/^[^?]*/, '') : path;
}

export async function describeExistingProxy(
  proxy: ExternalContainer,
  port: number,
  target: Parameters<typeof getPublicPath>[0],
): Promise<Omit<ProxyLane, 'replicas'>> {
  const { kind, adapter, code } = await readProxyConfiguration(proxy);
  const launch = adapter?.planLaunch({ fileName: '', text: code, code }, port);
  const isTls = launch?.ports.includes(port) ? !!launch.tls : TLS_PORTS.includes(port);
  return {
    url: `${isTls ? 'https' : 'http'}://${proxy.getHost(true)}:${port}${getPublicPath(target)}`,
    kind,
    idleTimeoutSeconds: adapter && findIdleTimeout(adapter, code),
  };
}
