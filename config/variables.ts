import { mapValues } from 'es-toolkit';
import { isSecretName } from '../runner/model/secrets.js';
import { coerceValue, isRecord, type Settings } from './coerce.js';
import type { Path, ValidationIssue } from './options.js';
import { DEFINITIONS } from './schema.js';

export interface Expansion {
  settings: Settings;
  /** The values of variables that have a secret's name or are part of a secret option. */
  secrets: string[];
  /** One issue for each reference to an unset variable. */
  issues: ValidationIssue[];
}

/** Valid values for the options that determine a target's kind and lanes, or that other options require. */
const UNSET_VALUES: Settings = {
  url: 'http://unset.invalid',
  authorizationServer: 'http://unset.invalid',
  tokenUrl: 'https://unset.invalid',
  clientId: 'unset',
  image: 'unset',
  compose: 'unset',
  proxy: 'unset',
  proxyService: 'unset',
};

/**
 * Replaces `${VAR}` and `${VAR:-default}` in every value, and `$${VAR}` with the text `${VAR}`. A setting that refers
 * to an unset variable is reported in `issues` and removed, so that the other settings can be validated.
 */
export function expandVariables(settings: Settings, env: NodeJS.ProcessEnv): Expansion {
  const secrets: string[] = [];
  const issues: ValidationIssue[] = [];

  const expandValue = (value: unknown, path: Path, isSecret: boolean): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => expandValue(item, [...path, index], isSecret));
    if (isRecord(value)) return mapValues(value, (item, name) => expandValue(item, [...path, name], isSecret));
    if (typeof value !== 'string') return value;
    return value.replace(/\$(\$?)\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g, (reference, escaped, name, defaultValue) => {
      if (escaped) return reference.slice(1);
      const actual = isSecret ? env[name]?.trim() : env[name];
      if (actual && (isSecret || isSecretName(name) || name.startsWith('MCP_INPUT_'))) secrets.push(actual);
      if (actual || defaultValue !== undefined) return actual || defaultValue;
      // CI systems provide a missing secret as an empty variable.
      if (actual === undefined || isSecret) {
        issues.push({
          path,
          message: `requires the variable ${name}, which is ${actual === '' ? 'empty' : 'not set'}`,
        });
      }
      return '';
    });
  };

  const expandSettings = (values: Settings, path: Path): Settings =>
    mapValues(values, (value, key) => {
      if (key === 'targets' && isRecord(value)) {
        return mapValues(value, (own, name) => (isRecord(own) ? expandSettings(own, [key, name]) : own));
      }
      const definition = DEFINITIONS.get(key);
      // The shell expands the variables in a command.
      if (!definition || definition.content === 'command') return value;
      const issueCount = issues.length;
      const expanded = expandValue(value, [...path, key], ['headers', 'secret'].includes(definition.content ?? ''));
      return issues.length > issueCount ? UNSET_VALUES[key] : coerceValue(definition, expanded);
    });

  return { settings: expandSettings(settings, []), secrets, issues };
}
