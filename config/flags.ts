import { GROUP_COMMANDS, type OptionDefinition } from './option-definition.js';
import { DEFINITIONS } from './schema.js';

export interface Flag extends OptionDefinition {
  /** The option's key in testbed.yaml. */
  key: string;
  name: string;
  /** The name of the flag's value in `--help`. Absent for a switch. */
  valueName?: string;
  commands: string[];
}

/** A parsed command line, before validation. */
export interface Invocation {
  command: string;
  /** Images, directories or a contract file. */
  operands: string[];
  /** The arguments after `--`. */
  args: string[];
  /** The values of each flag, in order. A switch has the value `true`. */
  flags: Map<Flag, string[]>;
  config?: string;
}

export const FLAGS: Flag[] = Object.entries(GROUP_COMMANDS).flatMap(([group, commands]) =>
  [...DEFINITIONS].flatMap(([key, definition]) => {
    const [name, valueName] = definition.flag?.split(' ') ?? [];
    if (!name || definition.group !== group) return [];
    const stdioCommands = definition.stdio ? ['server'] : [];
    return [
      { ...definition, key, name, valueName, commands: [...(definition.commands ?? commands), ...stdioCommands] },
    ];
  }),
);

export function findFlag(key: PropertyKey | undefined): Flag | undefined {
  return FLAGS.find((flag) => flag.key === key);
}

/** Returns an option's help text, with its default. */
export function formatHelp({ help, default: defaultValue, defaultHelp }: OptionDefinition): string {
  const defaultText = defaultHelp ?? defaultValue;
  return defaultText === undefined ? help : `${help} (default: ${defaultText})`;
}
