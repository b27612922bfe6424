import { unescape as decodePercent } from 'node:querystring';
import { isSecretName, type Secret } from '../runner/model/secrets.js';
import { isLoopback } from '../runner/util/hostnames.js';
import { quoteShellArguments } from '../runner/util/shell.js';
import type { Content } from './option-definition.js';
import { DEFINITIONS } from './schema.js';
import { replaceUrlValues } from './source.js';

// Finds the values to redact if a server echoes them. This is a heuristic, and the second defense: reports never print
// arguments, query values or environment values themselves.

/** `NAME=`, `Name:`, `"name":`, `--name ` and `Bearer `, at any depth of quoting. */
const VALUE_PREFIX = /(?<![\w.-])(?:([\w.-]+)(?:\\*["'])?\s*[=:]\s*|(--?[\w-]+)\s+(?!-)|(?:bearer|basic)\s+)/gi;
/** The syntax around a value is unknown, so each of these is a candidate for its extent. */
const VALUE_PATTERNS = [
  /^"((?:\\.|[^"\\])*)"/,
  /^'([^']*)'/,
  /^\\*["']?([^\s"'\\;,&}]*)/,
  /^\\*["']?([^\s"']*)/,
  /^\\*["']?([^"';]*)/,
  /^\\*["']?([^"']*)/,
];
const HEADER_ARGUMENT = /(?<![\w-])(?:--headers?|-H)[\s=]+\\*["']?[\w-]+:\s*([^"'\\]+)/g;

/** Returns the decoded `user:password` of a URL, if it has credentials. */
export function getUserinfo(url: string): string | undefined {
  const { username, password } = new URL(url);
  return username || password ? decodePercent(`${username}:${password}`) : undefined;
}

/** Returns the query values of a URL or path, and its password or, if it has none, its user name. */
function findSecretsInUrl(url: string): string[] {
  const values: string[] = [];
  replaceUrlValues(url, (name, value) => {
    values.push(name === 'url-credentials' ? value.replace(/^[^:]*:(?=.)|:$/, '') : value);
    return value;
  });
  return values.flatMap((value) => [decodePercent(value), decodePercent(value.replaceAll('+', ' '))]);
}

/** Returns the parts of `url` that came from variables in `template`. The whole URL is shown as `template`. */
export function findVariableUrlSecrets(url: string, template = ''): Secret[] {
  if (!template.includes('${')) return [];
  const { origin, hostname, pathname } = new URL(url);
  const parts = [
    ...(isLoopback(hostname) ? [] : [hostname]),
    ...(/^\/(mcp\/?|sse)?$/.test(pathname) ? [] : [pathname.replace(/\/$/, '')]),
    ...pathname.split('/').filter((segment) => segment.length >= 8),
  ];
  return [{ value: origin + pathname, label: template }, ...parts.filter((part) => !template.includes(part))];
}

/** Returns the words of `text` that look generated: 16 or more consecutive letters and digits, with both. */
export function findGeneratedTokens(text: string): string[] {
  const isGenerated = (part: string): boolean => part.length >= 16 && /\d/.test(part) && /[a-z]/i.test(part);
  return (text.match(/[\w-]+/g) ?? []).filter((word) => word.split(/[_-]/).some(isGenerated));
}

/** Returns the credentials in a command, a JSON document, a connection string or a URL. */
function findSecretsInText(text: string): string[] {
  const namedValues = [...text.matchAll(VALUE_PREFIX)].flatMap(({ 0: prefix, 1: key, 2: flag, index }) => {
    const name = key ?? flag;
    if (name && !isSecretName(name)) return [];
    return VALUE_PATTERNS.flatMap((pattern) => pattern.exec(text.slice(index + prefix.length))?.[1] ?? []);
  });
  return [
    // A header's scheme is not secret.
    ...namedValues.filter((value) => !/^(bearer|basic|dpop|token)$/i.test(value)),
    ...[...text.matchAll(HEADER_ARGUMENT)].map(([, value = '']) => value),
    ...(text.match(/:\/\/[^\s"']+/g) ?? []).flatMap(findSecretsInUrl),
  ];
}

export function findSecretsInEnv(env: Record<string, string | undefined>): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => [
    ...(isSecretName(name) ? [value] : []),
    ...findSecretsInText(value),
  ]);
}

export function findSecretsInArguments(args: string[]): string[] {
  return [quoteShellArguments(args), ...args].flatMap(findSecretsInText).concat(args.flatMap(findGeneratedTokens));
}

/** Returns the secrets in a shell command and in the environment that it inherits. */
function findSecretsInCommand(command: string): string[] {
  const { PWD: _workingDirectory, ...inherited } = process.env;
  const expanded = command.replace(/\$\{?(\w+)\}?/g, (reference, name) => process.env[name] ?? reference);
  return [...findSecretsInText(expanded), ...findGeneratedTokens(command), ...findSecretsInEnv(inherited)];
}

const FINDERS: Partial<Record<Content, (values: string[], value: unknown) => string[]>> = {
  secret: (values) => values,
  headers: (values) => values,
  url: (urls) => [...urls.flatMap(findSecretsInUrl), ...urls.flatMap(findGeneratedTokens)],
  command: (commands) => commands.flatMap(findSecretsInCommand),
  arguments: findSecretsInArguments,
  environment: (values, env) => [
    ...findSecretsInEnv(env as Record<string, string>),
    ...values.flatMap(findGeneratedTokens),
  ],
};

/** Returns the secrets in option values, according to the `content` of each option. */
export function findSecretsInOptions(values: object): string[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const content = DEFINITIONS.get(key)?.content;
    const strings = typeof value === 'string' ? [value] : Object.values<string>(value ?? {});
    return (content && value && FINDERS[content]?.(strings, value)) || [];
  });
}
