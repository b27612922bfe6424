#!/usr/bin/env node
import { CommanderError } from 'commander';
import type { Invocation } from '../config/flags.js';
import { TestbedError } from '../runner/model/errors.js';
import { EXIT_CODES } from '../runner/model/run-result.js';
import { runProgram } from './program.js';
import { removeStaleReports } from './remove-stale-reports.js';

type RunCommand = (invocation: Invocation) => Promise<number>;

const COMMANDS: Record<string, (invocation: Invocation) => Promise<RunCommand>> = {
  init: async () => (await import('./commands/init.js')).executeInit,
  list: async () => (await import('./commands/list.js')).executeList,
  report: async () => (await import('./commands/report.js')).executeReport,
};

async function loadTestCommand(invocation: Invocation): Promise<RunCommand> {
  await (await import('./prestart-suite.js')).prestartSuite(invocation);
  return (await import('./commands/run.js')).executeRun;
}

/** Exits after the output has drained, so that an open socket cannot keep the process alive. */
async function exitProcess(code: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit(code);
}

async function handleError(error: unknown): Promise<never> {
  if (error instanceof CommanderError && error.exitCode === 0) return exitProcess(0);
  if (error instanceof TestbedError) {
    const { escapeWorkflowCommands, toPrintable } = await import('../runner/util/text.js');
    console.error(escapeWorkflowCommands(toPrintable(`error: ${error.message}`)));
  } else if (!(error instanceof CommanderError)) {
    console.error('Internal error in mcp-testbed:', error);
  }
  // `error` is the one to report, even if the removal fails.
  if (currentInvocation) await removeStaleReports(currentInvocation).catch(() => {});
  return exitProcess(EXIT_CODES.error);
}

let currentInvocation: Invocation | undefined;
// Node's exit codes for a crash or an unsettled await could be mistaken for a verdict.
process.exitCode = EXIT_CODES.error;
process.on('uncaughtException', (error) => {
  // During a run, a second listener aborts the run and keeps its partial results.
  if (process.listenerCount('uncaughtException') === 1) void handleError(error);
});
// A closed pipe, as with `head`, does not change the exit code.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

runProgram(process.argv.slice(2), {
  onCommand: (invocation) => (currentInvocation = invocation),
  invoke: async (invocation) =>
    exitProcess(await (await (COMMANDS[invocation.command] ?? loadTestCommand)(invocation))(invocation)),
  serveFixture: async (flags) => (await import('./commands/fixture.js')).serveFixture(flags),
}).catch(handleError);
