import { mapValues, omitBy, pickBy } from 'es-toolkit';
import { TestbedError } from '../runner/model/errors.js';
import { REVISIONS } from '../runner/model/revision.js';
import { coerceValue, isRecord, type Settings } from './coerce.js';
import { getCommandTargets } from './command-targets.js';
import { adoptService } from './compose-service.js';
import { type ConfigFile, findConfig, findDefaultConfig, readConfig, takesTargetsFromFile } from './config-file.js';
import { findFlag, type Invocation } from './flags.js';
import { type FormatLocation, formatIssues, type Options, parseOptions, throwValidationErrors } from './options.js';
import { DEFINITIONS, mergeValues } from './schema.js';
import { formatUrlSource } from './source.js';
import { ISSUER_REQUIREMENT, listSetKeys, PROVIDER_REQUIREMENT } from './targets.js';
import { affectsTarget, affectsWholeRun } from './unset-variables.js';
import { expandVariables } from './variables.js';

export interface Loaded {
  options: Options;
  /** The top-level keys that a flag or the file set. */
  given: Set<string>;
  notices: string[];
  /** The file that was read, if any. */
  config?: string;
}

const getScope = (key: PropertyKey): string | undefined => DEFINITIONS.get(String(key))?.scope;

export function getFlagSettings({ flags, args }: Invocation): Settings {
  const settings: Settings = args.length > 0 ? { args } : {};
  for (const [flag, values] of flags) {
    const { name, key, schema, content, valueName } = flag;
    const value = schema.type === 'array' || schema.type === 'record' ? values : values.at(-1);
    if (value !== values && values.length > 1 && (key === 'url' || key === 'baseline')) {
      throw new TestbedError(`${name} takes one value, but was passed ${values.length} times.`);
    }
    // `true` and `false` are valid shell commands.
    settings[key] = content === 'command' && valueName ? value : coerceValue(flag, value);
    if (content === 'headers' && !isRecord(settings[key])) throw new TestbedError(`${name} must be 'Name: value'.`);
  }
  return settings;
}

function applyFlags(settings: Settings, flags: Settings): Settings {
  return { ...settings, ...mapValues(flags, (value, key) => mergeValues(key, settings[key], value)) };
}

/** Applies the flags that a target would not get from the top level: those that it sets, and those for stdio. */
function applyTargetFlags(own: unknown, flags: Settings): unknown {
  if (!isRecord(own)) return own;
  const isStdio = typeof own.stdio === 'string';
  return applyFlags(
    own,
    pickBy(flags, (_, key) => key in own || (isStdio && !!DEFINITIONS.get(String(key))?.stdio)),
  );
}

/** Returns the value of `targets`: those of the file, with `flags` applied, or those of the command line. */
function getTargets(invocation: Invocation, flags: Settings, config: ConfigFile | undefined): unknown {
  const { command } = invocation;
  const { targets, ...shared } = config?.settings ?? {};
  if (!config || !takesTargetsFromFile(command)) {
    const commandTargets = getCommandTargets(invocation, flags);
    if (targets === undefined || !Object.values(commandTargets).some((own) => own.bundled)) {
      return mapValues(commandTargets, (own) => (own.stdio ? applyTargetFlags(own, flags) : own));
    }
    throw new TestbedError(
      `\`${command}\` has no target, so it would test the bundled fixture instead of the targets in ${config?.file}. Use \`run\`.`,
    );
  }
  // Validation has a more specific message for a misplaced or misspelled key.
  const hasMisplacedKey = Object.keys(shared).some((key) => getScope(key) === 'source' || /^targ/i.test(key));
  if (command === 'run' && Object.keys(targets ?? {}).length === 0 && !hasMisplacedKey) {
    throw new TestbedError(
      `${config.formatLocation(['targets'])} is missing or empty, so the file defines no targets.`,
    );
  }
  return isRecord(targets) ? mapValues(targets, (own) => applyTargetFlags(own, flags)) : targets;
}

