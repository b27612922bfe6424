import { uniq } from 'es-toolkit';
import { type Lane, type ScenarioKey, WHOLE_SCENARIO } from '../model/check.js';
import { TestbedError } from '../model/errors.js';
import { REVISIONS } from '../model/revision.js';
import { formatSuggestion } from '../util/suggestions.js';
import { compilePattern } from './pattern.js';
import type { ScenarioDefinition } from './scenario-source.js';

/** The options that hold selector patterns, with the targets that they may name. */
interface PatternOptions {
  only: string[];
  skip: string[];
  reportOnly: string[];
  targets: { name: string }[];
}

function listScenarioKeys(definitions: ScenarioDefinition[], target: string): ScenarioKey[] {
  return definitions.flatMap(({ name, side, revisions }) => {
    const lanes: Lane[] = side === 'server' ? ['direct', 'proxy'] : ['direct'];
    return lanes.flatMap((lane) => revisions.map((revision) => ({ target, lane, side, revision, scenario: name })));
  });
}

/** Every scenario name that a selector or a baseline entry may use. Any name under `contract/` is accepted. */
export class KnownNames {
  /** `scenario:id` of each declared check. */
  readonly checkNames: string[];
  readonly #cache = new Map<string, ScenarioKey[]>();

  constructor(private readonly definitions: ScenarioDefinition[]) {
    this.checkNames = uniq(definitions.flatMap(({ name, checkIds = [] }) => checkIds.map((id) => `${name}:${id}`)));
  }

  /** The scenarios of `target` that `pattern` can match. */
  findScenarios(pattern: string, target: string): ScenarioKey[] {
    const path = pattern.split(':', 1)[0] as string;
    const cached = this.#cache.get(`${target}:${path}`);
    if (cached) return cached;
    const name = /(?:^|\/)(contract\/.+)/i.exec(path)?.[1]?.replace(/\*+/g, 'x');
    const contracts: ScenarioDefinition[] = name
      ? [{ name, side: 'server', revisions: [...REVISIONS, 'any'], scoredAt: [] }]
      : [];
    const keys = listScenarioKeys([...this.definitions, ...contracts], target).filter(
      compilePattern(path).matchesScenario,
    );
    this.#cache.set(`${target}:${path}`, keys);
    return keys;
  }

  /** Returns " Did you mean x?" for a pattern that matches nothing, or an empty string. */
  suggestPattern(pattern: string, targets: string[]): string {
    const path = pattern.split(':', 1)[0] as string;
    const names = this.definitions.map(({ name }) => name);
    if (['/*', '/**'].some((suffix) => path.endsWith(suffix))) {
      const groups = names.flatMap((name) => /^\w+(?=\/)/.exec(name) ?? []);
      const parts = [...targets, 'direct', 'proxy', 'server', 'client', ...REVISIONS, ...groups];
      return formatSuggestion(
        path,
        parts.map((part) => `${part}/**`),
      );
    }
    if (targets.some((target) => this.findScenarios(`${path}/**`, target).length > 0))
      return ` Did you mean ${path}/**?`;
    return formatSuggestion(path, names) || formatSuggestion(path.replace(/.*\//, ''), names);
  }

  /** Throws if a pattern can match no known scenario, or no check of scenarios that declare their checks. */
  validatePatterns({ only, skip, reportOnly, targets }: PatternOptions): void {
    const names = targets.map(({ name }) => name);
    const errors = Object.entries({ '--only': only, '--skip': skip, '--report-only': reportOnly }).flatMap(
      ([flag, patterns]) =>
        patterns.flatMap((pattern) => {
          const problem = this.#findProblem(pattern, names);
          return problem ? [`${flag} ${pattern} ${problem}`] : [];
        }),
    );
    if (errors.length === 0) return;
    throw new TestbedError(`${errors.join('\n')}\n\`mcp-testbed list --checks\` shows the scenarios and checks.`);
  }

  #findProblem(text: string, targets: string[]): string | undefined {
    const keys = text.endsWith(':') ? [] : targets.flatMap((target) => this.findScenarios(text, target));
    if (keys.length === 0) return `matches no known scenario.${this.suggestPattern(text, targets)}`;
    const pattern = compilePattern(text);
    const idText = text.slice(text.indexOf(':') + 1);
    // An id such as `tool=NAME` selects a snapshot's rows of offered items.
    if (!pattern.hasId || idText.includes('=')) return undefined;
    const knownIds: string[] = [];
    for (const key of keys) {
      const ids = this.definitions.find(({ name }) => name === key.scenario)?.checkIds;
      if (!ids || [WHOLE_SCENARIO, ...ids].some((id) => pattern.matches({ ...key, id }))) return undefined;
      knownIds.push(...ids);
    }
    return `matches no known check.${formatSuggestion(idText, knownIds)}`;
  }
}
