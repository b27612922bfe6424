import { resolve } from 'node:path';
import { mapValues, omit, pickBy } from 'es-toolkit';
import { TestbedError } from '../../runner/model/errors.js';
import { LIMITS } from '../../runner/model/limits.js';
import type { ComposeModel, ComposeResource, ComposeService } from './model.js';

/** Something outside the copy that one of its services would use. */
interface SharedResource {
  /** The value of `--allow-shared` that permits it. */
  name: string;
  description: string;
}

export interface IsolationOptions {
  /** Added to every container, network, volume and built image. */
  labels: Record<string, string>;
  /** Returns whether the user allows the copy to use the shared resource `name`. */
  isAllowed(name: string): boolean;
}

/** Bounded, so that a crash loop ends and is diagnosed, while a service that waits for another by restarting starts. */
const RESTART_POLICY = 'on-failure:6';

/** Whether `allowShared` contains `name`. A path may be given relative to the current directory. */
export function isSharingAllowed(name: string, allowShared: string[]): boolean {
  return allowShared.some((allowed) => allowed === name || resolve(allowed) === name);
}

function mountsEngineSocket({ volumes = [], use_api_socket }: ComposeService): boolean {
  return Boolean(use_api_socket) || volumes.some(({ source }) => source?.endsWith('docker.sock'));
}

function listSharedResources(service: ComposeService, model: ComposeModel): SharedResource[] {
  const resources: SharedResource[] = [];
  const addResource = (name: string, kind: string): void =>
    void resources.push({ name, description: `${kind} ${name}` });
  for (const { type, source = '', read_only } of service.volumes ?? []) {
    const volume = type === 'volume' ? model.volumes?.[source] : undefined;
    // A read-only mount does not prevent a connection to a socket.
    if (type === 'bind' && source.endsWith('.sock')) addResource(source, 'the socket');
    else if (type === 'bind' && !read_only) addResource(source, 'the writable bind mount');
    else if (volume?.external) addResource(source, 'the external volume');
    else if (volume?.driver_opts?.device && volume.driver_opts.type !== 'tmpfs')
      addResource(source, 'the device-backed volume');
  }
  for (const name of Object.keys(service.networks ?? {})) {
    if (model.networks?.[name]?.external) addResource(name, 'the external network');
  }
  for (const key of ['network_mode', 'pid', 'ipc'] as const) {
    if (/^(?:host$|container:)/.test(service[key] ?? '')) addResource(service[key] as string, `${key}:`);
  }
  for (const name of service.volumes_from ?? []) if (name.startsWith('container:')) addResource(name, 'volumes_from:');
  for (const name of service.external_links ?? []) addResource(name, 'the external link');
  if (service.use_api_socket) addResource('use_api_socket', 'the engine, through');
  if (service.provider) addResource(service.provider.type, 'the provider');
  return resources;
}

function assertIsolable(model: ComposeModel, { isAllowed }: IsolationOptions): void {
  const lines = Object.entries(model.services).flatMap(([serviceName, service]) =>
    listSharedResources(service, model)
      .filter(({ name }) => !isAllowed(name))
      .map(({ name, description }) => `  ${serviceName} uses ${description} (--allow-shared ${name})`),
  );
  if (lines.length === 0) return;
  throw new TestbedError(
    `The Compose project cannot be isolated, so nothing was started:\n${lines.join('\n')}\nMake a bind mount read-only with :ro, override the setting in a second --file, or pass the flag to let the test use it.`,
  );
}

/** Returns an equivalent of `model` that shares no name, port, address, volume or image tag with a running copy. */
export function isolateProject(model: ComposeModel, options: IsolationOptions): ComposeModel {
  assertIsolable(model, options);
  const { labels } = options;
  const services = Object.values(model.services);
  const getImageName = (serviceName: string): string => `${model.name}-${serviceName.toLowerCase()}`;
  // A Traefik instance outside the copy would route real traffic to any container that has its labels.
  const keepsRouting = services.some(mountsEngineSocket);

  const isolateService = (service: ComposeService, name: string): ComposeService => {
    const { build, container_name, networks, restart } = service;
    const builder = Object.entries(model.services).find(([, other]) => other.build && other.image === service.image);
    return {
      ...omit(service, ['container_name', 'ports', 'profiles']),
      ...(service.image && builder && { image: getImageName(builder[0]), pull_policy: 'never' }),
      ...(build && {
        image: getImageName(name),
        pull_policy: 'build',
        build: { ...omit(build, ['tags', 'cache_to']), labels: { ...build.labels, ...labels } },
      }),
      labels: {
        ...service.labels,
        ...(!keepsRouting && { 'traefik.enable': 'false' }),
        ...labels,
        'mcp-testbed.role': name,
      },
      logging: { driver: 'json-file', options: { 'max-size': String(LIMITS.logBytes), 'max-file': '2' } },
      restart: restart && restart !== 'no' ? RESTART_POLICY : undefined,
      networks:
        networks &&
        mapValues(networks, (network) => ({
          ...omit(network ?? {}, ['ipv4_address', 'ipv6_address']),
          aliases: [network?.aliases ?? [], container_name ?? []].flat(),
        })),
    };
  };
  const isolateResources = (
    resources: Record<string, ComposeResource>,
    usedNames: (string | undefined)[],
    omittedKeys: (keyof ComposeResource)[],
  ): Record<string, ComposeResource> =>
    mapValues(pickBy(resources, (_, name) => usedNames.includes(name)) as typeof resources, (resource) =>
      resource.external ? resource : { ...omit(resource, omittedKeys), labels: { ...resource.labels, ...labels } },
    );

  const networkNames = services.flatMap(({ networks = {} }) => Object.keys(networks));
  const volumeNames = services.flatMap(({ volumes = [] }) => volumes.map(({ source }) => source));
  return {
    ...model,
    services: mapValues(model.services, isolateService),
    networks: isolateResources(model.networks ?? {}, networkNames, ['name', 'ipam', 'driver', 'driver_opts']),
    volumes: isolateResources(model.volumes ?? {}, volumeNames, ['name']),
  };
}
