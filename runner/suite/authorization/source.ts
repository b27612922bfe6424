import { mapValues } from 'es-toolkit';
import type { RunContext } from '../../engine/run-context.js';
import type { ScenarioSource } from '../../engine/scenario-source.js';
import { redactQueryValues } from '../../mcp/exchange-recording.js';
import { isJson } from '../../mcp/json-rpc.js';
import type { Finding, ScenarioKey } from '../../model/check.js';
import type { AuthorizationJob } from '../../model/oauth.js';
import { REDACTED } from '../../model/secrets.js';
import { type RawCheck, saveRawResult, toFinding } from '../results.js';
import type { Suite } from '../suite.js';
import { GRANT_SCENARIO, METADATA_SCENARIO, runAuthorizationSuite } from './suite-process.js';

export interface AuthorizationContext extends RunContext {
  job: AuthorizationJob;
}

/** The suite marks a check that only later revisions have. */
type VersionedCheck = RawCheck & { source?: { introducedIn?: string } };

const FIXES: Record<string, string> = {
  'authorization-server-metadata':
    'Serve RFC 8414 or OpenID metadata as JSON. Its issuer must equal --url exactly, and it must list the response type "code" and the PKCE method "S256".',
  'authorization-server-metadata-cimd':
    'Accept URLs as client ids, and set client_id_metadata_document_supported to true in the metadata.',
  [GRANT_SCENARIO]:
    'Redirect with one code and the same state, and return the token as JSON with Cache-Control: no-store. If the server needs them, pass --scope and --resource.',
};

/** The suite's result has the authorization code, and the first and last characters of each token. */
function removeCredentials(raw: VersionedCheck): VersionedCheck {
  const { body, authorizationResponseUrl } = raw.details ?? {};
  if (!isJson(body) || typeof authorizationResponseUrl !== 'string') return raw;
  const details = {
    ...raw.details,
    authorizationResponseUrl: redactQueryValues(authorizationResponseUrl),
    body: mapValues(body, (value, name) => (/^(token_type|expires_in|scope)$/.test(String(name)) ? value : REDACTED)),
  };
  return { ...raw, details };
}

async function runScenarios(suite: Suite, plan: ScenarioKey[], context: AuthorizationContext): Promise<void> {
  const { job, emit } = context;
  const hasGrant = plan.some(({ scenario }) => scenario === GRANT_SCENARIO);
  // Without a client id, the suite skips the grant. One run serves every revision, so a user logs in once.
  const results = await runAuthorizationSuite(suite, hasGrant ? job : { ...job, clientId: undefined }, context);
  const isMetadataValid = results.get(METADATA_SCENARIO)?.[0]?.status === 'SUCCESS';
  const isMetadataPlanned = plan.some(({ scenario }) => scenario === METADATA_SCENARIO);
  if (hasGrant && !job.clientId) {
    emit({ type: 'note', text: 'The authorization code grant was not tested. It requires --client-id.' });
  }
  for (const key of plan) {
    const raws = (results.get(key.scenario) as VersionedCheck[] | undefined)
      ?.filter(({ source }) => (source?.introducedIn ?? '') <= key.revision)
      .map(removeCredentials);
    if (!raws) continue;
    saveRawResult(context, key, raws);
    const findings = raws.flatMap((raw): Finding[] => {
      if (key.scenario === GRANT_SCENARIO && !isMetadataValid && isMetadataPlanned) {
        const message = `This check depends on ${METADATA_SCENARIO}, which failed.`;
        return [
          { id: raw.id, status: 'skip', message, reason: { code: 'dependency-failed', subject: METADATA_SCENARIO } },
        ];
      }
      const finding = toFinding(raw);
      return finding ? [{ ...finding, fix: FIXES[raw.id] }] : [];
    });
    emit({ type: 'result', key, findings });
  }
}

/** The suite's scenarios for an authorization server. No requirement set lists them, so all of them are scored. */
export function createAuthorizationSource(suite: Suite): ScenarioSource<AuthorizationContext> {
  return {
    location: 'network',
    isForAuthorizationServer: true,
    listScenarios: () =>
      suite.authorizationScenarios.map(({ name, revisions }) => ({
        name,
        side: 'server',
        revisions,
        scoredAt: revisions,
      })),
    runScenarios: (plan, context) => runScenarios(suite, plan, context),
  };
}
