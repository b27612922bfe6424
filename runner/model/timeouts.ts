/**
 * Every deadline that is not a user setting, in milliseconds. Code that tests a server reads `RunSettings.timeouts`,
 * so that a test can inject shorter values.
 */
export const TIMEOUTS = {
  /** For the response headers of a long-lived stream, which some servers and proxies send with the first event. */
  streamHeadersMs: 5000,
  /** Between the control requests that detect a buffered stream. */
  controlRequestIntervalMs: 300,
  /** By which other scenarios' notifications may delay the idle period of `quiet-stream`. */
  idleExtensionMs: 5000,
  /** For a stdio server to exit after stdin closes. The SDK clients send a signal sooner. */
  stdioExitMs: 5000,
  /** For a stdio server to answer one era's handshake after it has answered the other's. */
  stdioHandshakeMs: 3000,
  /** For which a rejected handshake must persist: routes and allowlists may load just after the port opens. */
  readinessSettleMs: 1500,
  /** After which the wait for a server is reported as progress. */
  slowStartMs: 2000,
  /** For one request that searches for the endpoint at another path. */
  pathSearchMs: 2000,
  /** For the DELETE that ends a session. */
  sessionDeleteMs: 2000,
  /** Between the chunks of a raw request. */
  chunkIntervalMs: 20,
  /** For which `probe/minimal-client` listens for messages that it did not request. */
  unsolicitedMessageMs: 100,
  /** For a TCP connection. */
  connectMs: 2000,
  /** For the requests that compare the direct and proxy lanes. */
  attributionMs: 15_000,

  /** Time in the server's queue that is acceptable. Beyond it, fewer scenarios run at once. */
  queueDelayMs: 1000,
  /** Before repeating a request that got HTTP 429 without `Retry-After`. */
  rateLimitRetryMs: 1000,
  /** The longest `Retry-After` that a run waits for. */
  maxRetryAfterMs: 120_000,
  /** For one of the run's sessions to end, when the server has rejected a new one. */
  sessionReleaseMs: 2000,
  /** Without traffic, after which a single-instance stdio server's process may be replaced by another. */
  stdioIdleMs: 200,
  /** For a list change notification, after the response to the tool call that causes it. */
  listChangeMs: 2000,

  /** The shortest timeout that the suite sets on a request. A scenario that took less time did not reach it. */
  suiteRequestMs: 5000,
  /** Minimum for the suite to load, whatever `--timeout` is. */
  suiteStartMs: 60_000,
  /** Beyond a scenario's usual duration, after which the rest of its batch moves to other processes. */
  suiteStallMs: 6000,
  /** For which a short batch of scenarios waits for the suite process of the previous one. */
  suiteReuseMs: 1000,
  /** For a suite process to end the timers and connections of a batch. Otherwise it is not reused. */
  suiteIdleMs: 100,
  /** For the suite to start a mock server or write a result. */
  suiteMockMs: 120_000,

  /** Between SIGTERM and SIGKILL. */
  processStopMs: 1000,
  /** For the last output, when a process outside the group holds the pipes. */
  processDrainMs: 200,

  /** For an aborted runner container to return its results. */
  runnerAbortMs: 10_000,
  /** For the engine to report the exit of a container that the runner has already found unreachable. */
  containerExitMs: 1000,
  /** Between inspections of the listening sockets of a container whose port is closed. */
  socketInspectionMs: 2000,
  /** For a Docker engine to answer its first request. */
  engineConnectMs: 20_000,
  /** For the depends_on conditions of a Compose project, in addition to `--timeout`. */
  composeStartMs: 300_000,
  /** Between runs of a failing healthcheck. */
  healthcheckIntervalMs: 1000,
  /** Between the stop signal and the end of the body of a request in flight. */
  drainDelayMs: 1000,
  /** For a proxy to load its configuration. */
  proxyLoadMs: 30_000,
  /** For the reaper to remove a run's containers and networks. */
  reaperMs: 30_000,
};

export type Timeouts = typeof TIMEOUTS;
