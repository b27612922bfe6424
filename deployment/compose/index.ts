import type { ComposeTarget } from '../../config/targets.js';
import type { TargetConfig } from '../../runner/engine/deployment.js';
import { getServerConfig } from '../server.js';

/** A service of the user's Compose project. The Docker code is loaded on first use. */
export function configureCompose(target: ComposeTarget): TargetConfig {
  return {
    ...getServerConfig(target, `Compose service ${target.service}`),
    hasProxy: !!target.proxyService,
    isContainer: true,
    async deploy(context) {
      const [{ deployForRun }, { deployComposeProject }] = await Promise.all([
        import('../docker/deploy.js'),
        import('./deploy.js'),
      ]);
      return deployForRun(target, { ...context, publishPort: target.contracts.length > 0 }, deployComposeProject);
    },
  };
}
