import { splitPair } from '../config/coerce.js';
import { getComposeLauncher } from '../config/compose-service.js';
import { findGeneratedTokens } from '../config/find-secrets.js';
import type { Flag, Invocation } from '../config/flags.js';
import { replaceUrlValues } from '../config/source.js';
import { type Check, TRAFFIC_SCENARIO, WHOLE_SCENARIO } from '../runner/model/check.js';
import { quoteShellArguments } from '../runner/util/shell.js';
import { findParentPackageManager } from './package-manager.js';

/** `${VAR}` with no default, and the placeholders that a deployment fills in, such as `{{upstream}}`. */
const REFERENCE = /(?<!\$)\$\{[A-Za-z_]\w*(?::-)?\}|\{\{\w+\}\}/g;

/** Returns the command that started this process, as far as `env` shows it. */
function getLauncher(env: NodeJS.ProcessEnv, variableNames: string[]): string {
  const composeLauncher = getComposeLauncher(env, variableNames);
  if (composeLauncher) return composeLauncher;
  if (env.npm_lifecycle_event === 'start' && env.npm_package_name === 'mcp-testbed') return 'npm start --';
  return findParentPackageManager(env)?.runCommand ?? 'mcp-testbed';
}

/** Replaces values that may contain a secret with references to variables, which the user sets before the rerun. */
class Placeholders {
  /** The description of each variable, by name. */
  readonly variables = new Map<string, string>();

  #addVariable(label: string, description: string): string {
    const baseName = `MCP_${label.toUpperCase().replace(/\W+/g, '_').replace(/^_/, '')}`;
    let name = baseName;
    for (let suffix = 2; this.variables.has(name); suffix++) name = `${baseName}_${suffix}`;
    // The description is printed in a shell comment.
    this.variables.set(name, description.replace(/[^\w .-]/g, '_'));
    return name;
  }

  /** Returns `value` if it consists of references, and otherwise a reference to a new variable. */
  replaceValue(value: string, label: string, description: string): string {
    const literal = value.replace(REFERENCE, '');
    const isReference = literal !== value && /^(bearer |basic |dpop |token |:)?\s*$/i.test(literal);
    return isReference || !value ? value : `\${${this.#addVariable(label, description)}}`;
  }

  #replaceContent(flag: Flag, value: string, index: number): string {
    const { name, content } = flag;
    if (content === 'secret') return this.replaceValue(value, name, `the value of ${name}`);
    if (content === 'arguments') return this.replaceValue(value, `${name}-${index + 1}`, `${name} ${index + 1}`);
    if (content === 'url') {
      const url = replaceUrlValues(value.replace(/(\$\{\w+):-[^{}]*\}/g, '$1}'), (parameter, text) =>
        this.replaceValue(text, parameter, `the ${parameter} value in ${name}`),
      );
      return findGeneratedTokens(url.replace(REFERENCE, '')).reduce(
        (text, token) => text.replace(token, this.replaceValue(token, 'url-token', `the token in ${name}`)),
        url,
      );
    }
    if (content !== 'headers' && content !== 'environment') return value;
    const [key = '', text = ''] = splitPair(flag, value) ?? [];
    return content === 'headers'
      ? `${key}: ${this.replaceValue(text, key, `the value of the ${key} header`)}`
      : `${key}=${this.replaceValue(text, `${name}-${key}`, `the value of ${name} ${key}`)}`;
  }

  /** Returns one occurrence of a flag as shell text. */
  formatFlag(flag: Flag, value: string, index: number): string {
    const { name, valueName, content } = flag;
    if (!valueName) return name;
    if (content === 'command' && !/^[\w./-]+$/.test(value)) {
      // mcp-testbed expands no variables in a command, so the user's shell must.
      return `${name} "\${${this.#addVariable(name, `the ${name} command`)}}"`;
    }
    const text = this.#replaceContent(flag, value, index);
    // As a separate argument, `--` would end the flags.
    return quoteShellArguments(text.startsWith('-') ? [`${name}=${text}`] : [name, text]);
  }
}

/**
 * Returns a function that formats the command line to rerun one check. Settings from a file are not repeated, and
 * command arguments, query values, header values and environment values are replaced with variables.
 */
export function createRerun(invocation: Invocation, env: NodeJS.ProcessEnv): (check: Check) => string {
  const { command, operands, config } = invocation;
  const placeholders = new Placeholders();
  const flags = [...invocation.flags]
    .filter(([flag]) => flag.rerun !== false)
    .flatMap(([flag, values]) => values.map((value, index) => placeholders.formatFlag(flag, value, index)));
  const args = invocation.args.map((value, index) =>
    placeholders.replaceValue(value, `arg-${index + 1}`, `container argument ${index + 1}`),
  );
  const variableNames = [...new Set([...flags, ...args].join(' ').match(/(?<=\$\{)\w+/g))];
  const commandText = quoteShellArguments([command, ...operands, ...(config ? ['--config', config] : [])]);
  const prefix = [getLauncher(env, variableNames), commandText, ...flags].join(' ');
  const descriptions = [...placeholders.variables].map(([name, description]) => `${name} to ${description}`);
  const comment = descriptions.length > 0 ? `  # first set ${descriptions.join(', and ')}` : '';

  return ({ target, lane, side, revision, scenario, id }) => {
    // The proxy lane is evaluated by comparison with the direct lane, so both are selected.
    const scope = `${target}/${lane === 'proxy' ? '*' : lane}/${side}/${revision}`;
    // Any scenario may have caused the message that probe/traffic rejected.
    const path = `${scope}/${scenario === TRAFFIC_SCENARIO ? '**' : scenario}`;
    const isWhole = id === WHOLE_SCENARIO || scenario === TRAFFIC_SCENARIO;
    const commandArguments = [
      ...(revision === 'any' ? [] : ['--revision', revision]),
      ...['--only', isWhole ? path : `${path}:${id}`],
      ...(args.length > 0 ? ['--', ...args] : []),
    ];
    return `${prefix} ${quoteShellArguments(commandArguments)}${comment}`;
  };
}
