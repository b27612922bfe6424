import { randomUUID } from 'node:crypto';
import { registerResource } from '../../runner/io/reaper.js';
import { getDistPath } from '../../runner/util/paths.js';
import { type Engine, ignoreMissing } from './engine.js';

const RUN_ID = randomUUID();
const GROUP_LABEL = 'mcp-testbed.group';

export interface ReaperRegistration {
  /** The labels that every resource of the group must have. */
  labels: Record<string, string>;
  /** Removes the resources now. If that succeeds, it also unregisters them. */
  removeResources(): Promise<void>;
  unregister(): void;
}

/** Removes the containers, networks, volumes and images of the group `groupId`. */
export async function removeGroup({ docker }: Engine, groupId: string): Promise<void> {
  const filters = { label: [`${GROUP_LABEL}=${groupId}`] };
  const removeAll = (removals: Promise<unknown>[]): Promise<unknown> =>
    Promise.all(removals.map((removal) => removal.catch(ignoreMissing)));
  const containers = await docker.listContainers({ all: true, filters });
  await removeAll(containers.map(({ Id }) => docker.getContainer(Id).remove({ force: true, v: true })));
  const [networks, { Volumes: volumes }, images] = await Promise.all([
    docker.listNetworks({ filters }),
    docker.listVolumes({ filters }),
    docker.listImages({ filters }),
  ]);
  await removeAll([
    ...networks.map(({ Id }) => docker.getNetwork(Id).remove()),
    ...(volumes ?? []).map(({ Name }) => docker.getVolume(Name).remove()),
    ...images.map(({ Id }) => docker.getImage(Id).remove({ force: true })),
  ]);
}

/** Registers a new group of resources on `engine`, which are removed when this process ends for any reason. */
export function registerGroup(engine: Engine): ReaperRegistration {
  const groupId = randomUUID();
  const cleanupArgs = [getDistPath('docker-reaper.js'), JSON.stringify({ groupId, endpoint: engine.endpoint })];
  const unregister = registerResource({ cleanupArgs });
  return {
    labels: { [GROUP_LABEL]: groupId, 'mcp-testbed.run': RUN_ID, 'mcp-testbed.pid': String(process.pid) },
    removeResources: () => removeGroup(engine, groupId).then(unregister),
    unregister,
  };
}
