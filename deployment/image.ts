import type { ImageTarget } from '../config/targets.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import { getServerConfig } from './server.js';

/** A container image. The Docker code is loaded on first use. `sharesRunner` suits a run with several images. */
export function configureImage(target: ImageTarget, sharesRunner = false): TargetConfig {
  return {
    ...getServerConfig(target, target.image ?? "the fixture's image"),
    hasProxy: !!target.proxy,
    isContainer: true,
    async deploy(context) {
      const { deployForRun, deployImage } = await import('./docker/deploy.js');
      return deployForRun(target, { ...context, publishPort: target.contracts.length > 0, sharesRunner }, deployImage);
    },
    async releaseSharedResources() {
      if (sharesRunner) await (await import('./docker/runner-network.js')).removeIdleNetworks();
    },
  };
}
