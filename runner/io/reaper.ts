import { spawn, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { attempt, once } from 'es-toolkit';
import { onExit } from 'signal-exit';
import { TIMEOUTS } from '../model/timeouts.js';
import { getDistPath } from '../util/paths.js';
import { listDescendantPids, signalProcesses } from './process-tree.js';

/** A resource that must not outlive this process. */
export interface Resource {
  /** The leader of a process group to kill, with its descendants. */
  leaderPid?: number;
  /** The arguments of a Node program that removes the resource. */
  cleanupArgs?: string[];
  directory?: string;
}

/** Waits for EOF on stdin. Node starts only if the last line lists resources, so a normal run costs one shell. */
const REAPER_SCRIPT = 'resources=$(command -p tail -n 1); [ -z "$resources" ] || exec "$@" "$resources"';

const resources = new Set<Resource>();

/** Removes `targets` synchronously. Processes are first, because they may create containers or write to directories. */
export function removeResources(targets: Resource[]): void {
  for (const { leaderPid } of targets) {
    if (leaderPid) signalProcesses([-leaderPid, ...listDescendantPids(leaderPid)], 'SIGKILL');
  }
  for (const { cleanupArgs } of targets) {
    if (cleanupArgs) spawnSync(process.execPath, cleanupArgs, { stdio: 'ignore', timeout: TIMEOUTS.reaperMs });
  }
  for (const { directory } of targets) {
    if (directory) attempt(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  }
}

/**
 * Removes the resources on exit or on a fatal signal. SIGKILL and the termination of a worker thread run no handler,
 * so a detached process also receives the list, and removes them when its stdin closes. Returns that stdin.
 */
const startReaper = once((): Socket => {
  const args = ['-c', REAPER_SCRIPT, 'mcp-testbed-reaper', process.execPath, getDistPath('reaper.js')];
  const reaper = spawn('/bin/sh', args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  reaper.on('error', () => {}).unref();
  onExit(() => {
    removeResources([...resources]);
    resources.clear();
    sendResources();
  });
  return (reaper.stdin as Socket).on('error', () => {}).unref();
});

function sendResources(): void {
  startReaper().write(`${resources.size > 0 ? JSON.stringify([...resources]) : ''}\n`);
}

/** Removes `resource` when this process ends for any reason, unless the returned function is called first. */
export function registerResource(resource: Resource): () => void {
  resources.add(resource);
  sendResources();
  return () => {
    if (resources.delete(resource)) sendResources();
  };
}
