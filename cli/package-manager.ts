import { existsSync } from 'node:fs';

export interface PackageManager {
  name: string;
  lockfile: string;
  /** Installs exactly what the lockfile lists. */
  installCommand: string;
  /** Starts the installed mcp-testbed. */
  runCommand: string;
}

export const NPM: PackageManager = {
  name: 'npm',
  lockfile: 'package-lock.json',
  installCommand: 'npm ci',
  // Without --no, npx would download a package of this name if it is not installed.
  runCommand: 'npx --no -- mcp-testbed',
};

const PACKAGE_MANAGERS: PackageManager[] = [
  NPM,
  {
    name: 'pnpm',
    lockfile: 'pnpm-lock.yaml',
    installCommand: 'pnpm install --frozen-lockfile',
    runCommand: 'pnpm exec mcp-testbed',
  },
  { name: 'yarn', lockfile: 'yarn.lock', installCommand: 'yarn install --immutable', runCommand: 'yarn mcp-testbed' },
];

/** Returns the package manager that started this process, if any. */
export function findParentPackageManager(env: NodeJS.ProcessEnv): PackageManager | undefined {
  return PACKAGE_MANAGERS.find(({ name }) => env.npm_config_user_agent?.startsWith(`${name}/`));
}

/** Returns the package manager of the project in the current directory. A workspace's package has no lockfile. */
export function getProjectPackageManager(): PackageManager {
  return PACKAGE_MANAGERS.find(({ lockfile }) => existsSync(lockfile)) ?? findParentPackageManager(process.env) ?? NPM;
}
