import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { raceSignal } from 'race-signal';
import type { RunContext } from '../../engine/run-context.js';
import { isListening } from '../../io/port.js';
import { startProcessGroup } from '../../io/process-group.js';
import { ProcessLog } from '../../io/process-log.js';
import { createTempDirectory } from '../../io/temp-directory.js';
import { findForwardProxy } from '../../mcp/agent.js';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { isWebUrl } from '../../mcp/resource-metadata.js';
import { DiagnosedError } from '../../model/errors.js';
import type { AuthorizationJob } from '../../model/oauth.js';
import { truncateAtWord } from '../../model/truncate.js';
import { getDistPath } from '../../util/paths.js';
import { getLoopbackNoProxyEnv } from '../../util/proxy-env.js';
import { combineSignals } from '../../util/signals.js';
import type { RawCheck } from '../results.js';
import type { Suite } from '../suite.js';
import { logIn } from './login.js';

export const METADATA_SCENARIO = 'authorization-server-metadata-endpoint';
export const GRANT_SCENARIO = 'authorization-code-grant';

async function readResults(directory: string): Promise<Map<string, RawCheck[]>> {
  const results = new Map<string, RawCheck[]>();
  for (const name of await readdir(directory).catch(() => [])) {
    const scenario = name.replace(/^authorization-server-|-\d{4}-\d\d-\d\dT[\d-]+Z$/g, '');
    const text = await readFile(join(directory, name, 'checks.json'), 'utf8').catch(() => undefined);
    if (text) results.set(scenario, JSON.parse(text));
  }
  return results;
}

/** After the callback, the suite sends the client's credentials to whichever token endpoint `metadata` names. */
function verifyTokenEndpoint(metadata: Json, { url, tokenUrl, clientSecret }: AuthorizationJob): void {
  const advertised = new URL(isWebUrl(metadata.token_endpoint) ? metadata.token_endpoint : 'about:blank');
  if (tokenUrl ? advertised.href !== new URL(tokenUrl).href : advertised.origin !== new URL(url).origin) {
    throw new DiagnosedError({
      message: `No credentials were sent, because the advertised token endpoint is not ${tokenUrl ? '--token-url' : 'on the origin of --url'}: ${truncateAtWord(String(metadata.token_endpoint), 300)}`,
      fix: 'If that endpoint is correct, pass it as --token-url.',
    });
  }
  if (clientSecret && [metadata.token_endpoint_auth_methods_supported].flat().includes('none')) {
    throw new DiagnosedError({
      message: 'The server supports the authentication method "none", so the suite would not send the client secret.',
      fix: 'Pass the --client-id of a public client, and unset the secret.',
    });
  }
}

/** The suite prints the authorization URL on a line of its own, after a line that asks the user to open it. */
function waitForAuthorizationUrl(stdout: NodeJS.ReadableStream): Promise<string> {
  return new Promise((resolve) => {
    let previousLine = '';
    createInterface(stdout).on('line', (line) => {
      if (previousLine.startsWith('Access the following URL')) resolve(line);
      previousLine = line;
    });
  });
}

/** Runs the suite's `authorization` command once, and returns the checks of each scenario. */
export async function runAuthorizationSuite(
  suite: Suite,
  job: AuthorizationJob,
  context: RunContext,
): Promise<Map<string, RawCheck[]>> {
  const { url, clientId, clientSecret, resource, callbackPort, scopes, ca } = job;
  if (clientId && (await isListening('127.0.0.1', callbackPort))) {
    throw new DiagnosedError({ message: `Port ${callbackPort} is in use.`, fix: 'Pass another --callback-port.' });
  }
  const directory = createTempDirectory();
  const [settingsFile = '', caFile = '', resultsDirectory = ''] = ['settings.json', 'ca.pem', 'results'].map((name) =>
    join(directory.path, name),
  );
  // Other users could read a secret in the arguments.
  await writeFile(settingsFile, JSON.stringify({ url, clientId, clientSecret, resource }), { mode: 0o600 });
  if (ca) await writeFile(caFile, ca);
  const args = ['authorization', '--file', settingsFile, '--port', String(callbackPort), '-o', resultsDirectory];
  const proxyUrl = findForwardProxy(new URL(url)) ?? findForwardProxy(new URL(job.tokenUrl ?? url));
  const preloadArgs = proxyUrl ? ['--require', getDistPath('proxy-preload.cjs')] : [];
  const group = startProcessGroup([process.execPath, ...preloadArgs, suite.entry, ...args], {
    env: {
      ...(proxyUrl && { http_proxy: proxyUrl, https_proxy: proxyUrl, ...getLoopbackNoProxyEnv() }),
      ...(ca && { NODE_EXTRA_CA_CERTS: caFile }),
    },
  });
  const log = new ProcessLog(context.secrets);
  log.follow(group.stderr);
  const controller = new AbortController();
  const signal = combineSignals(context.signal, controller.signal);

  const waitForStep = async <Value>(step: Promise<Value>, name: string, seconds: number): Promise<Value> => {
    const timeout = new DiagnosedError({
      message: `${name} did not end within ${seconds} s.`,
      fix: 'Increase --timeout.',
    });
    const timer = setTimeout(() => controller.abort(timeout), seconds * 1000);
    return raceSignal(step, signal)
      .catch((error) => Promise.reject(signal.aborted ? signal.reason : error))
      .finally(() => clearTimeout(timer));
  };
  try {
    const { timeout } = context.settings;
    const ended = group.ended.then(() => undefined);
    const firstStep = Promise.race([waitForAuthorizationUrl(group.stdout), ended]);
    const authorizationUrl = await waitForStep(firstStep, 'The metadata scenario', timeout);
    if (authorizationUrl !== undefined) {
      const metadata = (await readResults(resultsDirectory)).get(METADATA_SCENARIO)?.[0]?.details?.body;
      verifyTokenEndpoint(isJson(metadata) ? metadata : {}, job);
      if (!isWebUrl(authorizationUrl)) {
        throw new DiagnosedError({ message: 'The advertised authorization endpoint is not an HTTP URL.' });
      }
      const loginUrl = new URL(authorizationUrl);
      if (scopes.length > 0) loginUrl.searchParams.set('scope', scopes.join(' '));
      const login = logIn(loginUrl, job, { ...context, signal }).then(() => ended);
      await waitForStep(Promise.race([login, ended]), 'The authorization code flow', timeout);
    }
    const results = await readResults(resultsDirectory);
    if (results.size > 0) return results;
    throw new DiagnosedError({ message: `The suite ${await group.ended} without a result.`, log: log.getTail() });
  } finally {
    controller.abort();
    await group.stop();
    await directory.remove();
  }
}
