import { raceSignal } from 'race-signal';
import { collectSecrets, type ImageTarget } from '../../config/options.js';
import type { ComposeTarget } from '../../config/targets.js';
import type { ServerContainer } from '../../runner/engine/replica.js';
import { createSelector } from '../../runner/engine/selector.js';
import { DiagnosedError } from '../../runner/model/errors.js';
import { CONTAINER_PROBE } from '../../runner/probes/container.js';
import { CONTAINER_CHECKS } from '../../runner/probes/container-checks.js';
import type { ContainerDeployContext, ContainerDeployment, ContainerStack } from './container-deployment.js';
import { connectEngine, type Engine } from './engine.js';
import { deployHttpImage } from './http-image.js';
import { ResourceGroup } from './resource-group.js';
import { listRequiredRestrictions } from './restrictions.js';
import { rejectSuitePath } from './rpc/remote-executor.js';
import { deployStdioImage } from './stdio-image.js';

type ContainerTarget = ImageTarget | ComposeTarget;

export type StartStack<Target> = (
  group: ResourceGroup,
  target: Target,
  context: ContainerDeployContext,
) => Promise<ContainerStack>;

export const deployImage: StartStack<ImageTarget> = (group, target, context) =>
  (target.stdio ? deployStdioImage : deployHttpImage)(group, target, context);

/** Runs `startStack` in a new resource group. If that fails, it removes what it has started. */
export async function deployContainers<Target extends ContainerTarget>(
  target: Target,
  context: ContainerDeployContext,
  startStack: StartStack<Target>,
  engine?: Engine,
): Promise<ContainerDeployment> {
  if (target.kind === 'compose' || !target.stdio) rejectSuitePath(context.settings);
  const group = new ResourceGroup(engine ?? (await connectEngine()), context);
  group.addSecrets(collectSecrets(target));
  const stack = await raceSignal(startStack(group, target, context), context.signal).catch(async (error) => {
    await group.close();
    throw error;
  });
  const images = Object.values(stack.images).filter((image) => image !== undefined);
  return {
    ...stack,
    container: { ...stack.container, requiredRestrictions: listRequiredRestrictions(target) },
    info: { source: stack.images.server.name, digest: stack.images.server.digest },
    versions: Object.fromEntries(images.map(({ name, digest }) => [`image ${name}`, digest])),
    unref: () => group.unref(),
    [Symbol.asyncDispose]: () => group.close(),
  };
}

/**
 * As `deployContainers`. A server that starts only without its required restrictions is tested without them, and
 * `probe/container` fails. If those checks are not selected, the start-up error is thrown.
 */
export async function deployForRun<Target extends ContainerTarget>(
  target: Target,
  context: ContainerDeployContext,
  startStack: StartStack<Target>,
): Promise<ContainerDeployment> {
  const requiredRestrictions = listRequiredRestrictions(target);
  try {
    return await deployContainers(target, context, startStack);
  } catch (error) {
    const key = {
      target: target.name,
      lane: 'direct',
      side: 'server',
      revision: 'any',
      scenario: CONTAINER_PROBE,
    } as const;
    const selector = createSelector(context.settings);
    const checks = CONTAINER_CHECKS.filter(
      ({ restriction }) => restriction && requiredRestrictions.includes(restriction),
    );
    const isReported = checks.length > 0 && checks.every(({ id }) => selector.includesCheck({ ...key, id }));
    if (!isReported || !(error instanceof DiagnosedError)) throw error;
    context.emit({ type: 'status', message: `Starting ${target.name} again, without restrictions` });
    const deployment = await deployContainers({ ...target, restricted: false, readOnly: false }, context, startStack);
    context.emit({
      type: 'note',
      text: `${target.name} did not start with its restrictions, so the other checks ran without them.`,
    });
    const container: ServerContainer = {
      ...deployment.container,
      requiredRestrictions,
      restrictionError: error.details,
    };
    return { ...deployment, container };
  }
}
