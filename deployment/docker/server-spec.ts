import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { findSecretsInEnv } from '../../config/find-secrets.js';
import type { ImageTarget } from '../../config/options.js';
import { TestbedError } from '../../runner/model/errors.js';
import type { IssuerSettings } from '../../runner/model/oauth.js';
import { getIssuerPlaceholders } from '../../runner/oauth/issuer-settings.js';
import type { ContainerSpec } from './container.js';
import { type Engine, ignoreMissing } from './engine.js';
import { readEnvFile } from './env-file.js';
import type { Image } from './image.js';
import { obtainBundledImage } from './image-builder.js';
import { expandEnvPlaceholders, expandPlaceholders } from './placeholders.js';
import type { ResourceGroup } from './resource-group.js';
import { applyRestrictions, listRequiredRestrictions } from './restrictions.js';

/** The container settings that all replicas of the server share. */
export type ServerSpec = Omit<ContainerSpec, 'role' | 'network'>;

/** The hostname that all replicas share. */
export const SERVER_HOST = 'server';
export const ISSUER_CA_PATH = '/mcp-testbed-issuer/ca.pem';
export const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];

export function removePort(name: string): string {
  return name.replace(/:\d+$/, '');
}

/** Returns the individual hostname of each replica. */
export function getReplicaHosts({ replicas }: ImageTarget): string[] {
  return Array.from({ length: replicas }, (_, index) => `${SERVER_HOST}-${index + 1}`);
}

export function obtainServerImage(resources: ResourceGroup, { image, platform }: ImageTarget): Promise<Image> {
  return image
    ? resources.obtainImage(image, platform)
    : obtainBundledImage(resources.engine, 'fixture', (message) => resources.reportStatus(message));
}

export function choosePort(configuredPort: number | undefined, { name, ports }: Pick<Image, 'name' | 'ports'>): number {
  const [firstPort] = ports;
  if (configuredPort) return configuredPort;
  if (firstPort && ports.length === 1) return firstPort;
  throw new TestbedError(
    firstPort
      ? `${name} exposes several ports: ${ports.join(', ')}. Set --port to the one that serves MCP.`
      : `${name} exposes no port. Set --port to its listening port, or pass --stdio for a stdio server.`,
  );
}

function toBind(volume: string, engine: Engine): string {
  const [source = '', ...rest] = volume.split(':');
  if (!/^[.~]|\//.test(source)) return volume;
  const path = resolve(source.replace(/^~(?=\/|$)/, homedir()));
  // The engine would create an empty root-owned directory at a missing path.
  if (engine.isLocal && !existsSync(path)) throw new TestbedError(`--volume: ${path} does not exist.`);
  return [path, ...rest].join(':');
}

async function validateNetwork({ docker }: Engine, name: string): Promise<void> {
  const network = await docker.getNetwork(name).inspect().catch(ignoreMissing);
  if (!network) throw new TestbedError(`--network: the engine has no network named ${name}.`);
  if (['host', 'null'].includes(network.Driver)) {
    throw new TestbedError(`--network: ${name} cannot be combined with the run's network. Use a bridge network.`);
  }
}

function buildFixtureEnv(target: ImageTarget): Record<string, string> {
  const hostnames = [...target.alias, ...(target.publicHost ? [target.publicHost] : [])].map(removePort);
  return {
    ALLOWED_HOSTS: [...LOOPBACK_HOSTS, SERVER_HOST, ...getReplicaHosts(target), 'proxy', ...hostnames].join(','),
    STATE_SECRET: randomBytes(32).toString('hex'),
    ...(target.port && { PORT: String(target.port) }),
    ...(target.allowedOrigins.length > 0 && { ALLOWED_ORIGINS: target.allowedOrigins.join(',') }),
    ...(target.issuer && { AUTH_ISSUER: '{{issuer}}', AUTH_JWKS_URL: '{{jwks}}', AUTH_AUDIENCE: '{{audience}}' }),
    ...(target.issuerTls && { NODE_EXTRA_CA_CERTS: '{{ca}}' }),
    ...(target.publicUrl && { PUBLIC_URL: target.publicUrl }),
  };
}

/** Returns the file that `{{ca}}` names, if the issuer uses TLS. */
export function listIssuerFiles(issuer: IssuerSettings | undefined): ContainerSpec['files'] {
  return issuer?.tls && [{ path: ISSUER_CA_PATH, content: issuer.tls.ca }];
}

/** Converts `target` to container settings, and registers the secrets in its environment with `resources`. */
export async function buildServerSpec(
  resources: ResourceGroup,
  target: ImageTarget,
  image: Image,
  issuer?: IssuerSettings,
): Promise<ServerSpec> {
  const values = getIssuerPlaceholders(issuer, ISSUER_CA_PATH);
  const env = Object.assign(
    target.image ? {} : buildFixtureEnv(target),
    ...target.envFile.map(readEnvFile),
    target.env,
  );
  // Before expansion: TOKEN_ISSUER={{issuer}} is named like a secret, but its expanded value is public.
  resources.addSecrets(findSecretsInEnv(env));
  if (target.network) await validateNetwork(resources.engine, target.network);
  const spec: ServerSpec = {
    image: image.id,
    platform: target.platform,
    user: target.user,
    // As with `docker run`, an empty entrypoint removes the image's, and any entrypoint removes the image's CMD.
    entrypoint: target.entrypoint === undefined ? undefined : [target.entrypoint],
    hostConfig: { Tmpfs: Object.fromEntries(target.tmpfs.map((path) => [path, 'mode=1777'])) },
    env: expandEnvPlaceholders(env, values),
    args: [
      ...(!target.image && target.stdio ? ['--stdio'] : []),
      ...target.args.map((arg) => expandPlaceholders(arg, values)),
    ],
    files: listIssuerFiles(issuer),
    binds: target.volumes.map((volume) => toBind(volume, resources.engine)),
    alsoJoins: target.network ? [target.network] : [],
  };
  return applyRestrictions(spec, listRequiredRestrictions(target), target.user);
}
