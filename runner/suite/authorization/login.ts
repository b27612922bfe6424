import type { RunContext } from '../../engine/run-context.js';
import { startProcessGroup } from '../../io/process-group.js';
import { ProcessLog } from '../../io/process-log.js';
import { createAgent } from '../../mcp/agent.js';
import type { Endpoint } from '../../mcp/http-client.js';
import { type HttpResponse, sendHttpRequest } from '../../mcp/http-response.js';
import { runWithTimeout } from '../../mcp/timeout.js';
import { DiagnosedError } from '../../model/errors.js';
import type { AuthorizationJob } from '../../model/oauth.js';
import { quoteShellArguments } from '../../util/shell.js';

const MAX_REDIRECT_COUNT = 20;

export function getCallbackUrl({ callbackPort }: AuthorizationJob): string {
  return `http://127.0.0.1:${callbackPort}/callback`;
}

/** Sends a GET to `url`, and returns the status and headers of the response. */
export async function fetchHeaders(
  url: URL,
  headers: Record<string, string>,
  { ca }: AuthorizationJob,
  { settings, signal }: RunContext,
): Promise<Pick<HttpResponse, 'status' | 'headers'>> {
  const endpoint: Endpoint = { url, host: url.host, headers, agent: createAgent(url, url.hostname, ca) };
  return runWithTimeout(settings.timeout, endpoint, signal, (http) =>
    sendHttpRequest(http, { method: 'GET', headers: { Accept: 'text/html, */*' } }),
  ).finally(() => endpoint.agent.destroy());
}

/** Acts as a browser for a server that approves without a form. It contacts only the issuer and the callback. */
async function followRedirects(authorizationUrl: URL, job: AuthorizationJob, context: RunContext): Promise<void> {
  const cookiesByName = new Map<string, string>();
  let url = authorizationUrl;
  let outcome = `made more than ${MAX_REDIRECT_COUNT} redirects`;
  for (let redirectCount = 0; redirectCount <= MAX_REDIRECT_COUNT; redirectCount++) {
    if (url.origin + url.pathname === getCallbackUrl(job)) return void (await fetchHeaders(url, {}, job, context));
    if (url.origin !== new URL(job.url).origin) {
      outcome = `leads to another origin, ${url.origin}`;
      break;
    }
    const cookieHeader = cookiesByName.size > 0 ? { Cookie: [...cookiesByName.values()].join('; ') } : undefined;
    const { status, headers } = await fetchHeaders(url, { ...cookieHeader }, job, context);
    for (const [cookie = ''] of (headers['set-cookie'] ?? []).map((line) => line.split(';'))) {
      cookiesByName.set(cookie.split('=')[0] as string, cookie);
    }
    if (!headers.location || !URL.canParse(headers.location, url)) {
      outcome = `ended with HTTP ${status} at ${url.pathname}`;
      break;
    }
    url = new URL(headers.location, url);
  }
  throw new DiagnosedError({
    message: `The authorization request ${outcome}; expected a redirect to ${getCallbackUrl(job)}.`,
    fix: `Check that --client-id has that redirect URI. If a user has to log in, pass --login-command, such as "open" or a browser script.`,
  });
}

/** Visits `authorizationUrl`. It may resolve before the callback has arrived, as `open` returns at once. */
export async function logIn(authorizationUrl: URL, job: AuthorizationJob, context: RunContext): Promise<void> {
  if (!job.loginCommand) return followRedirects(authorizationUrl, job, context);
  const command = `${job.loginCommand} ${quoteShellArguments([authorizationUrl.href])}`;
  const group = startProcessGroup(command, { env: { [job.clientSecretEnv]: undefined } });
  context.signal.addEventListener('abort', () => void group.stop(), { once: true });
  const log = new ProcessLog(context.secrets);
  log.follow(group.stdout, group.stderr);
  const exitDescription = await group.ended;
  if (group.child.exitCode === 0) return;
  throw new DiagnosedError({ message: `--login-command ${exitDescription}.`, log: log.getTail() });
}
