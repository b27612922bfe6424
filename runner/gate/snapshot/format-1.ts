/** The probe checks of release 0.1.0, the only release that wrote format 1. */
const IDS_BY_PROBE = {
  auth: `bad-signature expired-token made-up-token metadata metadata-pointer metadata-resource no-token
    no-token-in-session public-urls unsigned-token valid-token wrong-audience wrong-issuer`,
  capabilities: `completion-complete logging-set-level prompts-get prompts-list resources-list resources-subscribe
    resources-templates-list resources-unsubscribe subscriptions-listen tasks-cancel tasks-list tools-list tools-not-empty`,
  catalogue: 'pagination-ends schemas-compile schemas-portable unique-names',
  cors: 'allows-delete allows-headers allows-origin exposes-session preflight',
  host: 'allowlist beyond-loopback lookalike-host own-names',
  origin: `allowed-origin foreign-origin-delete foreign-origin-get foreign-origin-post foreign-origin-session
    lookalike-origin null-origin refusal-status`,
  redirects: 'forwarded-scheme keeps-host keeps-method keeps-scheme',
  replicas: 'any-replica-answers burst-answered cursor-travels request-state-travels sessions-survive',
  revisions: 'covered handshake listing negotiation spoken version-header',
  shutdown: 'exits-on-stop-signal',
  stdio: 'clean-stdout exits-on-eof',
  streaming: 'events-arrive events-arrive-gzip quiet-stream stream-opens stream-opens-gzip',
};

export const FORMAT_1_CHECK_NAMES: string[] = Object.entries(IDS_BY_PROBE).flatMap(([probe, ids]) =>
  ids.split(/\s+/).map((id) => `probe/${probe}:${id}`),
);

/** The suite versions that release 0.1.0 bundled. Format 1 does not record which one ran. */
export const FORMAT_1_SUITE_VERSIONS: string[] = ['0.2.0-alpha.12', '0.1.16'];
