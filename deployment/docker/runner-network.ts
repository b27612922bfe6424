import { noop } from 'es-toolkit';
import type { ContainerDeployContext } from './container-deployment.js';
import type { Image } from './image.js';
import { obtainBundledImage } from './image-builder.js';
import { ResourceGroup } from './resource-group.js';
import { RUNNER_HOST, RunnerContainer } from './rpc/runner-container.js';

/** A network with a runner container, to which one target at a time adds its containers. */
export interface RunnerNetwork {
  name: Promise<string>;
  runner: Promise<RunnerContainer>;
}

interface SharedRunnerNetwork extends RunnerNetwork {
  /** Owns the network and the runner, which outlive their first target. */
  owner: ResourceGroup;
}

const idleNetworks: SharedRunnerNetwork[] = [];

export function obtainRunnerImage(group: ResourceGroup): Promise<Image> {
  return obtainBundledImage(group.engine, 'runner', (message) => group.reportStatus(message));
}

export function startRunnerNetwork(owner: ResourceGroup): RunnerNetwork {
  const name = owner.createNetwork();
  const runner = Promise.all([obtainRunnerImage(owner), name]).then(([image, network]) =>
    RunnerContainer.start(owner, image, network, { aliases: [RUNNER_HOST] }),
  );
  // The caller may fail for another reason before it waits for these.
  runner.catch(noop);
  return { name, runner };
}

/**
 * Lends the target of `group` the network of an earlier target, or a new one. Its runner has already loaded the suite.
 * It becomes idle again after `group` has been removed, unless the target was aborted.
 */
export function borrowRunnerNetwork(group: ResourceGroup, context: ContainerDeployContext): RunnerNetwork {
  const createNetwork = (owner: ResourceGroup): SharedRunnerNetwork => ({ owner, ...startRunnerNetwork(owner) });
  const network = idleNetworks.pop() ?? createNetwork(new ResourceGroup(group.engine, context));
  let borrowed: RunnerContainer | undefined;
  group.onClosed = async () => {
    if (borrowed?.isRunning && !context.signal.aborted) idleNetworks.push(network);
    else await network.owner.close();
  };
  const runner = network.runner.then((started) => {
    borrowed = started;
    started.group = group;
    return started;
  });
  runner.catch(noop);
  return { name: network.name, runner };
}

export async function removeIdleNetworks(): Promise<void> {
  await Promise.all(idleNetworks.splice(0).map(({ owner }) => owner.close()));
}
