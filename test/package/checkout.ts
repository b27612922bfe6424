import { $ } from 'zx';
import { createScratchDirectory } from '../support/cli.js';
import { copyCheckout } from '../support/copies.js';

/** Creates a git repository with one commit that contains this checkout's working tree. */
export async function createCheckoutRepository() {
  const directory = createScratchDirectory();
  await copyCheckout(directory);
  const git = $({ cwd: directory, quiet: true });
  await git`git init --quiet && git add . && git -c user.name=test -c user.email=test@localhost commit --quiet --message copy`;
  return directory;
}

const NPM_ENV = {
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  // As on a host without a compiler, npm omits the optional addons of ssh2, which are slow to build.
  CC: 'false',
  CXX: 'false',
};

/** Creates a shell in `cwd`, without the `npm run` variables that refer to this checkout. */
export function createShell(cwd: string, extraEnv: Record<string, string> = {}) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_(registry|cache))|GITHUB_|INIT_CWD)/.test(name)),
  );
  const PATH = env.PATH.split(':')
    .filter((directory) => !directory.includes('node_modules'))
    .join(':');
  return $({ cwd, quiet: true, env: { ...env, ...NPM_ENV, PATH, NO_COLOR: '1', ...extraEnv } });
}
