import { readFile } from 'node:fs/promises';
import type { ImageTarget } from '../../../config/targets.js';
import { TestbedError } from '../../../runner/model/errors.js';
import { getIssuerPlaceholders } from '../../../runner/oauth/issuer-settings.js';
import { getDistPath } from '../../../runner/util/paths.js';
import type { ArchivedFile } from '../archive.js';
import { expandPlaceholders } from '../placeholders.js';
import { ISSUER_CA_PATH, listIssuerFiles, SERVER_HOST } from '../server-spec.js';
import { readConfiguration } from './configuration.js';
import type { ProxyPlan, Upstream } from './plan.js';

/** The placeholder for the path of `--proxy-config` in the gateway container. */
const CONFIG_PLACEHOLDER = '{{config}}';
const FIXTURE_PATH = '/opt/mcp-testbed/gateway/fixture-server.mjs';

/** Returns the files that provide `mcp-testbed fixture --stdio` in any image that has Node. */
async function buildFixtureFiles(): Promise<ArchivedFile[]> {
  return [
    { path: FIXTURE_PATH, content: await readFile(getDistPath('fixture-server.mjs')) },
    { path: '/usr/local/bin/mcp-testbed', content: `#!/bin/sh\nshift\nexec node ${FIXTURE_PATH} "$@"\n`, mode: 0o755 },
  ];
}

/** Plans a gateway image, which reads its upstream from its environment, its arguments or a file. */
export async function planGateway(target: ImageTarget, { port, issuer, addresses }: Upstream): Promise<ProxyPlan> {
  const { proxy: image = '', proxyConfig, proxyArgs, proxyEnv } = target;
  const address = `${SERVER_HOST}:${port}`;
  const isConfigReferenced = [...proxyArgs, ...Object.values(proxyEnv)].some((text) =>
    text.includes(CONFIG_PLACEHOLDER),
  );
  if (isConfigReferenced !== Boolean(proxyConfig)) {
    throw new TestbedError(
      isConfigReferenced
        ? `${CONFIG_PLACEHOLDER} requires --proxy-config.`
        : `--proxy-config ${proxyConfig} is not passed to ${image}. Use ${CONFIG_PLACEHOLDER} for its path in --proxy-arg or --proxy-env.`,
    );
  }
  const configuration = proxyConfig ? readConfiguration(proxyConfig, address) : undefined;
  const configFile = configuration && {
    path: `/etc/mcp-testbed/${configuration.fileName}`,
    content: configuration.text,
  };
  const values = { ...getIssuerPlaceholders(issuer, ISSUER_CA_PATH), upstream: `http://${address}${target.path}` };
  const expandText = (text: string): string =>
    expandPlaceholders(text, values).split(CONFIG_PLACEHOLDER).join(configFile?.path);
  return {
    kind: image,
    image,
    spec: {
      env: Object.fromEntries(Object.entries(proxyEnv).map(([name, text]) => [name, expandText(text)])),
      args: proxyArgs.map(expandText),
      files: [
        ...(listIssuerFiles(issuer) ?? []),
        ...(target.image ? [] : await buildFixtureFiles()),
        ...(configFile ? [configFile] : []),
      ],
      ...(target.network && {
        alsoJoins: [target.network],
        // That network may have a service of the same name, which the engine's resolver could prefer.
        extraHosts: (await addresses()).filter(Boolean).map((ip) => `${SERVER_HOST}:${ip}`),
      }),
    },
  };
}
