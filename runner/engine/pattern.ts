import type { ScenarioKey } from '../model/check.js';

/** A selector in the one glob grammar that every flag and the baseline share. */
export interface Pattern {
  readonly text: string;
  /** True when it names checks (`scenario:id`) and not whole scenarios. */
  readonly hasId: boolean;
  /** Whether it can match a check of this scenario. */
  matchesScenario(key: ScenarioKey): boolean;
  matches(check: ScenarioKey & { id: string }): boolean;
}

/** Stands for the slash inside a scenario's name, which is one part: `*` crosses it, and `/` matches it. */
const INNER_SLASH = '\0';

function toSource(glob: string, star: string, slash: string): string {
  return glob.replace(/\*{2,}\/?|[*/]|[^\w]/g, (token) => {
    if (token.startsWith('**')) return token.endsWith('/') ? `(?:.*${slash})?` : '.*';
    if (token === '*') return star;
    return token === '/' ? slash : `\\${token}`;
  });
}

/**
 * `*` stays within a part of `target/lane/side/revision/scenario:id`, and `**` crosses parts.
 * Leading parts and the id may be left out. Letter case does not matter.
 */
export function compilePattern(text: string): Pattern {
  const colon = text.indexOf(':');
  const hasId = colon >= 0;
  const path = new RegExp(
    `(?:^|/)${toSource(hasId ? text.slice(0, colon) : text, '[^/]*', `[/${INNER_SLASH}]`)}$`,
    'is',
  );
  const id = hasId ? new RegExp(`^${toSource(text.slice(colon + 1), '.*', '/')}$`, 'is') : undefined;
  const matchesScenario = ({ target, lane, side, revision, scenario }: ScenarioKey): boolean =>
    path.test(`${target}/${lane}/${side}/${revision}/${scenario.replaceAll('/', INNER_SLASH)}`);
  return { text, hasId, matchesScenario, matches: (check) => (id?.test(check.id) ?? true) && matchesScenario(check) };
}
