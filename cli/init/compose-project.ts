import { existsSync } from 'node:fs';
import { ComposeCli } from '../../deployment/compose/compose-cli.js';
import type { ComposeService } from '../../deployment/compose/model.js';
import { ProcessLog } from '../../runner/io/process-log.js';
import { Secrets } from '../../runner/model/secrets.js';

const DEFAULT_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

export interface ComposeServices {
  /** The services that may be the MCP server, the most likely first. */
  servers: string[];
  proxy?: string;
}

export function findComposeFile(): string | undefined {
  return DEFAULT_FILES.find((file) => existsSync(file));
}

/** Reads the Compose project in the current directory, and ranks its services by name and by whether they are built. */
export async function listComposeServices(): Promise<ComposeServices> {
  const compose = new ComposeCli(
    'init',
    { composeFiles: [], envFile: [], profiles: ['*'] },
    new ProcessLog(new Secrets()),
  );
  const services = Object.entries((await compose.readProject([], new AbortController().signal)).services);
  const isProxy = ([name, { image }]: [string, ComposeService]): boolean =>
    /nginx|caddy|traefik/.test(`${name} ${image}`);
  const getScore = ([name, { image = '', build, profiles }]: [string, ComposeService]): number =>
    (/mcp/i.test(`${name} ${image.replace(/.*\//, '')}`) ? 8 : 0) +
    (build ? 4 : 0) +
    (profiles ? 0 : 2) +
    (image.includes('/') ? 1 : 0);
  const servers = services.filter((entry) => !isProxy(entry)).sort((a, b) => getScore(b) - getScore(a));
  return { servers: servers.map(([name]) => name), proxy: services.find(isProxy)?.[0] };
}
