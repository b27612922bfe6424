import type { LogSet } from '../io/log-set.js';
import type { Endpoint } from '../mcp/http-client.js';
import type { Json } from '../mcp/json-rpc.js';
import type { Check, Finding, ScenarioKey, Side } from '../model/check.js';
import type { ErrorDetails } from '../model/errors.js';
import type { RunSettings } from '../model/job.js';
import type { Revision } from '../model/revision.js';
import type { TargetInfo } from '../model/run-result.js';
import type { ServerContainer } from './replica.js';
import type { RunContext } from './run-context.js';

/** What is known about a target before it is started. It is enough to list and select its scenarios. */
export interface TargetConfig {
  name: string;
  side: Side;
  /** What reports show as tested. */
  source: string;
  hasProxy: boolean;
  isContainer: boolean;
  /** An OAuth authorization server, which has the side `server` and only the scenarios meant for it. */
  isAuthorizationServer?: true;
  /** Paths of contract files. */
  contracts: string[];
  /** Targets with the same key run one after another, for example because they listen on the same port. */
  exclusiveKey?: string;
  /** The logs of a deployment that outlives the run. */
  logs?: LogSet;
  /** This target's own values of run settings. */
  overrides?: Partial<Pick<RunSettings, 'revisions' | 'timeout'>>;
  /** Throws if the target cannot be started as configured. It is called only on selected targets. */
  validate?(): void;
  /** Set with --compare-to. Returns the released catalogue, or undefined for a target that has no release yet. */
  loadRelease?(context: RunContext): Promise<Partial<TargetInfo> | undefined>;
  /** Starts the target. If it throws, it leaves nothing running. */
  deploy(context: DeployContext): Promise<Deployment>;
  /** Removes what its deployment has left for other targets to reuse. It is called after all targets have ended. */
  releaseSharedResources?(): Promise<void>;
}

export interface DeployContext extends Pick<RunContext, 'settings' | 'secrets' | 'signal' | 'emit'> {
  logs: LogSet;
}

/** A started target. Disposing it stops everything that it started. It runs no check. */
export interface Deployment extends AsyncDisposable {
  /** Fields of the report's target that are known only after the start, such as the image digest. */
  info?: Partial<TargetInfo>;
  versions?: Record<string, string>;
  createExecutor(context: RunContext): Executor;
  /** Settles when one of its processes or containers exits. `signal` ends the watch. */
  waitForExit?(signal: AbortSignal): Promise<ErrorDetails>;
  /** Replaces the server's process or container. `waitForExit` then watches the new one. Returns false if it declines. */
  restartServer?(): Promise<boolean>;
  container?: ServerContainer;
}

/** The part of discovery that planning and reporting need, as plain data. */
export interface DiscoverySummary {
  /** The selected revisions that the target supports, oldest first. */
  revisions: Revision[];
  info?: Partial<TargetInfo>;
  /** Failures that no selection can exclude. */
  failures?: { key: ScenarioKey; finding: Finding }[];
  /** The listings at the newest revision, or why they could not be read. Only a target with contracts has them. */
  catalogue?: { tools: Json[]; prompts: Json[] } | { error: string };
}

/** Runs one target's `network` scenarios: in this process, or in a runner container on the target's network. */
export interface Executor extends AsyncDisposable {
  /** Waits until the target is ready, and finds what it supports. It is called first. */
  discoverTarget(): Promise<DiscoverySummary>;
  runScenarios(plan: ScenarioKey[]): Promise<void>;
  /** Returns `checks` in order, with each proxy-lane failure assigned to a layer, and emits the coverage notes. */
  reviewChecks(checks: Check[]): Promise<Check[]>;
  /** The direct lane as this process reaches it, for `host` scenarios. */
  getHostEndpoint?(): Promise<Endpoint>;
}
