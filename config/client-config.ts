import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { mapValues, pickBy } from 'es-toolkit';
import { isRecord, type Settings } from './coerce.js';
import { createNamedTargets } from './command-targets.js';
import type { Path } from './options.js';

// Converts the server lists of MCP clients (mcp.json, claude_desktop_config.json) to the targets of testbed.yaml.

export interface ClientConfig {
  /** Not yet validated. */
  targets: Record<string, Settings>;
  /** Converts a path in `{ targets }` to the corresponding path in the file. */
  toFilePath(path: Path): Path;
  notices: string[];
}

const SECTIONS = [['mcpServers'], ['servers'], ['mcp', 'servers']];
const URL_KEYS = ['url', 'httpUrl', 'serverUrl'];

/** Quotes `text` as one shell word in which only `${VAR}` and `${VAR:-default}` are expanded. */
function quoteWithVariables(text: string): string {
  // With `${VAR?}`, the shell fails if VAR is unset.
  return `"${text.replace(/\$\{\w+(:-[^{}"\\`$]*)?\}|["\\`$]/g, (match) => (match.length > 1 ? match.replace(/^(\$\{\w+)\}/, '$1?}') : `\\${match}`))}"`;
}

const expandTilde = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

/** Replaces an editor's variables with their values, or with references to environment variables. */
function convertVariables(value: unknown, workspace: string): unknown {
  if (Array.isArray(value)) return value.map((item) => convertVariables(item, workspace));
  if (isRecord(value)) return mapValues(value, (item) => convertVariables(item, workspace));
  if (typeof value !== 'string') return value;
  const predefined = new Map([
    ['workspaceFolder', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  return value.replace(/\$\{(?:(env|input):(?!-))?([^{}]+)\}/g, (_, namespace, name: string) => {
    if (namespace === 'input') return `\${MCP_INPUT_${name.toUpperCase().replace(/\W/g, '_')}}`;
    return (!namespace && predefined.get(name)) || `\${${name}}`;
  });
}

function toTarget(entry: Settings, workspace: string, fail: (message: string) => never): Settings {
  const { command, args, cwd = workspace, env, envFile, headers } = entry;
  const url = URL_KEYS.map((key) => entry[key]).find(Boolean);
  if (url && command) fail('has both a command and a url');
  // Published examples leave an optional key as an empty header.
  if (url) return { url, headers: isRecord(headers) ? pickBy(headers, (value) => value !== '') : headers };
  if (!command || typeof command !== 'string') return fail('requires a command (a string) or a url');
  if (typeof cwd !== 'string') return fail('has a cwd that is not a string');
  const resolvePath = (path: string): string => (path.startsWith('${') ? path : resolve(workspace, expandTilde(path)));
  // Some clients accept a whole command line in `command`.
  const program =
    [args ?? []].flat().length === 0 && /^[\w.-]+ /.test(command) ? command : quoteWithVariables(expandTilde(command));
  return {
    stdio: `cd ${quoteWithVariables(resolvePath(cwd))} || exit; ${program}`,
    args,
    env,
    envFile: typeof envFile === 'string' ? resolvePath(envFile) : envFile,
  };
}

/** Removes the keys whose value is JSON null, which the YAML parser returns as a string. */
function omitNulls(values: Settings): Settings {
  const present = pickBy(values, (value) => value !== undefined && value !== 'null');
  return mapValues(present, (value) => (isRecord(value) ? omitNulls(value) : value));
}

/** Returns the servers in `content`, or undefined if it is not a client's file. Keys that only clients use are ignored. */
export function readClientConfig(
  content: Settings,
  file: string,
  createError: (path: Path, message: string) => Error,
): ClientConfig | undefined {
  const getValue = (path: string[]): unknown =>
    path.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), content);
  const sections = SECTIONS.filter((path) => getValue(path) !== undefined);
  if (sections.length === 0 || 'targets' in content) return undefined;
  const directory = dirname(resolve(file));
  const workspace = /^\.(vscode|cursor|gemini|roo)$/.test(basename(directory)) ? dirname(directory) : directory;

  const notices: string[] = [];
  const entryPaths = sections.flatMap((section) => {
    const servers = getValue(section);
    if (!isRecord(servers)) throw createError(section, `${section.join('.')} must be a map of names to servers`);
    return Object.entries(servers).flatMap(([name, entry]) => {
      if (!isRecord(entry)) throw createError([...section, name], `${name} must be a map of settings`);
      if (entry.disabled !== 'true' && entry.enabled !== 'false') return [[...section, name]];
      notices.push(`${name} was not tested, because it is disabled in ${file}.`);
      return [];
    });
  });
  const toName = (path: string[]): string =>
    `${path.at(-1)}`
      .replace(/[^\w.@+-]+/g, '-')
      .replace(/^\W+|-$/g, '')
      .slice(0, 120) || 'server';
  const pathsByName = createNamedTargets(entryPaths, toName, (path) => path);
  const targets = mapValues(pathsByName, (path) => {
    const entry = omitNulls(convertVariables(getValue(path), workspace) as Settings);
    return toTarget(entry, workspace, (message) => {
      throw createError(path, `${path.join('.')} ${message}`);
    });
  });
  const toFilePath = ([, name = '', ...rest]: Path): Path => [
    ...(pathsByName[String(name)] ?? sections[0] ?? []),
    ...rest,
  ];
  return { targets, toFilePath, notices };
}
