import type { RevisionProfile } from '../mcp/server-info.js';
import type { Lane, Reason } from '../model/check.js';
import type { Feature } from '../model/fixture-features.js';
import type { Revision } from '../model/revision.js';

/** Both ends are inclusive. */
export interface RevisionRange {
  since?: Revision;
  until?: Revision;
}

/** The conditions under which a check applies. Every given field must hold. */
export interface Prerequisites {
  revisions?: RevisionRange;
  transport?: 'http' | 'stdio';
  lane?: Lane;
  /** Dotted paths into the server's capabilities, such as `resources.subscribe`. */
  capabilities?: string[];
  /** At least one of these capabilities. */
  someCapability?: string[];
  feature?: Feature;
  /** Whether the server must issue an `Mcp-Session-Id`, or must not. The stdio bridge always issues one. */
  session?: boolean;
  /** The check relies on state that replicas would have to share. */
  sharedMemory?: true;
  /** The server runs as several replicas. */
  replicas?: true;
  /** Runs at the newest applicable revision only. A probe with `once` is reported under the revision `any`. */
  once?: true;
}

/** A server at one revision, on one lane. */
export interface ApplicabilityContext {
  profile: RevisionProfile;
  transport: 'http' | 'stdio';
  lane?: Lane;
  replicas: number;
  /** Whether the server accepts, or is configured to accept, some browser Origin. */
  admitsOrigin: boolean;
  /** Every feature and capability is required, so a missing one is a failure. */
  requireFixtures: boolean;
}

export interface UnmetPrerequisite {
  message: string;
  reason: Reason;
}

export function isInRevisionRange(revision: Revision, { since, until }: RevisionRange = {}): boolean {
  return revision >= (since ?? revision) && revision <= (until ?? revision);
}

/** Formats a range as `from 2025-06-18`, `until 2025-11-25`, both, or `at 2025-11-25`. */
export function formatRevisionRange({ since, until }: RevisionRange): string {
  if (since && since === until) return `at ${since}`;
  return [since && `from ${since}`, until && `until ${until}`].filter(Boolean).join(' ');
}

/** Returns why a check does not apply, or undefined when it does. */
export function findUnmetPrerequisite(
  prerequisites: Prerequisites,
  context: ApplicabilityContext,
): UnmetPrerequisite | undefined {
  const { revisions, transport, lane, session, feature, someCapability, capabilities } = prerequisites;
  const { profile, replicas } = context;
  const build = (code: string, message: string, subject?: string): UnmetPrerequisite => ({
    message,
    reason: { code, ...(subject && { subject }) },
  });
  if (revisions && !isInRevisionRange(profile.revision, revisions)) {
    return build('other-revision', `The requirement applies ${formatRevisionRange(revisions)}.`);
  }
  if (transport && transport !== context.transport) {
    return build('other-transport', `Applies to the ${transport === 'http' ? 'HTTP' : 'stdio'} transport only.`);
  }
  if (lane && lane !== context.lane) return build('other-lane', `Applies to the ${lane} lane only.`);
  if (session && !profile.hasSessions) return build('no-sessions', 'The server keeps no sessions.');
  if (session === false && profile.hasSessions) return build('has-sessions', 'The server keeps sessions.');
  if (prerequisites.sharedMemory && replicas > 1) {
    return build('needs-shared-memory', 'The check would require the replicas to share memory.');
  }
  if (prerequisites.replicas && replicas < 2) return build('single-replica', 'There is only one replica.');
  if (context.requireFixtures) return undefined;
  if (feature && !profile.features.includes(feature)) {
    return build('no-fixtures', `The server has no "${feature}" fixtures.`, feature);
  }
  if (someCapability?.every((path) => !profile.capabilities.includes(path))) {
    const names = someCapability.join(', ');
    return build('no-capability', `The server declares none of these capabilities: ${names}.`, names);
  }
  const missing = capabilities?.find((path) => !profile.capabilities.includes(path));
  if (missing) return build('no-capability', `The server does not declare the ${missing} capability.`, missing);
  return undefined;
}
