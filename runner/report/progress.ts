import { createLogUpdate } from 'log-update';
import { isFailureOrWarning } from '../model/check.js';
import type { ProgressEvent } from '../model/job.js';
import { escapeWorkflowCommands, formatCount, toSingleLine } from '../util/text.js';

export interface Progress {
  onProgress(event: ProgressEvent): void;
  /** Clears the progress line. Call it before anything else is printed. */
  done(): void;
}

const MAX_EVENT_LINE_COUNT = 8;
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_INTERVAL_MS = 100;
/** The interval between lines of counts in a log. It grows with the elapsed time, up to the maximum. */
const MIN_LOG_INTERVAL_MS = 5000;
const MAX_LOG_INTERVAL_MS = 60_000;

/** Displays progress as one redrawn line on a terminal, and as plain lines elsewhere. */
export function createProgress(stream: NodeJS.WritableStream & { isTTY?: boolean; columns?: number }): Progress {
  const isInteractive = stream.isTTY && process.env.TERM !== 'dumb' && !process.env.CI;
  const redraw = isInteractive ? createLogUpdate(stream, { showCursor: true }) : undefined;
  const startTime = Date.now();
  const state = { planned: 0, finished: 0, withFindings: 0, latest: '' };
  const targets = new Set<string>();
  let loggedCount = 0;
  let nextLogTick = 1;
  let tickCount = 0;
  let eventCount = 0;
  let isDone = false;

  const formatCounts = (): string =>
    `${state.finished}/${state.planned} scenarios${state.withFindings > 0 ? `, ${state.withFindings} with findings` : ''}`;
  const writeLine = (text: string): void => void stream.write(`${escapeWorkflowCommands(toSingleLine(text))}\n`);
  const renderTick = (): void => {
    const elapsed = Date.now() - startTime;
    const seconds = `${Math.floor(elapsed / 1000)} s`;
    if (redraw) {
      const frame = FRAMES[Math.floor(elapsed / FRAME_INTERVAL_MS) % FRAMES.length];
      const parts = [state.planned > 0 && formatCounts(), seconds, state.latest].filter(Boolean);
      redraw(escapeWorkflowCommands(toSingleLine(`${frame} ${parts.join(' · ')}`, (stream.columns || 80) - 2)));
    } else if (++tickCount >= nextLogTick && state.finished > loggedCount) {
      nextLogTick = tickCount + Math.min(tickCount, MAX_LOG_INTERVAL_MS / MIN_LOG_INTERVAL_MS);
      loggedCount = state.finished;
      writeLine(`${formatCounts()} after ${seconds}`);
    }
  };
  const timer = setInterval(renderTick, isInteractive ? FRAME_INTERVAL_MS : MIN_LOG_INTERVAL_MS).unref();

  return {
    onProgress(event) {
      if (isDone) return;
      if (event.type === 'finished') {
        state.finished++;
        if (event.checks.some(isFailureOrWarning)) state.withFindings++;
        state.latest = `${event.key.target} ${event.key.revision} ${event.key.scenario}`;
        return;
      }
      if (event.type === 'planned') {
        const noun = targets.has(event.target) ? 'more scenario' : 'scenario';
        targets.add(event.target);
        state.planned += event.scenarios;
        state.latest = `${event.target}: ${formatCount(event.scenarios, noun)} planned`;
      } else state.latest = event.message;
      // With many targets, the periodic counts replace the lines for single events.
      if (!isInteractive && targets.size <= 1 && eventCount++ < MAX_EVENT_LINE_COUNT) writeLine(state.latest);
    },
    done() {
      if (isDone) return;
      isDone = true;
      clearInterval(timer);
      redraw?.clear();
      if (!isInteractive && state.latest) stream.write('\n');
    },
  };
}
