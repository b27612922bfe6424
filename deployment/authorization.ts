import { getAuthorizationJob } from '../config/oauth.js';
import type { AuthorizationTarget } from '../config/targets.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import { createAuthorizationExecutor } from '../runner/execution/authorization-executor.js';
import { getServerConfig } from './server.js';

/** An OAuth authorization server that is already running. */
export function configureAuthorization(target: AuthorizationTarget): TargetConfig {
  return {
    ...getServerConfig(target),
    isAuthorizationServer: true,
    contracts: [],
    exclusiveKey: `port ${target.callbackPort}`,
    deploy: async () => ({
      createExecutor: (context) => createAuthorizationExecutor(getAuthorizationJob(target), context),
      [Symbol.asyncDispose]: async () => {},
    }),
  };
}
