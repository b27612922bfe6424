import type { ScenarioKey, Side } from '../model/check.js';
import type { Deployment, DiscoverySummary, Executor, TargetConfig } from './deployment.js';
import type { RunContext } from './run-context.js';

/** A target's scenarios run phase by phase. `traffic` inspects the messages of `main`, and `after` may change the server. */
export const PHASES = ['main', 'traffic', 'after'] as const;
export type Phase = (typeof PHASES)[number];

export interface ScenarioDefinition {
  name: string;
  side: Side;
  revisions: ScenarioKey['revision'][];
  /** Those of `revisions` at which it gates by default. */
  scoredAt: ScenarioKey['revision'][];
  /** The ids of its checks, if they are declared. */
  checkIds?: string[];
  /** Default: `main`. */
  phase?: Phase;
}

export type TargetOutline = Pick<
  TargetConfig,
  'name' | 'side' | 'hasProxy' | 'isContainer' | 'isAuthorizationServer' | 'contracts' | 'loadRelease'
>;

/** A family of scenarios: one side of the official suite, the probes, the container checks or the contracts. */
export interface ScenarioSource<Context> {
  /** `network` scenarios run in the target's executor, on each lane. `host` scenarios run in this process, once. */
  location: 'host' | 'network';
  isForAuthorizationServer?: true;
  /** `targets` are all targets of the run. Definitions for the other side are ignored. */
  listScenarios(target: TargetOutline, targets: TargetOutline[]): ScenarioDefinition[];
  /** Emits a `result` for each scenario of `plan`. One without a result stays unfinished, which is a run error. */
  runScenarios(plan: ScenarioKey[], context: Context): Promise<void>;
}

/** What a `host` source is given. */
export interface HostContext extends RunContext {
  target: TargetConfig;
  targets: TargetConfig[];
  deployment: Deployment;
  executor: Executor;
  discovery: DiscoverySummary;
  /** Resolves to undefined if that target, which must precede this one in `targets`, could not be discovered. */
  waitForDiscovery(targetName: string): Promise<DiscoverySummary | undefined>;
}
