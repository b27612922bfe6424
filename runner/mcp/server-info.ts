import type { Feature } from '../model/fixture-features.js';
import type { Revision } from '../model/revision.js';
import { isJson, type Json } from './json-rpc.js';

/** The result of reading every page of a list. */
export interface Listing {
  /** Empty when its capability is not declared, or when it failed. */
  items: Json[];
  /** An `UnexpectedResponseError`, a `PaginationLimitError` or a transport error. */
  error?: Error;
}

/** What a server offers at one revision, as found on the direct lane. */
export interface RevisionProfile {
  revision: Revision;
  /** The result of `initialize` or `server/discover`. */
  initializeResult: Json;
  /** Sorted, dotted paths of what it declares, such as `tools`, `tools.listChanged` and `extensions.<id>`. */
  capabilities: string[];
  hasSessions: boolean;
  tools: Listing;
  prompts: Listing;
  resources: Listing;
  resourceTemplates: Listing;
  /** The fixture features that it has. A product server has none. */
  features: Feature[];
}

/** The result of discovery. */
export interface ServerInfo {
  /** One for each covered revision that the server supports and the run selects, oldest first. */
  profiles: RevisionProfile[];
  /** Every revision that it listed or accepted, covered or not. */
  offered: string[];
  /** The unsupported revisions whose handshake got a 5xx status, a crash or no response. */
  failedRevisions: Set<Revision>;
  /** A browser Origin that it accepts. Undefined when it accepts no known Origin. */
  origin?: string;
}

/** Returns the name and version that the server reports, in either wire format. */
export function getServerInfo({ initializeResult: { serverInfo, _meta } }: RevisionProfile): Json | undefined {
  const info = serverInfo ?? (isJson(_meta) && _meta['io.modelcontextprotocol/serverInfo']);
  return isJson(info) ? info : undefined;
}
