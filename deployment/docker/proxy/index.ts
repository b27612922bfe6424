import type { ImageTarget } from '../../../config/targets.js';
import { DiagnosedError } from '../../../runner/model/errors.js';
import type { ProxyLane } from '../../../runner/model/job.js';
import { truncateAtWord } from '../../../runner/model/truncate.js';
import type { Image } from '../image.js';
import type { Service } from '../readiness.js';
import type { ResourceGroup } from '../resource-group.js';
import { ADAPTERS, planBuiltinProxy } from './builtin-proxies.js';
import { getPublicPath } from './existing-proxy.js';
import { planGateway } from './gateway.js';
import { DEFAULT_PROXY_PORT, PROXY_HOST, type Upstream } from './plan.js';

export interface StartedProxy {
  lane: ProxyLane;
  service: Service;
  image: Image;
}

/** Starts the target's proxy or gateway in front of its running replicas. It may not be listening yet. */
export async function startProxy(
  resources: ResourceGroup,
  target: ImageTarget,
  upstream: Upstream,
): Promise<StartedProxy> {
  const plan = (await planBuiltinProxy(target, upstream)) ?? (await planGateway(target, upstream));
  const { kind, ca, idleTimeoutSeconds } = plan;
  const { network, hosts, port } = upstream;
  const image = await resources.obtainImage(plan.image);
  const container = await resources.startContainer({
    role: 'proxy',
    image: image.id,
    network,
    aliases: [PROXY_HOST],
    ...plan.spec,
  });

  const errors = await plan.readConfigurationErrors?.(container);
  if (errors?.length) {
    throw new DiagnosedError({
      message: 'The proxy rejected its configuration.',
      log: truncateAtWord(errors.join('\n')),
    });
  }
  const { proxyPort = DEFAULT_PROXY_PORT } = target;
  // The built-in configurations forward each path unchanged.
  const path = ADAPTERS.has(kind) && !target.proxyConfig ? target.path : getPublicPath(target);
  const lane: ProxyLane = {
    url: `${ca ? 'https' : 'http'}://${PROXY_HOST}:${proxyPort}${path}`,
    kind,
    ca,
    idleTimeoutSeconds,
    replicas: hosts.length,
    replicaUrls: hosts.map((host) => `http://${host}:${port}${target.path}`),
  };
  const service: Service = {
    title: 'The proxy',
    container,
    host: PROXY_HOST,
    port: proxyPort,
    portFlag: '--proxy-port',
  };
  return { lane, service, image };
}
