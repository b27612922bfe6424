import { omit } from 'es-toolkit';
import type * as z from 'zod';
import { readTextFile } from '../runner/io/text-file.js';
import { TestbedError } from '../runner/model/errors.js';
import type { AccessPolicy, ConnectionOptions, RunSettings } from '../runner/model/job.js';
import { LIMITS } from '../runner/model/limits.js';
import type { Revision } from '../runner/model/revision.js';
import type { Secret } from '../runner/model/secrets.js';
import { TIMEOUTS, type Timeouts } from '../runner/model/timeouts.js';
import { formatSuggestion } from '../runner/util/suggestions.js';
import { findSecretsInOptions, findVariableUrlSecrets, getUserinfo } from './find-secrets.js';
import {
  DEFINITIONS,
  mergeValues,
  type OptionsInput,
  type OptionValues,
  optionsSchema,
  pickOptions,
  resolveOptions,
  TARGET_KEYS,
  TOP_LEVEL_KEYS,
} from './schema.js';
import { isBundled, resolveTarget, type ServerTarget, type Target } from './targets.js';

export type { OptionsInput, TargetInput } from './schema.js';
export type { ImageTarget, ServerTarget, Target } from './targets.js';

/** The validated options of a run, with defaults applied. */
export interface Options extends OptionValues<{ scope: 'run' }> {
  gate: 'scored' | 'all';
  targets: Target[];
  /** If the targets come from a file: all of them, with the revisions that the file sets, whatever the flags select. */
  configuredTargets?: { name: string; revisions: Revision[] }[];
  timeouts: Timeouts;
}

export type Path = PropertyKey[];
export interface ValidationIssue {
  path: Path;
  /** Continues the setting's name, as in "must be a list". */
  message: string;
}

/** Formats the origin of a setting: a flag, or a line of a file. */
export type FormatLocation = (path: Path) => string;

export function formatIssues(issues: ValidationIssue[], formatLocation: FormatLocation): string[] {
  return issues.map(({ path, message }) => `${formatLocation(path)} ${message.replace(/(?<![.?])$/, '.')}`);
}

export function throwValidationErrors(issues: ValidationIssue[], formatLocation: FormatLocation): void {
  const lines = formatIssues(issues, formatLocation);
  if (lines.length > 0) throw new TestbedError([...new Set(lines)].join('\n'));
}

function toValidationIssues(issue: z.core.$ZodIssue): ValidationIssue[] {
  if (issue.code !== 'unrecognized_keys') return [issue];
  const [validKeys, misplacedMessage] =
    issue.path.length === 0
      ? [[...TOP_LEVEL_KEYS, 'targets'], 'belongs to a target, under targets']
      : [TARGET_KEYS, 'applies to the whole run, so it belongs at the top level'];
  return issue.keys.map((key) => ({
    path: [...issue.path, key],
    message: DEFINITIONS.has(key) ? misplacedMessage : `is not a setting.${formatSuggestion(key, validKeys)}`,
  }));
}

/** Validates `input` and applies the defaults. Throws a TestbedError that lists every issue. */
export function parseOptions(
  input: OptionsInput,
  formatLocation: FormatLocation = (path) => path.join('.') || 'options',
): Options {
  const { data, error } = optionsSchema.safeParse(input);
  throwValidationErrors(error?.issues.flatMap(toValidationIssues) ?? [], formatLocation);
  const shared = data as NonNullable<typeof data>;

  const issues: ValidationIssue[] = [];
  const targets = Object.entries(shared.targets).flatMap(([name, own]) =>
    resolveTarget(name, own, shared, (key, message) => {
      const path = key && !(key in own) ? [key] : ['targets', name, ...(key ? [key] : [])];
      issues.push({ path, message });
    }),
  );
  const names = Object.keys(shared.targets);
  for (const name of names) {
    // Selectors are case-insensitive, and so are some file systems that store raw results.
    const firstName = names.find((other) => other.toLowerCase() === name.toLowerCase());
    if (firstName !== name) issues.push({ path: ['targets', name], message: `differs from ${firstName} only in case` });
  }
  if (shared.update && shared.shard) {
    issues.push({ path: ['update'], message: 'cannot be used with --shard. Pass it to `report`, which merges shards' });
  }
  throwValidationErrors(issues, formatLocation);

  const gate = shared.gate ?? (targets.length > 0 && targets.every(isBundled) ? 'all' : 'scored');
  return { ...resolveOptions('run', shared), gate, targets, timeouts: TIMEOUTS };
}

export function getRunSettings(options: RunSettings): RunSettings {
  return {
    ...pickOptions(options, { group: 'Selection', scope: 'run' }),
    ...pickOptions(options, { group: 'Output', scope: 'run' }),
    ...pickOptions(options, { group: 'Execution', scope: 'run' }),
    timeouts: options.timeouts,
  };
}

/** Returns every secret in a target's settings, except those in `envFile`, which its reader collects. */
export function collectSecrets(target: Target): Secret[] {
  const headers = target.kind === 'client' ? undefined : getHeaders(target);
  const urlSecrets = target.kind === 'url' ? findVariableUrlSecrets(target.url, target.source) : [];
  const clientSecret = target.kind === 'client' ? '' : (process.env[target.clientSecretEnv] ?? '');
  return [...target.secrets, clientSecret, ...findSecretsInOptions({ ...target, headers }), ...urlSecrets];
}

/** Returns the request headers of a target. Credentials in its URL are sent as Basic authorization, as curl does. */
function getHeaders(target: ServerTarget): Record<string, string> {
  const userinfo = target.kind === 'url' && getUserinfo(target.url);
  const basic = userinfo ? { Authorization: `Basic ${Buffer.from(userinfo).toString('base64')}` } : {};
  return mergeValues('headers', basic, target.headers) as Record<string, string>;
}

function readCaFile(file: string): string {
  const { text } = readTextFile(file, '--ca-file', LIMITS.configBytes);
  if (text.includes('-----BEGIN CERTIFICATE-----')) return text;
  throw new TestbedError(`--ca-file: ${file} contains no PEM certificate.`);
}

export function getConnectionOptions(target: ServerTarget): ConnectionOptions {
  return {
    ...omit(pickOptions(target, { group: 'Connection' }), ['caFile']),
    headers: getHeaders(target),
    ca: target.caFile && readCaFile(target.caFile),
  };
}

export function getAccessPolicy(target: ServerTarget): AccessPolicy {
  return pickOptions(target, { group: 'Access' });
}
