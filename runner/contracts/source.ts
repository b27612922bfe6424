import { resolve } from 'node:path';
import type { HostContext, ScenarioSource, TargetOutline } from '../engine/scenario-source.js';
import { ProcessLog } from '../io/process-log.js';
import type { Json } from '../mcp/json-rpc.js';
import { COMPARE_TO, type Finding, type ScenarioKey, WHOLE_SCENARIO } from '../model/check.js';
import { TestbedError } from '../model/errors.js';
import { compareCatalogues } from './catalogue.js';
import { getContractScenario, SAME_CATALOGUE } from './names.js';
import { runContract } from './run.js';

/** The contract files of `target`, by scenario name. Throws if two files would have the same name. */
function getContractFiles({ contracts }: TargetOutline): Map<string, string> {
  const files = [...new Map(contracts.map((file) => [resolve(file), file])).values()];
  const owners = new Map([
    [SAME_CATALOGUE, 'the comparison of catalogues'],
    [COMPARE_TO, 'the comparison with a release'],
  ]);
  for (const file of files) {
    const scenario = getContractScenario(file);
    const owner = owners.get(scenario.toLowerCase());
    if (owner) throw new TestbedError(`${file} and ${owner} would both be named ${scenario}. Rename the file.`);
    owners.set(scenario.toLowerCase(), file);
  }
  return new Map(files.map((file) => [getContractScenario(file), file]));
}

/** The name of the first target that shares a contract with `target`, unless that is `target` itself. */
function findReferenceTarget(target: TargetOutline, targets: TargetOutline[]): string | undefined {
  const paths = new Set(target.contracts.map((file) => resolve(file)));
  const first = targets.find(({ contracts }) => contracts.some((file) => paths.has(resolve(file))));
  return first?.name === target.name ? undefined : first?.name;
}

function indexByName(items: Json[]): Map<string, Json> {
  return new Map(items.flatMap((item) => (typeof item.name === 'string' ? [[item.name, item]] : [])));
}

/** Compares the catalogues as discovery read them, before a contract could change either. */
async function compareWithReference(key: ScenarioKey, context: HostContext): Promise<void> {
  const { target, targets, discovery, secrets, emit } = context;
  const referenceName = findReferenceTarget(target, targets) as string;
  const [actual, reference] = [discovery.catalogue, (await context.waitForDiscovery(referenceName))?.catalogue];
  if (!actual || !reference) return;
  const reportUnreadable = (name: string, error: string): void => {
    const message = `The catalogue of ${name} cannot be read: ${error}.`;
    const finding: Finding = { id: WHOLE_SCENARIO, status: 'fail', message, reason: { code: 'catalogue-unreadable' } };
    emit({ type: 'result', key, findings: [finding] });
  };
  if ('error' in actual) return reportUnreadable(target.name, actual.error);
  if ('error' in reference) return reportUnreadable(referenceName, reference.error);
  const findings = compareCatalogues(
    { tools: indexByName(actual.tools), prompts: indexByName(actual.prompts) },
    { tools: indexByName(reference.tools), prompts: indexByName(reference.prompts) },
    referenceName,
    (text) => secrets.redact(text),
  );
  emit({ type: 'result', key, findings });
}

async function runContractFile(key: ScenarioKey, file: string, context: HostContext): Promise<void> {
  const { executor, discovery, secrets, emit } = context;
  const revision = discovery.revisions.at(-1);
  const endpoint = await executor.getHostEndpoint?.();
  if (!revision || !endpoint) return;
  const log = new ProcessLog(secrets);
  const result = await runContract(file, { target: key.target, endpoint, revision, log }, context);
  const content = log.getText();
  if (content) emit({ type: 'file', path: `logs/${key.target}-${key.scenario.replace('/', '-')}.log`, content });
  if (!Array.isArray(result)) return emit({ type: 'error', error: result });
  emit({ type: 'result', key, findings: result });
  emit({ type: 'note', text: `The contracts of ${key.target} ran at ${revision} only.` });
}

/** Each contract runs once, at the newest supported revision. */
export const contractSource: ScenarioSource<HostContext> = {
  location: 'host',
  listScenarios(target, targets) {
    const names = [
      ...getContractFiles(target).keys(),
      ...(findReferenceTarget(target, targets) ? [SAME_CATALOGUE] : []),
    ];
    return names.map((name) => ({ name, side: 'server', revisions: ['any'], scoredAt: ['any'], phase: 'after' }));
  },
  async runScenarios(plan, context) {
    const files = getContractFiles(context.target);
    for (const key of plan) {
      const file = files.get(key.scenario);
      await (file ? runContractFile(key, file, context) : compareWithReference(key, context));
    }
  },
};
