import { TestbedError } from '../runner/model/errors.js';
import type { Settings } from './coerce.js';
import { getProxyServiceUrl } from './compose-service.js';
import type { Invocation } from './flags.js';
import { pickOptions } from './schema.js';
import { FIXTURE, toTargetName } from './targets.js';

/** Creates a target for each distinct value. Names that would collide get a numeric suffix. */
export function createNamedTargets<Value, Target>(
  values: Value[],
  getName: (value: Value) => string,
  createTarget: (value: Value) => Target,
): Record<string, Target> {
  const targets = new Map<string, [string, Target]>();
  for (const value of new Set(values)) {
    let name = getName(value);
    for (let suffix = 2; targets.has(name.toLowerCase()); suffix++) name = `${getName(value)}-${suffix}`;
    targets.set(name.toLowerCase(), [name, createTarget(value)]);
  }
  return Object.fromEntries(targets.values());
}

/** Returns the targets that a command line defines with its operands and `flags`. */
export function getCommandTargets({ command, operands }: Invocation, flags: Settings): Record<string, Settings> {
  const { url, start, stdio } = flags;
  if (command === 'client') {
    return flags.command === undefined ? { [FIXTURE]: { bundled: 'client' } } : { client: { command: flags.command } };
  }
  if (command === 'image') {
    if (operands.length === 0) return { [FIXTURE]: { bundled: 'image', stdio } };
    return createNamedTargets(operands, toTargetName, (image) => ({ image, stdio }));
  }
  if (command === 'compose') {
    const [service = ''] = operands;
    return { [service]: { compose: service, ...pickOptions(flags, { group: 'Compose' }) } };
  }
  if (command === 'contract') {
    if (!Array.isArray(url)) throw new TestbedError('`contract` requires --url, once for each server.');
    return createNamedTargets(
      url,
      () => 'server',
      (value) => ({ url: value }),
    );
  }
  if (command === 'authorization') {
    if (url === undefined) throw new TestbedError("`authorization` requires --url, the server's issuer URL.");
    return { authorization: { authorizationServer: url } };
  }
  if (url !== undefined || stdio !== undefined) return { server: { url, start, stdio } };
  if (start !== undefined) throw new TestbedError('--start requires --url, the URL at which the server will listen.');
  return { [FIXTURE]: { bundled: command === 'server' || getProxyServiceUrl() ? 'server' : 'both' } };
}
