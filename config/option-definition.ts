import { mapValues } from 'es-toolkit';
import type * as z from 'zod';

/** The `commands` of an option with scope `image` that also applies to a Compose service. */
export const CONTAINER_COMMANDS = ['run', 'image', 'compose'];
const SERVER_COMMANDS = [...CONTAINER_COMMANDS, 'server'];
const TEST_COMMANDS = [...SERVER_COMMANDS, 'client', 'contract', 'authorization'];

/** The headings of `--help`, in order, each with the commands that accept its flags. */
export const GROUP_COMMANDS = {
  Server: ['server'],
  Client: ['client'],
  Compose: ['compose'],
  Container: ['run', 'image'],
  Proxy: ['run', 'image'],
  Connection: [...SERVER_COMMANDS, 'contract'],
  'Test issuer': SERVER_COMMANDS,
  'Identity provider': ['run', 'server', 'contract', 'authorization'],
  Access: SERVER_COMMANDS,
  Selection: [...TEST_COMMANDS, 'list'],
  Gate: [...TEST_COMMANDS, 'report'],
  Output: [...TEST_COMMANDS, 'report'],
  Execution: TEST_COMMANDS,
};
export type Group = keyof typeof GROUP_COMMANDS;

/**
 * Where an option is set, and which type holds its value.
 * - `run`: at the top level. It is a field of `Options`.
 * - `server`, `image`, `client`: on a target of that kind, or at the top level for all of them. It is a field of
 *   `ServerTarget`, `ImageTarget` or `ClientTarget`.
 * - `source`: on a target only. It defines what is tested, and `resolveTarget` reads it.
 */
export type Scope = 'run' | 'server' | 'image' | 'client' | 'source';

/**
 * What the strings of a value contain.
 * - `path`, `volume`: a path, which is relative to the configuration file.
 * - `release`: an image, or such a path of a report.
 * - `command`: a shell command. It runs in that file's directory, and the shell expands its variables.
 * - `secret`, `headers`: every value is redacted.
 * - `url`, `environment`, `arguments`: credentials that are recognized in the value are redacted.
 *
 * Except for paths, a rerun command has placeholders instead of these values.
 */
export type Content =
  'path' | 'release' | 'volume' | 'command' | 'secret' | 'headers' | 'url' | 'environment' | 'arguments';

export interface OptionRow {
  /** The flag and its value's name, such as `--port N`. Absent for an option that only testbed.yaml has. */
  flag?: string;
  /** Also determines how text is coerced, and whether the flag is repeatable (array, record) or a switch (boolean). */
  schema: z.ZodType;
  /** For `--help`, the JSON Schema and docs/reference.md. */
  help: string;
  /** If absent, a list or map is empty, a boolean is false, and any other value is undefined. */
  default?: unknown;
  /** Describes a default that is computed. */
  defaultHelp?: string;
  content?: Content;
  /** The commands that accept the flag, instead of those of its group. */
  commands?: string[];
  /** For scope `run`: a target may have its own value, in `target.overrides`. */
  perTarget?: true;
  /** For scope `image`: it also applies to a stdio command, if it is set on that target or by a flag. */
  stdio?: true;
  /** Listed first in `--help`. */
  common?: true;
  /** Left out of rerun commands. */
  rerun?: false;
  /** Rejected in testbed.yaml. */
  commandLineOnly?: true;
}

export interface OptionDefinition extends OptionRow {
  group: Group;
  scope: Scope;
}

export function defineOptions<G extends Group, S extends Scope, Rows extends Record<string, OptionRow>>(
  group: G,
  scope: S,
  rows: Rows,
): { [Key in keyof Rows]: Rows[Key] & { group: G; scope: S } } {
  return mapValues(rows, (row) => ({ ...row, group, scope })) as never;
}
