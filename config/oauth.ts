import { parseScopes } from '../runner/mcp/bearer-challenge.js';
import { TestbedError } from '../runner/model/errors.js';
import type { AuthorizationJob, ClientCredentials } from '../runner/model/oauth.js';
import { getConnectionOptions } from './options.js';
import type { AuthorizationTarget, UrlTarget } from './targets.js';

const readClientSecret = ({ clientSecretEnv }: UrlTarget | AuthorizationTarget): string | undefined =>
  process.env[clientSecretEnv]?.trim() || undefined;

/** Returns the URL by which clients identify the server at `url`: its RFC 8707 resource and its tokens' audience. */
export function getResourceUrl(
  { publicUrl, publicHost }: { publicUrl?: string; publicHost?: string },
  url: string,
): string {
  const { origin, pathname } = new URL(publicUrl ?? url);
  return (publicHost && !publicUrl ? `https://${publicHost}` : origin) + pathname;
}

/** Returns the client that gets tokens for `target` from a real identity provider, if `tokenUrl` is set. */
export function getClientCredentials(target: UrlTarget): ClientCredentials | undefined {
  const { tokenUrl, clientId, scopes, resource = getResourceUrl(target, target.url) } = target;
  if (!tokenUrl || !clientId) return undefined;
  const clientSecret = readClientSecret(target);
  if (!clientSecret) {
    throw new TestbedError(
      `--token-url requires the client secret in ${target.clientSecretEnv}, which is empty or not set.`,
    );
  }
  return { tokenUrl, clientId, clientSecret, scopes: parseScopes(scopes), resource };
}

export function getAuthorizationJob(target: AuthorizationTarget): AuthorizationJob {
  const { url, tokenUrl, clientId, clientSecretEnv, resource, callbackPort, loginCommand } = target;
  return {
    ...{ url, tokenUrl, clientId, clientSecretEnv, resource, callbackPort, loginCommand },
    clientSecret: readClientSecret(target),
    scopes: parseScopes(target.scopes),
    ca: getConnectionOptions(target).ca,
  };
}
