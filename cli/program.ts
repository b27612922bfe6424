import { Command, Option } from 'commander';
import { uniqBy } from 'es-toolkit';
import { FLAGS, type Flag, findFlag, formatHelp, type Invocation } from '../config/flags.js';
import { listOf, url } from '../config/value-schemas.js';
import { TestbedError } from '../runner/model/errors.js';
import { TESTBED_VERSION } from '../runner/model/versions.js';

interface CommandDefinition {
  usage: string;
  help: string;
  /** Flags whose meaning in this command differs from their row in the option table, by key. */
  variants?: Record<string, Partial<Flag>>;
}

export const COMMANDS: CommandDefinition[] = [
  { usage: 'run', help: 'test the targets in testbed.yaml, or else the bundled fixture and client (default command)' },
  { usage: 'server', help: 'test a URL or a stdio command (default: the fixture)' },
  { usage: 'client', help: 'test a client (default: the reference client)' },
  {
    usage: 'image [IMAGE...]',
    help: "test images (default: the fixture's); arguments after -- replace the image's CMD",
    variants: { stdio: { valueName: undefined, help: 'the image uses the stdio transport' } },
  },
  {
    usage: 'compose <SERVICE>',
    help: 'test a service of your Compose project, on an isolated copy',
    variants: { envFile: { help: 'a file of variables for interpolation, as in docker compose --env-file' } },
  },
  {
    usage: 'contract <FILE>',
    help: 'test your own tools against a contract',
    variants: { url: { schema: listOf(url), help: 'a server to test against the contract' } },
  },
  {
    usage: 'authorization',
    help: 'test an OAuth authorization server',
    variants: { url: { help: "the server's issuer URL" } },
  },
  { usage: 'list', help: 'print the selected scenarios' },
  { usage: 'report <DIR...>', help: 'merge stored results and apply the gate' },
  {
    usage: 'init [IMAGE]',
    help: 'write testbed.yaml, a baseline, a Compose service and a workflow',
    variants: { revisions: { help: 'pin this revision', defaultHelp: '2025-11-25' } },
  },
];

export interface FixtureFlags {
  port?: string;
  host?: string;
  stdio?: boolean;
}

export interface Actions {
  invoke(invocation: Invocation): Promise<void>;
  serveFixture(flags: FixtureFlags): Promise<void>;
  /** Receives the invocation before its flags are parsed into it, so that it is available after a usage error. */
  onCommand?(invocation: Invocation): void;
}

const COMMON_HEADING = 'Common options:';

function addCommand(program: Command, definition: CommandDefinition, args: string[], actions: Actions): void {
  const command = program.command(definition.usage).description(definition.help);
  const invocation: Invocation = { command: command.name(), operands: [], args, flags: new Map() };
  const flags = uniqBy(
    [
      ...Object.entries(definition.variants ?? {}).map(([key, variant]) => ({
        ...(findFlag(key) as Flag),
        ...variant,
      })),
      ...FLAGS.filter(({ commands }) => commands.includes(command.name())),
    ],
    ({ key }) => key,
  );
  const addFlag = (flag: Flag): void => {
    const option = new Option(flag.valueName ? `${flag.name} <${flag.valueName}>` : flag.name, formatHelp(flag));
    command.addOption(option.helpGroup(flag.common ? COMMON_HEADING : `${flag.group}:`));
    command.on(`option:${option.name()}`, (value = 'true') => {
      invocation.flags.set(flag, [...(invocation.flags.get(flag) ?? []), value]);
    });
  };
  command.optionsGroup(COMMON_HEADING);
  flags.filter(({ common }) => common).forEach(addFlag);
  if (command.name() !== 'init') {
    command.option('--config <FILE>', 'read settings from this file', (file) => (invocation.config = file));
  }
  command.helpOption('-h, --help', 'print this help');
  flags.filter(({ common }) => !common).forEach(addFlag);
  program.hook('preSubcommand', (_, selected) => void (selected === command && actions.onCommand?.(invocation)));
  command.action(() => actions.invoke({ ...invocation, operands: command.args }));
}

/** Parses `argv` and calls its action. Help and usage errors are printed, and then thrown as a CommanderError. */
export async function runProgram(argv: string[], actions: Actions): Promise<void> {
  const separatorIndex = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [ownArguments, args] = [argv.slice(0, separatorIndex), argv.slice(separatorIndex + 1)];
  if (!ownArguments[0] || /^-(?!(h|V|-help|-version)$)/.test(ownArguments[0])) ownArguments.unshift('run');

  const program = new Command('mcp-testbed')
    .description('Tests MCP servers, clients and images against the specification.')
    .version(TESTBED_VERSION)
    .exitOverride()
    .showHelpAfterError('(--help shows the usage)')
    // The value of a misspelled --header=VALUE is still a secret.
    .configureOutput({ outputError: (text, write) => write(text.replace(/(unknown option '[^=]*)=[\s\S]*'/, "$1'")) })
    .addHelpText('after', '\nExit codes: 0 pass, 1 fail, 2 error (no verdict).')
    .hook('preAction', () => {
      if (args.length > 0 && ownArguments[0] !== 'image')
        throw new TestbedError('Only `image` takes arguments after --.');
    });
  for (const definition of COMMANDS) addCommand(program, definition, args, actions);
  program
    .command('fixture')
    .description('serve the fixture')
    .option('--port <N>', 'the port, or 0 for any free port (default: 3000)')
    .option('--host <H>', 'the address to listen on (default: 127.0.0.1)')
    .option('--stdio', 'use the stdio transport')
    .action(actions.serveFixture);
  await program.parseAsync(ownArguments, { from: 'user' });
}
