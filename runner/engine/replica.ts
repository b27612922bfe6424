import type { Exchange } from '../model/check.js';
import type { ErrorDetails } from '../model/errors.js';

export const RESTRICTIONS = ['read-only', 'non-root', 'no-capabilities'] as const;
export type Restriction = (typeof RESTRICTIONS)[number];

/** The container of a deployment, as `probe/shutdown` and `probe/container` use it. */
export interface ServerContainer {
  transport: 'http' | 'stdio';
  hasHealthcheck: boolean;
  /** The Host header that a sidecar would forward. Absent on stdio. */
  publicHost?: string;
  /** The restrictions that the user requires. */
  requiredRestrictions: Restriction[];
  /** Set if it did not start with `requiredRestrictions`, and runs without them. */
  restrictionError?: ErrorDetails;
  /** Starts a copy with `restrictions` added. It does not wait until the copy serves. */
  startReplica(restrictions?: Restriction[]): Promise<Replica>;
}

/** The result of one handshake. `status` is absent if no HTTP response arrived. */
export interface HandshakeOutcome {
  isServed: boolean;
  status?: number;
  exchanges: Exchange[];
}

/** A disposable copy of the server's container. */
export interface Replica extends AsyncDisposable {
  /** Resolves when it has exited, with a description such as "exited with code 0". */
  exited: Promise<string>;
  stopSignal: string;
  stopGraceSeconds: number;
  /** Waits until it answers an MCP request. Throws a `DiagnosedError` if it does not. */
  waitUntilReady(): Promise<void>;
  /** Whether PID 1 is a shell, which does not forward signals. */
  runsInShell: boolean;
  /** Repeats the healthcheck until it succeeds or its retries are exhausted, and returns the last result. */
  runHealthcheck(): Promise<{ exitCode?: number; output: string }>;
  sendStopSignal(): Promise<void>;
  readLog(): string;
  /** Absent on stdio. */
  http?: ReplicaHttpClient;
}

export interface ReplicaHttpClient {
  isListening(): Promise<boolean>;
  /** Opens the long-lived stream of each revision, and returns those requests. */
  openStreams(): Promise<Exchange[]>;
  /** Sends a handshake with the header `host`, from the container network or from the copy's own loopback interface. */
  sendHandshake(host: string, source: 'network' | 'loopback'): Promise<HandshakeOutcome>;
  /** Sends a handshake without the end of its body. The returned function sends the rest. */
  startPartialRequest(): Promise<() => Promise<HandshakeOutcome>>;
}
