import type { DiscoverySummary, Executor } from '../../../runner/engine/deployment.js';
import type { HandshakeOutcome } from '../../../runner/engine/replica.js';
import type { RunContext, RunEvent } from '../../../runner/engine/run-context.js';
import type { Exchange } from '../../../runner/model/check.js';
import type { ServerJob } from '../../../runner/model/job.js';
import type { IssuerSettings } from '../../../runner/model/oauth.js';
import type { Secret } from '../../../runner/model/secrets.js';
import type { HandshakeSettings } from './handshakes.js';

/** What the host calls in the runner container. Secrets travel only here, so the engine stores and shows none. */
export interface RunnerFunctions extends Pick<Executor, 'runScenarios' | 'reviewChecks'> {
  /** Whether the port accepts a connection within `timeoutMs`. */
  accepts(host: string, port: number, timeoutMs: number): Promise<boolean>;
  startIssuer(settings: IssuerSettings): Promise<void>;
  issueToken(job: ServerJob): Promise<string>;
  /** Creates the executor that the functions below use, and discovers its server. */
  discoverTarget(job: ServerJob, secrets: Secret[]): Promise<DiscoverySummary>;
  /** The path, Host and headers with which discovery reached the server. */
  getAddress(): Promise<{ path: string; host: string; headers: Record<string, string> }>;
  /** Opens each revision's long-lived stream on the copy of the server at `host`, and returns those requests. */
  openStreams(host: string, timeoutMs: number): Promise<Exchange[]>;
  getHandshakeSettings(): Promise<HandshakeSettings>;
  /** This needs no executor, so it also works in a sidecar. */
  sendHandshake(settings: HandshakeSettings, host: string): Promise<HandshakeOutcome>;
  waitForHandshake(host: string, timeoutMs: number): Promise<void>;
  startPartialRequest(host: string): Promise<void>;
  finishPartialRequest(host: string): Promise<HandshakeOutcome>;
  abort(): Promise<void>;
  closeExecutor(): Promise<void>;
}

/** What the runner container calls on the host. It waits for the response of `recoverServer` only. */
export interface HostFunctions extends Required<Pick<RunContext, 'recoverServer'>> {
  emit(event: RunEvent): void;
  addSecret(value: string): void;
}
