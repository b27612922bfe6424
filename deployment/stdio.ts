import { findSecretsInEnv } from '../config/find-secrets.js';
import type { StdioTarget } from '../config/targets.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import { startProcessGroup } from '../runner/io/process-group.js';
import type { StdioServer } from '../runner/model/job.js';
import { quoteShellArguments } from '../runner/util/shell.js';
import { readEnvFile } from './docker/env-file.js';
import { createLocalDeployment, getServerConfig } from './server.js';

export function createStdioServer(command: string, env?: NodeJS.ProcessEnv): StdioServer {
  return { launch: async () => startProcessGroup(command, { env }) };
}

/** A stdio server that a shell command starts, once for each session. */
export function configureStdio(target: StdioTarget): TargetConfig {
  return {
    ...getServerConfig(target),
    async deploy(context) {
      const env = Object.assign({}, ...target.envFile.map(readEnvFile), target.env);
      for (const secret of findSecretsInEnv(env)) context.secrets.add(secret);
      const command = [target.command.trimEnd(), quoteShellArguments(target.args)].filter(Boolean).join(' ');
      return createLocalDeployment(target, { server: createStdioServer(command, env) }, context);
    },
  };
}
