// Builds the runner and fixture images of a release: publish-images.ts REPOSITORY TAG [--push] [--platform LIST]
import { parseArgs } from 'node:util';
import { $ } from 'zx';
import { TESTBED_VERSION } from '../runner/model/versions.js';
import { packageRoot } from '../runner/util/paths.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { push: { type: 'boolean' }, platform: { type: 'string' } },
});
const [repository, tag] = positionals;
if (!repository || tag !== `v${TESTBED_VERSION}`) {
  console.error(`Expected REPOSITORY and the tag v${TESTBED_VERSION}, which is the version in package.json.`);
  process.exit(2);
}

// A prerelease does not move `latest`.
const versions = TESTBED_VERSION.includes('-') ? [TESTBED_VERSION] : [TESTBED_VERSION, 'latest'];
const flags = [values.push ? '--push' : '--load', ...(values.platform ? ['--platform', values.platform] : [])];
for (const target of ['fixture', 'runner']) {
  const tags = versions.flatMap((version) => ['--tag', `${repository.toLowerCase()}/${target}:${version}`]);
  const label = `org.opencontainers.image.version=${TESTBED_VERSION}`;
  await $({
    stdio: 'inherit',
  })`docker buildx build --target ${target} ${tags} --label ${label} ${flags} ${packageRoot}`;
}
