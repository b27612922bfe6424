import type { Check } from '../model/check.js';
import type { Sdk } from '../model/sdk-deviations.js';

const SDK_NAMES: Record<Sdk, string> = {
  'typescript-1': 'TypeScript SDK 1',
  'typescript-2': 'TypeScript SDK 2',
  python: 'Python SDK',
  go: 'Go SDK',
  ruby: 'Ruby SDK',
};

const LOG_TO_STDERR = 'replace console.log with console.error.';

/** The setting that corrects a fault in each SDK, for the checks whose `scenario:id` matches the pattern. */
const SDK_FIXES: [checks: RegExp, fixes: Partial<Record<Sdk, string>>][] = [
  [
    /^(probe\/origin:(foreign|null|lookalike)-origin|probe\/host:|dns-rebinding-protection:)/,
    {
      'typescript-1':
        'give the transport enableDnsRebindingProtection: true, allowedHosts and allowedOrigins. createMcpExpressApp() validates only Host.',
      'typescript-2':
        'pass allowedHosts and allowedOrigins to createMcpExpressApp(), or use the hostHeaderValidation() and originValidation() middleware.',
      python: 'pass transport_security=TransportSecuritySettings(allowed_hosts=[...], allowed_origins=[...]).',
    },
  ],
  [
    /^probe\/sessions:(terminated|unknown-id)$/,
    {
      'typescript-1':
        'remove the transport from your session map in onsessionclosed, and respond with 404 in your own handler when the map lacks the id.',
    },
  ],
  [
    /^probe\/http:get-stream$/,
    { 'typescript-1': 'route GET to transport.handleRequest() or, without sessions, add a GET route that sends 405.' },
  ],
  [
    /^probe\/json-rpc:parse-error$/,
    { 'typescript-1': 'let transport.handleRequest() read the body, or pass on the status of the body parser error.' },
  ],
  [
    /^probe\/stdio:clean-stdout$/,
    {
      'typescript-1': LOG_TO_STDERR,
      'typescript-2': LOG_TO_STDERR,
      python: 'use the logging module, or print(..., file=sys.stderr).',
    },
  ],
  [
    /^probe\/calls:list-changed$/,
    {
      'typescript-1': 'call sendToolListChanged(), sendPromptListChanged() or sendResourceListChanged().',
      'typescript-2': 'on HTTP, call a method of handler.notify, such as toolsChanged().',
    },
  ],
  [/^probe\/traffic:log-level$/, { 'typescript-2': 'call ctx.mcpReq.log() instead of sendLoggingMessage().' }],
  [
    /^probe\/traffic:client-capabilities$/,
    {
      'typescript-1': 'read server.getClientCapabilities() first.',
      python: 'call ctx.session.check_client_capability() first.',
    },
  ],
];

/** Appends the setting of the server's SDK to the fix of each of its failures, if both are known. */
export function addSdkFixes(checks: Check[], sdk: Sdk | undefined): Check[] {
  if (!sdk) return checks;
  return checks.map((check) => {
    if (!check.fix || check.layer !== 'server') return check;
    const fix = SDK_FIXES.find(([pattern]) => pattern.test(`${check.scenario}:${check.id}`))?.[1][sdk];
    return fix ? { ...check, fix: `${check.fix} The server appears to use the ${SDK_NAMES[sdk]}: ${fix}` } : check;
  });
}
