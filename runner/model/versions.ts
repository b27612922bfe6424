import manifest from '../../package.json' with { type: 'json' };

/** The npm aliases under which the bundled releases are installed, the default first. */
export const SUITE_ALIASES = ['conformance-alpha', 'conformance-stable'] as const;

const getPinnedVersion = (alias: (typeof SUITE_ALIASES)[number]): string =>
  manifest.devDependencies[alias].replace(/.*@/, '');

export const SUITE_VERSIONS: string[] = SUITE_ALIASES.map(getPinnedVersion);
export const DEFAULT_SUITE_VERSION: string = getPinnedVersion(SUITE_ALIASES[0]);
export const TESTBED_VERSION: string = manifest.version;
