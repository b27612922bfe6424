import pWaitFor from 'p-wait-for';
import { signalProcesses, stopProcessTree } from './process-tree.js';
import { type Resource, removeResources } from './reaper.js';

// The program that reaper.ts starts after its process was killed. The argument is a JSON array of resources.
const resources: Resource[] = JSON.parse(process.argv[2] as string);
const leaderPids = resources.flatMap(({ leaderPid }) => leaderPid ?? []);
await Promise.all(
  leaderPids.map((pid) =>
    stopProcessTree(
      pid,
      pWaitFor(() => !signalProcesses([-pid], 0)),
    ),
  ),
);
removeResources(resources);
// A zombie process keeps its group in existence, and so keeps pWaitFor polling.
process.exit();
