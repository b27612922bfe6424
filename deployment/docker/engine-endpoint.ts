import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { readTextFile } from '../../runner/io/text-file.js';
import { TestbedError } from '../../runner/model/errors.js';
import { LIMITS } from '../../runner/model/limits.js';

/** The address of a Docker engine. It is plain data, so that the reaper can receive it. */
export interface EngineEndpoint {
  /** A `unix://`, `tcp://` or `ssh://` URL. */
  url: string;
  /** The setting that selected it, for error messages. */
  source: string;
  /** `directory` contains any of ca.pem, cert.pem and key.pem. */
  tls?: { directory: string; verify: boolean };
}

/** The parts of the Docker CLI's config.json that select an engine or registry credentials. */
export interface DockerConfig {
  currentContext?: string;
  auths?: Record<string, { auth?: string; username?: string; password?: string; identitytoken?: string }>;
  credHelpers?: Record<string, string>;
  credsStore?: string;
}

export const DEFAULT_ENDPOINT: EngineEndpoint = { url: 'unix:///var/run/docker.sock', source: 'the default socket' };

function getConfigPath(...parts: string[]): string {
  return resolve(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), ...parts);
}

/** Parses the JSON `text` from `source`. The error omits the parser's message, which may quote a credential. */
export function parseDockerJson<Value>(text: string, source: string): Value {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    throw new TestbedError(`${source} is not valid JSON.`);
  }
}

function readDockerJson<Value>(file: string): Value | undefined {
  if (!existsSync(file)) return undefined;
  return parseDockerJson(readTextFile(file, 'the Docker configuration', LIMITS.configBytes).text, file);
}

export function readDockerConfig(): DockerConfig {
  return readDockerJson<DockerConfig>(getConfigPath('config.json')) ?? {};
}

function readContextEndpoint(name: string): EngineEndpoint {
  const id = createHash('sha256').update(name).digest('hex');
  type Metadata = { Endpoints?: { docker?: { Host: string; SkipTLSVerify?: boolean } } };
  const docker = readDockerJson<Metadata>(getConfigPath('contexts/meta', id, 'meta.json'))?.Endpoints?.docker;
  if (!docker) throw new TestbedError(`The Docker context "${name}" does not exist. See \`docker context ls\`.`);
  const directory = getConfigPath('contexts/tls', id, 'docker');
  const tls = existsSync(directory) || docker.SkipTLSVerify ? { directory, verify: !docker.SkipTLSVerify } : undefined;
  return { url: docker.Host, source: `the Docker context "${name}"`, tls };
}

/** Returns the engine that DOCKER_HOST, DOCKER_CONTEXT or the current context selects, in the Docker CLI's order. */
export function findSelectedEndpoint(): EngineEndpoint | undefined {
  const { DOCKER_HOST, DOCKER_CONTEXT, DOCKER_TLS, DOCKER_TLS_VERIFY, DOCKER_CERT_PATH } = process.env;
  if (DOCKER_HOST) {
    const tls = { directory: resolve(DOCKER_CERT_PATH || getConfigPath()), verify: Boolean(DOCKER_TLS_VERIFY) };
    const url = DOCKER_HOST.includes('://') ? DOCKER_HOST : `tcp://${DOCKER_HOST}`;
    return { url, source: 'DOCKER_HOST', tls: DOCKER_TLS || DOCKER_TLS_VERIFY ? tls : undefined };
  }
  const name = DOCKER_CONTEXT || readDockerConfig().currentContext;
  return name && name !== 'default' ? readContextEndpoint(name) : undefined;
}

/** Runs the system's `ssh`, as the Docker CLI does, so that the user's SSH configuration applies. */
function openSshConnection({ username, port, pathname }: URL, host: string): Socket {
  const options = [...(username ? ['-l', decodeURIComponent(username)] : []), ...(port ? ['-p', port] : [])];
  const remoteSocket = pathname.length > 1 ? [`--host=unix://${pathname}`] : [];
  const args = [...options, '-T', '--', host, 'docker', ...remoteSocket, 'system', 'dial-stdio'];
  // Descriptor 3 is a bidirectional socket, which an HTTP agent can use directly.
  const ssh = spawn('/bin/sh', ['-c', 'exec ssh "$@" <&3 >&3 3<&-', 'sh', ...args], {
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  ssh.unref();
  return ssh.stdio[3] as Socket;
}

export function openConnection({ url, tls }: EngineEndpoint): Socket {
  if (url.startsWith('unix://')) return connect(url.slice('unix://'.length));
  const parsedUrl = new URL(url);
  const host = parsedUrl.hostname.replace(/^\[|\]$/g, '');
  if (parsedUrl.protocol === 'ssh:') return openSshConnection(parsedUrl, host);
  if (parsedUrl.protocol !== 'tcp:') throw new Error('expected a unix://, tcp:// or ssh:// URL');
  const port = Number(parsedUrl.port || (tls ? 2376 : 2375));
  if (!tls) return connect({ host, port, noDelay: true });
  const [ca, cert, key] = ['ca', 'cert', 'key']
    .map((name) => join(tls.directory, `${name}.pem`))
    .map((file) => (existsSync(file) ? readFileSync(file) : undefined));
  return connectTls({ host, port, ca, cert, key, rejectUnauthorized: tls.verify });
}
