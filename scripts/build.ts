import { cd, fs } from 'zx';
import { getDistPath, packageRoot } from '../runner/util/paths.js';
import { bundle, ESM } from './build/bundle.js';
import { collectLicenses } from './build/licenses.js';
import { buildProtocolValidators } from './build/protocol-validators.js';
import { bundleSuites } from './build/suites.js';

/** Entry points that share chunks. Everything stays directly in dist/, which runner/util/paths.ts relies on. */
const SHARED: Record<string, string> = {
  contract: 'api/contract.ts',
  'contract-worker': 'runner/contracts/worker.ts',
  cli: 'cli/main.ts',
  fixture: 'fixture/index.ts',
  testcontainers: 'api/testcontainers.ts',
  'container-runner': 'deployment/docker/rpc/main.ts',
  reaper: 'runner/io/reaper-main.ts',
  'docker-reaper': 'deployment/docker/reaper-main.ts',
};

const UNUSED_MODULES = Object.fromEntries(
  ['ssh2', '@grpc/grpc-js', '@grpc/proto-loader', 'protobufjs'].map((name) => [
    name,
    './scripts/build/empty-module.ts',
  ]),
);

/** Programs that are one file each, so that an image needs nothing else. */
const STANDALONE: Record<string, string> = {
  'fixture-server': 'fixture/server/main.ts',
  entrypoint: 'cli/container-entrypoint.ts',
  'fixture-client': 'fixture/client/main.ts',
};

/** The suites and the validators are rebuilt only when they change, and the declarations by `npm run prepare`. */
const PRESERVED_DIRECTORIES = ['protocol', 'suite', 'types'];

cd(packageRoot);
await fs.ensureDir(getDistPath());
for (const name of await fs.readdir(getDistPath()))
  if (!PRESERVED_DIRECTORIES.includes(name)) await fs.remove(getDistPath(name));

await buildProtocolValidators();
const inputs = await Promise.all([
  bundleSuites(),
  bundle({
    ...ESM,
    entryPoints: SHARED,
    outdir: getDistPath(),
    splitting: true,
    external: ['testcontainers'],
    alias: UNUSED_MODULES,
  }),
  bundle({
    ...ESM,
    entryPoints: STANDALONE,
    outdir: getDistPath(),
    outExtension: { '.js': '.mjs' },
  }),
  // A preload has to be CommonJS: `--import` would send the whole suite through the slower module loader.
  bundle({
    entryPoints: {
      'request-recorder': 'runner/suite/client/request-recorder.ts',
      'proxy-preload': 'runner/suite/authorization/proxy-preload.ts',
    },
    outdir: getDistPath(),
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
  }),
]);
// The command on the runner image's PATH, for a CI job that replaces the entrypoint with a shell.
await fs.writeFile(getDistPath('mcp-testbed'), '#!/bin/sh\nexec node "$(dirname "$0")/entrypoint.mjs" "$@"\n', {
  mode: 0o755,
});
await fs.writeFile(getDistPath('THIRD-PARTY-LICENSES.txt'), collectLicenses(inputs.flat()));