function createLocationFormatter({ command }: Invocation, flags: Settings, config?: ConfigFile): FormatLocation {
  return (path) => {
    const isInTarget = path[0] === 'targets';
    const [key = '', item] = (isInTarget ? path.slice(2) : path).map(String);
    const value = flags[key];
    const flagName = findFlag(key)?.name;
    if (flagName && isRecord(value) && item && item in value) return `${flagName} ${item}`;
    if (flagName && value !== undefined && !(isRecord(value) && item)) return flagName;
    if (config && (!isInTarget || takesTargetsFromFile(command))) return config.formatLocation(path);
    if (key === 'authorizationServer') return '--url';
    return key === 'image' ? `The argument for ${String(path[1])}` : (flagName ?? path.join('.'));
  };
}

function listConfiguredTargets({ settings }: ConfigFile): Options['configuredTargets'] {
  const { targets = {}, revisions = [] } = expandVariables(settings, process.env).settings;
  return Object.entries(targets as Record<string, Settings>).map(([name, own]) => ({
    name,
    revisions: REVISIONS.filter((revision) => [own.revisions ?? revisions].flat().includes(revision)),
  }));
}

/** Builds the options of a command line from the defaults, then testbed.yaml, then the flags. */
export function loadOptions(invocation: Invocation): Loaded {
  const { command, operands } = invocation;
  const file = findConfig(invocation);
  const config = file === undefined ? undefined : readConfig(file);
  const flags = getFlagSettings(invocation);
  const sharedFlags = omitBy(flags, (_, key) => getScope(key) === 'source');
  if (command === 'contract') Object.assign(sharedFlags, { contracts: operands, only: flags.only ?? ['contract/*'] });
  const settings = applyFlags(config?.settings ?? {}, sharedFlags);
  settings.targets = getTargets(invocation, flags, config);
  if (command === 'report') delete settings.shard;

  // `list` and `report` connect to no target, so they must work in a CI job that has no secrets.
  const isOffline = command === 'list' || command === 'report';
  const formatLocation = createLocationFormatter(invocation, flags, config);
  const expansion = expandVariables(settings, process.env);
  const issues = expansion.issues.filter((issue) => affectsWholeRun(issue, isOffline));
  throwValidationErrors(issues, formatLocation);
  const options = parseOptions(expansion.settings, formatLocation);
  for (const target of options.targets) {
    target.secrets = expansion.secrets;
    const own = (settings.targets as Record<string, Settings>)[target.name] ?? {};
    if (own.url) target.source = formatUrlSource(String(own.url));
    const targetIssues = expansion.issues.filter((issue) => affectsTarget(issue, target, own));
    target.configurationErrors = formatIssues(targetIssues, formatLocation);
  }
  if (config?.settings.targets && takesTargetsFromFile(command))
    options.configuredTargets = listConfiguredTargets(config);
  const loaded = { options, given: new Set(Object.keys(settings)), notices: [], config: file };
  if (isOffline) return loaded;

  const isStdioFlag = (key: string): boolean =>
    key in flags && !!DEFINITIONS.get(key)?.stdio && options.targets.some(({ kind }) => kind === 'stdio');
  if (!options.targets.some(({ kind }) => kind === 'image' || kind === 'compose')) {
    const unusedKeys = Object.keys(command === 'run' ? settings : flags).filter(
      (key) => getScope(key) === 'image' && !isStdioFlag(key),
    );
    throwValidationErrors(
      unusedKeys.map((key) => ({ path: [key], message: 'applies only to an image, and this run has none' })),
      formatLocation,
    );
  }
  const oauthUsage = [
    ['Test issuer', ISSUER_REQUIREMENT, options.targets.some((target) => 'issuer' in target && target.issuer)],
    ['Identity provider', PROVIDER_REQUIREMENT, options.targets.some((target) => 'url' in target)],
  ] as const;
  for (const [group, message, isUsed] of oauthUsage) {
    const unusedKeys = isUsed ? [] : listSetKeys(command === 'run' ? settings : flags, group);
    throwValidationErrors(
      unusedKeys.map((key) => ({ path: [key], message })),
      formatLocation,
    );
  }
  const { targets, notices } = adoptService(options.targets);
  notices.push(...(config?.notices ?? []));
  const unreadFile = !config && findDefaultConfig();
  if (unreadFile) {
    notices.unshift(
      `${unreadFile} was not read, because \`${command}\` defines its own target. --config ${unreadFile} applies its settings.`,
    );
  }
  return { ...loaded, options: { ...options, targets }, notices };
}
