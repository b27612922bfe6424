import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { TIMEOUTS } from '../model/timeouts.js';

interface ProcessEntry {
  pid: number;
  parentPid: number;
  groupId: number;
  sessionId: number;
}

function readProcessEntry(pid: number): ProcessEntry[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The command name precedes these fields in parentheses, and may contain any character.
    const [, parentPid = 0, groupId = 0, sessionId = 0] = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    return [{ pid, parentPid, groupId, sessionId }];
  } catch {
    return []; // The process exited after it was listed.
  }
}

/**
 * Returns the descendants of the session leader `leaderPid` that a signal to its process group does not reach, such as
 * those of `timeout` and detached children. Only Linux lists them.
 */
export function listDescendantPids(leaderPid: number | undefined): number[] {
  if (process.platform !== 'linux') return [];
  const entries = readdirSync('/proc').map(Number).filter(Boolean).flatMap(readProcessEntry);
  const descendants = new Set(entries.filter(({ sessionId }) => sessionId === leaderPid));
  for (const { pid } of descendants) for (const entry of entries) if (entry.parentPid === pid) descendants.add(entry);
  return [...descendants].filter(({ groupId }) => groupId !== leaderPid).map(({ pid }) => pid);
}

/** Sends `signal` to each of `pids`, and returns whether any exists. A negative value is a process group id. */
export function signalProcesses(pids: number[], signal: NodeJS.Signals | 0): boolean {
  const signaledPids = pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  });
  return signaledPids.length > 0;
}

/**
 * Stops the process group of `leaderPid` and its descendants. SIGKILL follows when `exited` resolves, or after
 * `processStopMs`. SIGHUP is for a launcher such as `docker run`, which cannot forward SIGKILL.
 */
export async function stopProcessTree(leaderPid: number, exited: Promise<unknown>): Promise<void> {
  const pids = [-leaderPid, ...listDescendantPids(leaderPid)];
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) {
    if (!signalProcesses(pids, signal)) return;
    const timeout = sleep(TIMEOUTS.processStopMs / 2, false, { ref: false });
    if (await Promise.race([exited.then(() => true), timeout])) break;
  }
  signalProcesses(pids, 'SIGKILL');
}
