import { memoize, pick } from 'es-toolkit';
import { type ImageTarget, parseOptions, type ServerTarget, type Target } from '../config/options.js';
import { isReportPath, toReportFile } from '../config/report-path.js';
import type { TargetConfig } from '../runner/engine/deployment.js';
import type { RunContext } from '../runner/engine/run-context.js';
import { validatePaths } from '../runner/gate/paths.js';
import { LogSet } from '../runner/io/log-set.js';
import { DiagnosedError, TestbedError, toErrorDetails } from '../runner/model/errors.js';
import type { TargetInfo } from '../runner/model/run-result.js';
import { readReport } from '../runner/report/read.js';
import { configureImage } from './image.js';

type ReleaseConfig = Pick<TargetConfig, 'loadRelease' | 'validate'>;

/** Targets are matched by name. If the report and the run each have one server, their names may differ. */
function findReleasedTarget(
  file: string,
  releasedTargets: TargetInfo[],
  name: string,
  targets: Target[],
): TargetInfo | undefined {
  const releasedServers = releasedTargets.filter(({ side }) => side === 'server');
  const names = targets.flatMap((target) => (target.kind === 'client' ? [] : target.name));
  const isOnlyServer = releasedServers.length === 1 && names.length === 1;
  const released = releasedServers.find((target) => isOnlyServer || target.name === name);
  if (!released && !releasedServers.some((target) => names.includes(target.name))) {
    const actual = releasedServers.map((target) => target.name).join(', ') || 'none';
    throw new TestbedError(`--compare-to ${file} has no target named ${names.join(' or ')}. Its servers: ${actual}.`);
  }
  if (released?.offers.length === 0)
    throw new TestbedError(`--compare-to ${file} has no catalogue of ${released.name}: discovery failed in that run.`);
  return released;
}

/** The released image gets the container and connection settings of `target`, and no proxy. */
function toReleasedImage(target: ServerTarget, image: string): ImageTarget {
  const { name } = target;
  const path = target.kind === 'url' ? new URL(target.url).pathname : undefined;
  const [defaults] = parseOptions({
    targets: { [name]: target.kind === 'stdio' ? { image, stdio: true } : { image, path } },
  }).targets as [ImageTarget];
  const settings =
    target.kind === 'image' ? target : pick(target, ['headers', 'publicHost', 'allowedOrigins', 'secrets']);
  return { ...defaults, ...settings, ...pick(defaults, ['image', 'proxy', 'proxyConfig', 'replicas', 'contracts']) };
}

/** Starts the image only for discovery. */
async function discoverImage(target: ImageTarget, context: RunContext): Promise<Partial<TargetInfo> | undefined> {
  const logs = new LogSet(context.secrets);
  try {
    await using deployment = await configureImage(target).deploy({ ...context, logs });
    await using executor = deployment.createExecutor(context);
    return (await executor.discoverTarget()).info;
  } catch (error) {
    const { message, fix, log = logs.byRole.get('server')?.getTail() ?? '' } = toErrorDetails(error);
    throw new DiagnosedError({ message: `--compare-to ${target.image}: ${message}`, fix, log });
  }
}

/** Returns a function that describes how the release of a target is obtained, if the target has a `compareTo`. */
export function createReleaseConfigurer(
  targets: Target[],
  options: { compareTo?: string; out?: string },
): (target: Target) => ReleaseConfig {
  const readTargets = memoize((file: string) => readReport(file).targets);
  return (target) => {
    const compareTo = target.overrides.compareTo ?? options.compareTo;
    if (!compareTo || target.kind === 'client') return {};
    if (!isReportPath(compareTo))
      return { loadRelease: (context) => discoverImage(toReleasedImage(target, compareTo), context) };
    const file = toReportFile(compareTo);
    validatePaths([{ flag: '--compare-to', path: file }], options.out);
    const findRelease = (): TargetInfo | undefined => findReleasedTarget(file, readTargets(file), target.name, targets);
    return { validate: findRelease, loadRelease: async () => findRelease() };
  };
}
