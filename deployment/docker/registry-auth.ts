import { spawnSync } from 'node:child_process';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { type DockerConfig, parseDockerJson, readDockerConfig } from './engine-endpoint.js';

/** The value of the engine's X-Registry-Auth header. */
export interface RegistryAuth {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string;
}

/** The key under which the Docker CLI stores the credentials for Docker Hub. */
const DOCKER_HUB = 'https://index.docker.io/v1/';

function normalizeRegistry(address: string): string {
  const host = address.replace(/^https?:\/\//, '').replace(/\/.*/, '');
  return /^(?:index\.|registry-1\.)?docker\.io$/.test(host) ? DOCKER_HUB : host;
}

/** The first component of an image name is a registry if it contains `.` or `:`, or is `localhost`. */
function getRegistry(image: string): string {
  return normalizeRegistry(/^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io');
}

function findStoredAuth({ auths = {} }: DockerConfig, serveraddress: string): RegistryAuth | undefined {
  const entry = Object.entries(auths).find(([address]) => normalizeRegistry(address) === serveraddress)?.[1];
  if (!entry) return undefined;
  const [, username = entry.username, password = entry.password] =
    /^(.*?):(.*)$/s.exec(Buffer.from(entry.auth ?? '', 'base64').toString()) ?? [];
  return { serveraddress, username, password, identitytoken: entry.identitytoken };
}

function runCredentialHelper(helper: string, serveraddress: string): RegistryAuth | undefined {
  const program = `docker-credential-${helper}`;
  const options = { input: serveraddress, encoding: 'utf8', timeout: TIMEOUTS.engineConnectMs } as const;
  const { status, stdout } = spawnSync(program, ['get'], options);
  // A helper fails if it has no entry. The pull is then anonymous.
  if (status !== 0) return undefined;
  const { Username, Secret } = parseDockerJson<Record<string, string>>(stdout, `The output of ${program}`);
  return Username === '<token>'
    ? { serveraddress, identitytoken: Secret }
    : { serveraddress, username: Username, password: Secret };
}

/** Returns the credentials that `docker pull` sends for `image`. */
export function findRegistryAuth(image: string): RegistryAuth | undefined {
  const registry = getRegistry(image);
  const environmentConfig = parseDockerJson<DockerConfig>(process.env.DOCKER_AUTH_CONFIG ?? '', 'DOCKER_AUTH_CONFIG');
  const config = { ...readDockerConfig(), ...environmentConfig, auths: readDockerConfig().auths };
  const helper = config.credHelpers?.[registry] ?? config.credsStore;
  return (
    findStoredAuth(environmentConfig, registry) ??
    (helper ? runCredentialHelper(helper, registry) : undefined) ??
    findStoredAuth(config, registry)
  );
}
