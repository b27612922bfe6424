import type { ClientTarget } from '../config/targets.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import { createClientExecutor } from '../runner/execution/client-executor.js';
import { getDistPath } from '../runner/util/paths.js';

/** A client command, or the reference client. Its executor starts it for each scenario. */
export function configureClient({ name, command, source }: ClientTarget): TargetConfig {
  const client = command ? { command } : { worker: getDistPath('fixture-client.mjs') };
  return {
    name,
    side: 'client',
    source: source ?? 'the reference client',
    hasProxy: false,
    isContainer: false,
    contracts: [],
    // One client uses every core, and some of its scenarios measure time.
    exclusiveKey: 'client',
    deploy: async () => ({
      createExecutor: (context) => createClientExecutor(client, context),
      [Symbol.asyncDispose]: async () => {},
    }),
  };
}
