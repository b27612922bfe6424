import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { getDistPath } from '../runner/util/paths.js';

// The runner image's entry point. It switches to the owner of the mounted directory before it starts the CLI, so that
// output files belong to the host's user. A rootless engine maps that owner to root, so no switch is needed.
const owner = ['.', 'results'].map((path) => statSync(path, { throwIfNoEntry: false })).find((stats) => stats?.uid);
if (process.getuid?.() === 0 && owner) {
  const socketPath = process.env.DOCKER_HOST?.replace('unix://', '') || '/var/run/docker.sock';
  const socket = statSync(socketPath, { throwIfNoEntry: false });
  // The group of a mounted engine socket keeps it accessible.
  process.setgroups?.(socket ? [socket.gid] : []);
  process.setgid?.(owner.gid);
  process.setuid?.(owner.uid);
  process.env.HOME = '/tmp';
}
await import(pathToFileURL(getDistPath('cli.js')).href);
