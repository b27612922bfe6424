import type { ImageTarget } from '../../config/options.js';
import { RESTRICTIONS, type Restriction } from '../../runner/engine/replica.js';
import type { ContainerSpec } from './container.js';

/** A UID that is in no image's user database. Without a group, the engine uses GID 0, as Kubernetes does. */
export const ARBITRARY_UID = '54321';

type RestrictionOptions = Pick<ImageTarget, 'restricted' | 'readOnly'>;

export function listRequiredRestrictions({ restricted, readOnly }: RestrictionOptions): Restriction[] {
  return restricted ? [...RESTRICTIONS] : readOnly ? ['read-only'] : [];
}

export function applyRestrictions<Spec extends Pick<ContainerSpec, 'user' | 'hostConfig'>>(
  spec: Spec,
  restrictions: Restriction[],
  user = ARBITRARY_UID,
): Spec {
  return {
    ...spec,
    ...(restrictions.includes('non-root') && { user }),
    hostConfig: {
      ...spec.hostConfig,
      ...(restrictions.includes('read-only') && { ReadonlyRootfs: true }),
      ...(restrictions.includes('no-capabilities') && { CapDrop: ['ALL'], CapAdd: [] }),
    },
  };
}
