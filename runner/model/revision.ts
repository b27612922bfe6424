export type WireFormatName = 'stateful' | 'stateless';

/** The wire format of each revision that a pinned suite covers, oldest first. */
const REVISION_TABLE = {
  '2025-03-26': 'stateful',
  '2025-06-18': 'stateful',
  '2025-11-25': 'stateful',
  '2026-07-28': 'stateless',
} as const satisfies Record<string, WireFormatName>;

export type Revision = keyof typeof REVISION_TABLE;
export const REVISIONS = Object.keys(REVISION_TABLE) as unknown as readonly [Revision, ...Revision[]];

/** The first revision with no `initialize` and no sessions. */
export const STATELESS_SINCE: Revision = '2026-07-28';

export function isRevision(text: string): text is Revision {
  return (REVISIONS as readonly string[]).includes(text);
}

/** A `revision` that is not in the table has the wire format of the newest one before it. */
export function getWireFormatName(revision: string): WireFormatName {
  return REVISION_TABLE[REVISIONS.findLast((known) => known <= revision) ?? REVISIONS[0]];
}

export function isStateless(revision: string): boolean {
  return getWireFormatName(revision) === 'stateless';
}

/** The address of a page of the specification, such as `basic/transports#security-warning`. */
export function buildSpecUrl(revision: Revision, page: string): string {
  return `https://modelcontextprotocol.io/specification/${revision}/${page}`;
}
