import type { Json } from '../mcp/json-rpc.js';
import { CLIENT_CAPABILITIES } from '../mcp/wire-format.js';
import type { Revision } from '../model/revision.js';

/** The revision that divided sampling and elicitation into modes. */
export const MODES_SINCE: Revision = '2025-11-25';

/** With these, a server shows the sampling and elicitation requests that it would make of a full client. */
export function getFullCapabilities(revision: Revision): Json {
  return revision < MODES_SINCE ? CLIENT_CAPABILITIES : { sampling: { tools: {} }, elicitation: { form: {}, url: {} } };
}
