import { posix } from 'node:path';
import { mapValues } from 'es-toolkit';
import type { ComposeTarget } from '../../config/targets.js';
import { TestbedError } from '../../runner/model/errors.js';
import type { IssuerSettings } from '../../runner/model/oauth.js';
import { getIssuerPlaceholders } from '../../runner/oauth/issuer-settings.js';
import { expandEnvPlaceholders } from '../docker/placeholders.js';
import { ARBITRARY_UID } from '../docker/restrictions.js';
import { ISSUER_CA_PATH } from '../docker/server-spec.js';
import type { ComposeModel, ComposeService } from './model.js';

interface Overrides {
  issuer?: IssuerSettings;
  /** A container port to publish at a random host port, for contracts. */
  publish?: { host_ip: string; target: number };
}

/** Applies the options of `target` to the service under test. */
export function applyOverrides(
  model: ComposeModel,
  target: ComposeTarget,
  { issuer, publish }: Overrides,
): ComposeModel {
  const { restricted, readOnly, user = restricted ? ARBITRARY_UID : undefined } = target;
  const service = model.services[target.service] as ComposeService;
  if (publish && !publish.target)
    throw new TestbedError(`A contract requires --port, because ${target.service} declares no port.`);
  // Compose interpolates the model again, so a literal $ is written as $$.
  const env = mapValues(expandEnvPlaceholders(target.env, getIssuerPlaceholders(issuer, ISSUER_CA_PATH)), (value) =>
    value.split('$').join('$$'),
  );
  const overridden: ComposeService = {
    ...service,
    environment: { ...service.environment, ...env },
    ...(publish && { ports: [publish] }),
    // The issuer's CA is copied into this anonymous volume, which is writable even if the root filesystem is not.
    ...(issuer?.tls && {
      volumes: [...(service.volumes ?? []), { type: 'volume', target: posix.dirname(ISSUER_CA_PATH) }],
    }),
    ...(user && { user }),
    ...((restricted || readOnly) && { read_only: true }),
    ...(restricted && { cap_drop: ['ALL'], cap_add: [] }),
  };
  return { ...model, services: { ...model.services, [target.service]: overridden } };
}
