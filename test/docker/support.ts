import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { $ } from 'zx';
import { connectEngine } from '../../deployment/docker/engine.js';
import { createScratchDirectory, startCli } from '../support/cli.js';
import { bundleProduct } from '../support/servers/program.js';

export const NODE_IMAGE = 'node:24-slim';

export async function runDocker(...args: string[]) {
  return (await $({ quiet: true })`docker ${args}`).stdout.trim();
}

/** Pulls the base image if the engine does not list it: an image that BuildKit pulls stays in its own cache. */
export async function obtainBaseImage() {
  await runDocker('image', 'inspect', NODE_IMAGE).catch(() => runDocker('pull', NODE_IMAGE));
  return NODE_IMAGE;
}

const SETTINGS = 'COPY product.mjs /\nENV HOST=0.0.0.0 PORT=8000 ALLOWED_HOSTS=orders';
const BASE = `FROM ${NODE_IMAGE}\n${SETTINGS}`;
const SERVE = 'ENTRYPOINT ["node", "/product.mjs"]';

/** The product server of test/support/servers, packaged in different ways. It listens on port 8000. */
const DOCKERFILES = {
  dev: `${BASE}\nEXPOSE 8000\n${SERVE}`,
  'no-port': `${BASE}\n${SERVE}`,
  'two-ports': `${BASE}\nEXPOSE 8000 9090 53/udp\n${SERVE}`,
  'shell-form': `${BASE}\nEXPOSE 8000\nCMD node /product.mjs; echo stopped`,
  'stop-signal': `${BASE}\nENV FAULT=ignores-sigterm\nSTOPSIGNAL SIGUSR2\nEXPOSE 8000
ENTRYPOINT ["node", "--import", "data:text/javascript,process.on('SIGUSR2',()=>process.exit(0))", "/product.mjs"]`,
  command: `${BASE}\nEXPOSE 8000\nCMD ["node", "/product.mjs"]`,
  'no-entrypoint': `${BASE}\nEXPOSE 8000\nENTRYPOINT []`,
  healthy: `${BASE}\nEXPOSE 8000\n${SERVE}
HEALTHCHECK CMD node -e "fetch('http://127.0.0.1:8000/health').then(({ ok }) => process.exit(ok ? 0 : 1))"`,
  unhealthy: `${BASE}\nEXPOSE 8000\n${SERVE}\nHEALTHCHECK CMD ["no-such-wget"]`,
  stdio: `${BASE}\nENV KIND=stdio\n${SERVE}`,
  banner: `${BASE}\nENV KIND=stdio\nENTRYPOINT ["sh", "-c", "echo Starting orders && exec node /product.mjs"]`,
  // Node and the libraries that it links, and nothing else: no shell, no cat, no user database.
  distroless: `FROM ${NODE_IMAGE} AS full
RUN node=$(node -p process.execPath) && mkdir /bare && cp --parents -L $node $(ldd $node | grep -o '/[^ ]*') /bare \\
 && ln -s $node /bare/node
FROM scratch\nCOPY --from=full /bare /\n${SETTINGS}\nUSER 65532\nEXPOSE 8000\nENTRYPOINT ["/node", "/product.mjs"]`,
};

const engine = connectEngine();
let context: Promise<string> | undefined;
const builds = new Map<string, Promise<string>>();

/** Builds a variant of the product's image, and returns its name. Its target's name is `orders-VARIANT`. */
export function buildProductImage(variant: keyof typeof DOCKERFILES = 'dev') {
  const buildImage = async () => {
    context ??= bundleProduct(createScratchDirectory()).then((file) => join(file, '..'));
    const directory = await context;
    const tag = `mcp-testbed-test/orders:${variant}`;
    writeFileSync(join(directory, variant), DOCKERFILES[variant]);
    await runDocker('build', '--quiet', '--tag', tag, '--file', join(directory, variant), directory);
    return tag;
  };
  if (!builds.has(variant)) builds.set(variant, buildImage());
  return builds.get(variant) as Promise<string>;
}

/** Lists the containers that process `pid` created. Other test files use the engine at the same time. */
export async function listContainers(pid: number | undefined, role?: string) {
  const filters = [`mcp-testbed.pid=${pid}`, ...(role ? [`mcp-testbed.role=${role}`] : [])];
  const ids = await runDocker('ps', '--all', '--quiet', ...filters.map((label) => `--filter=label=${label}`));
  return ids.split('\n').filter(Boolean);
}

/** Lists the containers, networks, volumes and images of process `pid` that still exist. */
export async function listLeftoverResources(pid: number | undefined) {
  const { docker } = await engine;
  const filters = { label: [`mcp-testbed.pid=${pid}`] };
  const resources = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listNetworks({ filters }),
    docker.listVolumes({ filters }).then(({ Volumes }) => Volumes ?? []),
    docker.listImages({ filters }),
  ]);
  return resources.flat().map(({ Id, Name }) => Name ?? Id);
}

/** Runs `mcp-testbed image ARGS`, and asserts that no container or network remains. */
export async function runImageCommand(args: string[], options?: Parameters<typeof startCli>[1]) {
  const { child, done } = startCli(['image', ...args], options);
  const result = await done;
  expect(await listLeftoverResources(child.pid)).toEqual([]);
  expect(result.output).not.toContain('DeprecationWarning');
  return result;
}

/** For `expect.poll` and `vi.waitFor`, on a busy machine. */
export const POLL_OPTIONS = { timeout: 120_000, interval: 100 };
