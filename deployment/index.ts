import { existsSync } from 'node:fs';
import { pickBy } from 'es-toolkit';
import { getComposeProxy } from '../config/compose-service.js';
import { getClientCredentials } from '../config/oauth.js';
import { getConnectionOptions, type Options } from '../config/options.js';
import type { Target } from '../config/targets.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import { TestbedError } from '../runner/model/errors.js';
import { configureAuthorization } from './authorization.js';
import { configureClient } from './client.js';
import { configureCompose } from './compose/index.js';
import { configureFixture } from './fixture.js';
import { configureImage } from './image.js';
import { createReleaseConfigurer } from './release.js';
import { configureStdio } from './stdio.js';
import { configureUrl } from './url.js';

/** Describes `target` to the engine, with the way to start it. `targets` are all targets of the run. */
function configureTarget(target: Target, targets: Target[]): TargetConfig {
  const proxy = getComposeProxy(target, targets);
  switch (target.kind) {
    case 'authorization':
      return configureAuthorization(target);
    case 'client':
      return configureClient(target);
    case 'compose':
      return configureCompose(target);
    case 'fixture':
      return configureFixture(target, proxy);
    case 'image':
      return configureImage(target, targets.filter(({ kind }) => kind === 'image').length > 1);
    case 'stdio':
      return configureStdio(target);
    case 'url':
      return configureUrl(target, proxy);
  }
}

/** Throws if a file that `target` names is missing, so that this is found before the target is started. */
function validateTargetFiles(target: Target): void {
  if (target.kind === 'client') return;
  getConnectionOptions(target);
  if (target.kind === 'url') getClientCredentials(target);
  const files = [...target.contracts, ...(target.kind === 'image' ? [...target.envFile, target.proxyConfig] : [])];
  const missing = files.find((file) => file && !existsSync(file));
  if (missing) throw new TestbedError(`${missing} does not exist.`);
}

/** Describes the targets of a command line. Each is validated only if it is selected. */
export function configureTargets(options: Options): TargetConfig[] {
  const { targets } = options;
  const configureRelease = createReleaseConfigurer(targets, options);
  return targets.map((target) => {
    const release = configureRelease(target);
    return {
      ...configureTarget(target, targets),
      overrides: pickBy(target.overrides, (value) => value !== undefined),
      loadRelease: release.loadRelease,
      validate() {
        if (target.configurationErrors?.length) throw new TestbedError(target.configurationErrors.join('\n'));
        validateTargetFiles(target);
        release.validate?.();
      },
    };
  });
}
