import type { ServerRun, ServerScenario } from '../../engine/server-run.js';
import { McpClient } from '../../mcp/session.js';
import { runWithTimeout } from '../../mcp/timeout.js';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import { WIRE_SCHEMA_CHECK } from '../results.js';
import { selectExchanges } from './evidence.js';
import { type MappingContext, mapSuiteChecks } from './map-result.js';
import { SCENARIOS } from './scenario-rules.js';
import type { ScenarioOutcome } from './suite-process.js';

export function getMappingContext({ job }: ServerRun, { scenario, applicability }: ServerScenario): MappingContext {
  return { ...applicability, scenario, allowTools: job.access.allowTools };
}

/** Returns true if the server itself handled the request, and false if a guard or a proxy rejected it. */
function isServed({ response }: Exchange): boolean {
  return (
    !!response && (response.status < 300 || ([400, 404].includes(response.status) && /"jsonrpc"/.test(response.body)))
  );
}

function acceptsHandshake(run: ServerRun, { endpoint, applicability }: ServerScenario): Promise<boolean> {
  return runWithTimeout(run.job.settings.timeout, endpoint, run.signal, (client) =>
    McpClient.open(client, applicability.profile.revision),
  ).then(
    () => true,
    () => false,
  );
}

function buildScenarioFailure(outcome: ScenarioOutcome, timeoutSeconds: number): Finding {
  const exchanges = selectExchanges({ id: WHOLE_SCENARIO, status: 'FAILURE' }, outcome.client.exchanges);
  const cause = exchanges[0]?.error ? `: ${exchanges[0].error}` : '';
  const failure = { id: WHOLE_SCENARIO, status: 'fail', exchanges } as const;
  if (outcome.kind === 'suite-error') {
    const message = `The server's responses made the suite abort the scenario${cause}.`;
    return { ...failure, message, reason: { code: 'scenario-aborted' }, log: outcome.log };
  }
  return {
    ...failure,
    message: `The scenario made no progress for ${timeoutSeconds} s${cause}.`,
    reason: { code: 'timeout' },
    fix: 'Respond to every request, and end its stream. For a slow server, raise --timeout.',
  };
}

/** Returns the findings of a scenario. A pass requires a served request, as the suite passes checks on a closed port. */
export async function evaluateOutcome(
  run: ServerRun,
  task: ServerScenario,
  outcome: ScenarioOutcome,
): Promise<Finding[]> {
  if (outcome.kind !== 'completed') return [buildScenarioFailure(outcome, run.job.settings.timeout)];
  const { exchanges } = outcome.client;
  const findings = mapSuiteChecks({ ...outcome, exchanges }, getMappingContext(run, task)).map(({ finding, raw }) =>
    isFailureOrWarning(finding) ? { ...finding, exchanges: selectExchanges(raw, exchanges) } : finding,
  );
  const ownFindings = findings.filter(({ id }) => id !== WIRE_SCHEMA_CHECK);
  if (ownFindings.length > 0 && ownFindings.every(({ status }) => status === 'not-applicable')) {
    return findings.filter(({ status }) => status !== 'pass');
  }
  if (
    exchanges.some(isServed) ||
    (SCENARIOS[task.scenario]?.expectsOnlyRejections && (await acceptsHandshake(run, task)))
  ) {
    return findings;
  }
  const skip = {
    status: 'skip',
    message: 'The server served no request, so a pass would be no evidence.',
    reason: { code: 'nothing-served' },
  } as const;
  return findings.map((finding) => (finding.status === 'pass' ? { ...finding, ...skip } : finding));
}
