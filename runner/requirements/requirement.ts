import { isStateless, REVISIONS, type Revision } from '../model/revision.js';

export type Transport = 'http' | 'stdio';

/** Where a requirement applies, and where the specification states it. An absent member does not restrict. */
interface Scope {
  /** A page and anchor of the specification, or an absolute URL. */
  specPath: string;
  /** Replaces `specPath` from 2026-07-28, which moved several pages. */
  statelessSpecPath?: string;
  since?: Revision;
  until?: Revision;
  transport?: Transport;
  /** A dotted server capability. */
  capability?: string;
  /** An optional part of the protocol that the server uses. */
  condition?: 'authorization' | 'sessions';
}

/** The level, as the key of the summary. `mustSince` is the revision that raised a SHOULD to a MUST. */
type Statement = { must: string } | { should: string; mustSince?: Revision };

export type Verification =
  /** Names of the form `SCENARIO:CHECK`. */
  | { checks: string[] }
  /** A black-box test could observe it, and none does yet. The text says what a check would need. */
  | { unchecked: string }
  /** Why a black-box test cannot observe it. */
  | { unobservable: string };

export type Requirement = Scope & Statement & Verification & { id: string };

export interface RequirementSection {
  title: string;
  requirements: Requirement[];
}

/** Expands rows, keyed by id, that share a scope. A row may override members of the scope. */
export function defineRequirements(
  scope: Scope,
  rows: Record<string, Partial<Scope> & Statement & Verification>,
): Requirement[] {
  return Object.entries(rows).map(([id, row]) => ({ id, ...scope, ...row }));
}

export function listRevisions({ since, until }: Requirement): Revision[] {
  return REVISIONS.filter((revision) => revision >= (since ?? revision) && revision <= (until ?? revision));
}

export function getSummary(requirement: Requirement): string {
  return 'must' in requirement ? requirement.must : requirement.should;
}

export function getSpecPath({ specPath, statelessSpecPath }: Requirement, revision: Revision): string {
  return isStateless(revision) ? (statelessSpecPath ?? specPath) : specPath;
}
