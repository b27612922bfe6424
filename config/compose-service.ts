import { TestbedError } from '../runner/model/errors.js';
import type { ProxyLane } from '../runner/model/job.js';
import type { Target } from './targets.js';

function readUrlVariable(variable: string): string | undefined {
  const value = process.env[variable];
  if (value && !(URL.canParse(value) && /^https?:/i.test(value))) {
    throw new TestbedError(`${variable} must be a URL that starts with http:// or https://.`);
  }
  return value || undefined;
}

/** Returns the URL of the fixture, if Compose already runs it as a service. */
export const getFixtureServiceUrl = (): string | undefined => readUrlVariable('MCP_TESTBED_FIXTURE_URL');

export const getProxyServiceUrl = (): string | undefined => readUrlVariable('MCP_TESTBED_PROXY_URL');

/** Returns the proxy that Compose runs in front of `target`: the fixture service or, without one, the only URL under test. */
export function getComposeProxy(target: Target, targets: Target[]): ProxyLane | undefined {
  const url = getProxyServiceUrl();
  const replicas = process.env.MCP_TESTBED_REPLICAS || '1';
  if (!/^[1-9]\d*$/.test(replicas)) throw new TestbedError('MCP_TESTBED_REPLICAS must be a positive integer.');
  const isOnlyServer = targets.filter(({ kind }) => kind !== 'client').length === 1;
  const isProxied = target.kind === 'url' ? isOnlyServer && !getFixtureServiceUrl() : target.kind === 'fixture';
  if (!url || !isProxied) return undefined;
  return { url, kind: process.env.MCP_TESTBED_PROXY || 'proxy', replicas: Number(replicas) };
}

/**
 * In the Compose file that `init` writes, the image already runs as a service. Its target then keeps its name and its
 * server settings, so one testbed.yaml, baseline and snapshot serve both ways of running it.
 */
export function adoptService(targets: Target[]): { targets: Target[]; notices: string[] } {
  const url = readUrlVariable('MCP_TESTBED_SERVICE_URL');
  if (!url) return { targets, notices: [] };
  const [image, ...others] = targets.filter((target) => target.kind === 'image');
  if (!image || others.length > 0) {
    throw new TestbedError('MCP_TESTBED_SERVICE_URL replaces one image target, so testbed.yaml must name exactly one.');
  }
  return {
    targets: targets.map((target) => (target === image ? { ...image, kind: 'url', url } : target)),
    notices: [`${image.name} was tested as a Compose service, so its container and proxy settings were not applied.`],
  };
}

/** Returns the command that starts this process in Compose, passing on `variableNames`. */
export function getComposeLauncher(env: NodeJS.ProcessEnv, variableNames: string[]): string | undefined {
  if (env.MCP_TESTBED_COMMAND || !env.MCP_TESTBED_FIXTURE_URL) return env.MCP_TESTBED_COMMAND;
  const service = env.MCP_TESTBED_PROXY_URL ? 'conformance-proxy' : 'conformance';
  const proxy = (env.MCP_TESTBED_PROXY ?? 'nginx') === 'nginx' ? '' : `MCP_TESTBED_PROXY=${env.MCP_TESTBED_PROXY} `;
  return `${proxy}docker compose run --rm ${variableNames.map((name) => `-e ${name} `).join('')}${service}`;
}
