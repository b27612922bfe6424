import type { Readable, Writable } from 'node:stream';
import type { Check, ScenarioKey } from './check.js';
import type { ClientProfile } from './client-profiles.js';
import type { ClientCredentials, IssuerSettings } from './oauth.js';
import type { Revision } from './revision.js';
import type { Timeouts } from './timeouts.js';

export interface Selection {
  /** Empty: every revision that the target supports. */
  revisions: Revision[];
  only: string[];
  skip: string[];
  /** `index` counts from 1. */
  shard?: { index: number; count: number };
}

/** What every job of a run shares. */
export interface RunSettings extends Selection {
  suiteVersion: string;
  /** The directory of an installed release of the suite, to use instead of the pinned one. */
  suitePath?: string;
  /** Seconds that a target may take to become ready, and to respond to one request. */
  timeout: number;
  /** How many clients, or suite processes, may be busy at once. */
  concurrency: number;
  /** Seconds for which `probe/streaming` keeps a stream quiet. */
  idle: number;
  /** The clients whose restrictions gate. */
  clientProfiles?: ClientProfile[];
  timeouts: Timeouts;
}

export interface ConnectionOptions {
  /** Added to every request. Each value is a secret. */
  headers: Record<string, string>;
  publicHost?: string;
  /** The endpoint's URL as clients use it in production. When it is set, `publicHost` is its host and port. */
  publicUrl?: string;
  allowedOrigins: string[];
  /** PEM text of certificate authorities to trust. */
  ca?: string;
}

export interface AccessPolicy {
  requireFixtures: boolean;
  allowTools: string[];
  allowResources: string[];
  allowPrompts: string[];
  /** The arguments for allowed tools and prompts, by name. */
  toolArguments: Record<string, Record<string, unknown>>;
  promptArguments: Record<string, Record<string, string>>;
}

export interface HttpServer {
  url: string;
  /**
   * The `host[:port]` names that the user configured. `probe/host` requires the server to accept each. If the
   * URL's host is not among them, it is a generated name, and a loopback Host is tried first.
   */
  names: string[];
}

/** A running stdio server. */
export interface StdioProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Settles when it has ended, with a description such as "exited with code 1". */
  ended: Promise<string>;
  /** Ends it and all that it started. */
  stop(): Promise<void>;
}

export interface StdioServer {
  launch(): Promise<StdioProcess>;
}

export interface ProxyLane {
  url: string;
  /** `nginx`, `caddy`, `traefik`, or a gateway's image. */
  kind: string;
  /** How many copies of the server stand behind it. */
  replicas: number;
  /** The direct endpoint of each replica. */
  replicaUrls?: string[];
  /** An idle timeout under 60 s in the proxy's configuration, which `quiet-stream` must outlast. */
  idleTimeoutSeconds?: number;
  /** PEM text of the authority behind the proxy's certificate. */
  ca?: string;
}

/** The server side of one target. With an HTTP server it is plain data, which a runner container can be given. */
export interface ServerJob {
  target: string;
  server: HttpServer | StdioServer;
  proxy?: ProxyLane;
  issuer?: IssuerSettings;
  clientCredentials?: ClientCredentials;
  connection: ConnectionOptions;
  access: AccessPolicy;
  settings: RunSettings;
  /** Whether discovery has to return the catalogue, for `contract/same-catalogue`. */
  hasContracts?: boolean;
}

export type ProgressEvent =
  | { type: 'planned'; target: string; scenarios: number }
  | { type: 'finished'; key: ScenarioKey; checks: Check[] }
  | { type: 'status'; message: string };
