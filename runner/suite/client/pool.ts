import type { Suite } from '../suite.js';
import { MockProcess, SuiteProcessError } from './mock-server.js';
import { type ClientContext, type ClientResult, runClientScenario } from './run-scenario.js';
import type { ClientScenario } from './schedule.js';

/** The suite processes of one client: one for each revision if the suite allows it, running only while it is needed. */
export class MockPool {
  readonly #suite: Suite;
  readonly #context: ClientContext;
  readonly #batches = new Map<string, { pendingScenarios: Set<string>; process?: Promise<MockProcess> }>();

  constructor(suite: Suite, keys: ClientScenario[], context: ClientContext) {
    this.#suite = suite;
    this.#context = context;
    for (const { revision, scenario } of suite.acceptsScenarioList ? keys : []) {
      const batch = this.#batches.get(revision) ?? { pendingScenarios: new Set() };
      this.#batches.set(revision, batch);
      batch.pendingScenarios.add(scenario);
    }
  }

  /** Runs a scenario in its revision's process. If it has run before or that process exits, it gets its own process. */
  async runScenario(key: ClientScenario): Promise<ClientResult> {
    const batch = this.#batches.get(key.revision);
    if (batch?.pendingScenarios.has(key.scenario)) {
      batch.process ??= this.#startProcess(key, [...batch.pendingScenarios]);
      const sharedProcess = await batch.process;
      try {
        return await runClientScenario(key, sharedProcess, this.#context);
      } catch (error) {
        // A client can crash one mock server, and with it the process that serves the others.
        if (!(error instanceof SuiteProcessError)) throw error;
      } finally {
        batch.pendingScenarios.delete(key.scenario);
        if (batch.pendingScenarios.size === 0) await sharedProcess.dispose();
      }
    }
    const ownProcess = await this.#startProcess(key, [key.scenario]);
    return runClientScenario(key, ownProcess, this.#context).finally(() => ownProcess.dispose());
  }

  async dispose(): Promise<void> {
    await Promise.allSettled([...this.#batches.values()].map(async (batch) => (await batch.process)?.dispose()));
  }

  #startProcess({ revision }: ClientScenario, scenarios: string[]): Promise<MockProcess> {
    return MockProcess.start(this.#suite, revision, scenarios, this.#context.secrets, this.#context.signal);
  }
}
