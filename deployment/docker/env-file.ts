import { readTextFile } from '../../runner/io/text-file.js';
import { getErrorMessage, TestbedError } from '../../runner/model/errors.js';
import { LIMITS } from '../../runner/model/limits.js';

type Lookup = (name: string) => string | undefined;

const BLANK_LINE = /[ \t]*(?:#.*)?(?:\n|$)/y;
const ENTRY =
  /[ \t]*(?:export[ \t]+)?([\p{L}\p{N}_.[\]-]+)[ \t]*(?:[=:][ \t]*(?:'((?:[^'\\]|\\[\s\S])*)'[ \t]*(?:#.*)?|"((?:[^"\\]|\\[\s\S])*)"[ \t]*(?:#.*)?|(?![ \t'"])(.*)))?(?:\n|$)/uy;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', $: '$$' };
/** `$$`, `$NAME`, `${NAME}` with an optional operator and an operand that may nest, or an invalid `${`. */
const REFERENCE = /\$(?:(\$)|([a-z_]\w*)|\{([a-z_]\w*)(?:(:?)([-+?])((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*))?\}|\{)/gi;

/** Applies Compose's interpolation to `text`. An unset variable is empty. */
function interpolateVariables(text: string, lookUp: Lookup): string {
  return text.replace(REFERENCE, (_, dollar, bareName, bracedName, colon, operator, operand): string => {
    if (dollar) return '$';
    const name = bareName ?? bracedName;
    if (!name) throw new Error('invalid variable reference. Write $$ for a literal $');
    const value = lookUp(name);
    const isSet = colon ? Boolean(value) : value !== undefined;
    if (operator === '?' && !isSet) throw new Error('a required variable is not set');
    if (operator === '+') return isSet ? interpolateVariables(operand, lookUp) : '';
    return operator === '-' && !isSet ? interpolateVariables(operand, lookUp) : (value ?? '');
  });
}

function parseValue(
  [, name = '', singleQuoted, doubleQuoted, unquoted]: RegExpExecArray,
  lookUp: Lookup,
): string | undefined {
  if (singleQuoted !== undefined) return singleQuoted.replace(/\\[\s\S]/g, (pair) => (pair === "\\'" ? "'" : pair));
  const template =
    doubleQuoted?.replace(/\\([abfnrtv$"\\])/g, (_, character: string) => ESCAPES[character] ?? character) ??
    unquoted?.split(' #', 1)[0]?.trimEnd();
  return template === undefined ? lookUp(name) : interpolateVariables(template, lookUp);
}

/**
 * Parses `text` as Compose parses an `env_file`. A bare name or a variable reference is looked up in `inherited`, and
 * then in the preceding lines. Node's parser truncates a password at `#` and ignores an invalid line.
 */
export function parseEnvFile(text: string, file: string, inherited = process.env): Record<string, string> {
  const variables = new Map<string, string>();
  const lookUp: Lookup = (name) => (Object.hasOwn(inherited, name) ? inherited[name] : variables.get(name));
  let index = 0;
  try {
    while (index < text.length) {
      BLANK_LINE.lastIndex = ENTRY.lastIndex = index;
      const match = BLANK_LINE.exec(text) ?? ENTRY.exec(text);
      if (!match) throw new Error('expected NAME=value');
      const value = parseValue(match, lookUp);
      if (match[1] && value !== undefined) variables.set(match[1], value);
      index += match[0].length;
    }
  } catch (error) {
    // The line is not quoted, because it may contain a secret.
    throw new TestbedError(`${file}:${text.slice(0, index).split('\n').length}: ${getErrorMessage(error)}.`);
  }
  return Object.fromEntries(variables);
}

export function readEnvFile(file: string): Record<string, string> {
  return parseEnvFile(readTextFile(file, 'the --env-file', LIMITS.configBytes).text, file);
}
