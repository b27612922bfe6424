const MB = 1024 * 1024;

/** Bounds on what a target may send. Each is far above real use, and docs/reference.md lists them. */
export const LIMITS = {
  /** One response, streamed or not, or one line from a stdio server. */
  bodyBytes: 64 * MB,
  /** Events in one stream. */
  events: 100_000,
  /** Pages in one listing. */
  pages: 2_000,
  /** Tools, prompts or resources in one listing. */
  items: 200_000,
  /** Restarts of one server that checks have crashed. */
  restarts: 10,
  /** Levels in one JSON message. */
  nesting: 200,
  /** What is kept of one process's or container's output: its start and its end. */
  logBytes: 4 * MB,
  /** What a report shows of one body or message. */
  excerptBytes: 4096,
  /** A proxy's configuration file. */
  proxyConfigBytes: 1 * MB,
  /** testbed.yaml, or one baseline file. */
  configBytes: 8 * MB,
  /** A snapshot file. */
  snapshotBytes: 256 * MB,
} as const;
