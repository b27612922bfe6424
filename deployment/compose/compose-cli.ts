import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { mapValues } from 'es-toolkit';
import { raceSignal } from 'race-signal';
import { findSecretsInArguments, findSecretsInEnv } from '../../config/find-secrets.js';
import type { ComposeTarget } from '../../config/targets.js';
import { startProcessGroup } from '../../runner/io/process-group.js';
import type { ProcessLog } from '../../runner/io/process-log.js';
import { DiagnosedError } from '../../runner/model/errors.js';
import type { ComposeModel } from './model.js';

/** Runs `docker compose` for one project name. */
export class ComposeCli {
  constructor(
    readonly projectName: string,
    private readonly options: Pick<ComposeTarget, 'composeFiles' | 'projectDirectory' | 'envFile' | 'profiles'>,
    private readonly log: ProcessLog,
  ) {}

  /** Returns the user's project as Compose resolves it: its active services, `services`, and their dependencies. */
  async readProject(services: string[], signal: AbortSignal): Promise<ComposeModel> {
    const { composeFiles, profiles } = this.options;
    const flags = [
      ...composeFiles.map((file) => `--file=${file}`),
      ...profiles.map((profile) => `--profile=${profile}`),
    ];
    const readModel = async (names: string[]): Promise<ComposeModel> =>
      JSON.parse(await this.#runCommand(flags, ['config', '--format=json', '--', ...names], signal));
    // Naming a service activates its profiles, but also omits every service that it does not depend on.
    const named = await readModel(services);
    const active = await readModel([]);
    const keys = ['services', 'networks', 'volumes', 'secrets', 'configs'] as const;
    return { ...named, ...Object.fromEntries(keys.map((key) => [key, { ...active[key], ...named[key] }])) };
  }

  /** Returns the secrets in the environment and commands of `model`, in which a literal $ is written as $$. */
  listSecrets({ services }: ComposeModel): string[] {
    const unescapeValue = (value: string | null): string => (value ?? '').split('$$').join('$');
    return Object.values(services).flatMap(({ environment = {}, command }) => [
      ...findSecretsInEnv(mapValues(environment, unescapeValue)),
      ...findSecretsInArguments(command?.map(unescapeValue) ?? []),
    ]);
  }

  /** Runs `command` on `model`. The model contains secrets, so it is passed on stdin and never written to a file. */
  async applyModel(model: ComposeModel, command: string[], signal: AbortSignal): Promise<void> {
    this.log.write(await this.#runCommand(['--file=-'], command, signal, JSON.stringify(model)));
  }

  async #runCommand(flags: string[], command: string[], signal: AbortSignal, input?: string): Promise<string> {
    signal.throwIfAborted();
    const { envFile, composeFiles, projectDirectory = composeFiles[0] && dirname(composeFiles[0]) } = this.options;
    const projectFlags = envFile.map((file) => `--env-file=${file}`);
    if (projectDirectory) projectFlags.push(`--project-directory=${projectDirectory}`);
    const commonFlags = ['--ansi=never', `--project-name=${this.projectName}`, ...projectFlags];
    const compose = startProcessGroup(['docker', 'compose', ...commonFlags, ...flags, ...command]);
    try {
      compose.stdin.end(input);
      this.log.follow(compose.stderr);
      const [stdout, description] = await raceSignal(Promise.all([text(compose.stdout), compose.ended]), signal);
      if (compose.child.exitCode === 0) return stdout;
      throw new DiagnosedError({
        message: `\`docker compose ${command[0]}\` ${description}.`,
        fix: compose.child.pid ? undefined : 'Install the Docker CLI and its Compose plugin.',
        log: this.log.getTail(),
      });
    } finally {
      await compose.stop();
    }
  }
}
