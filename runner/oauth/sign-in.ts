import {
  Client,
  type FetchLike,
  StreamableHTTPClientTransport,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/client';
import { isStateless, type Revision } from '../model/revision.js';
import { TESTBED_VERSION } from '../model/versions.js';
import { AuthorizationCodeProvider } from './authorization-code-provider.js';
import { CLIENT_NAME } from './memory-provider.js';

/** The first flow, and one step-up for a scope that only a 403 names. */
const MAX_FLOW_COUNT = 2;

/** Connects the SDK's client to `serverUrl`, signs in whenever the server demands it, and lists the tools. */
export async function signInAndListTools(serverUrl: URL, revision: Revision, fetch: FetchLike): Promise<void> {
  const logger = { warn: () => {} };
  const authProvider = new AuthorizationCodeProvider(logger);
  const negotiation = isStateless(revision)
    ? { versionNegotiation: { mode: { pin: revision } } }
    : { supportedProtocolVersions: SUPPORTED_PROTOCOL_VERSIONS.filter((version) => version <= revision) };
  for (let flowCount = 0; ; flowCount++) {
    const client = new Client({ name: CLIENT_NAME, version: TESTBED_VERSION }, { logger, ...negotiation });
    const transport = new StreamableHTTPClientTransport(serverUrl, { authProvider, fetch });
    try {
      await client.connect(transport);
      // `listTools` would read every page.
      if (client.getServerCapabilities()?.tools) await client.request({ method: 'tools/list' });
      return;
    } catch (error) {
      if (!authProvider.isAuthorizationPending) throw error;
      if (flowCount === MAX_FLOW_COUNT) throw new Error(`The server rejected the tokens of ${flowCount} sign-ins.`);
      await transport.finishAuth(await authProvider.followAuthorizationUrl(fetch));
    } finally {
      await transport.terminateSession().catch(() => {});
      await client.close();
    }
  }
}
