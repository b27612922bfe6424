import { isJson } from '../../mcp/json-rpc.js';
import type { RawCheck } from '../results.js';

/** The checks whose `details.result` is the final result of a fixture tool that must succeed. */
const FINAL_RESULT_CHECK = /^(tools-call-(?!error$).+|sep-2322-.+-complete|sep-2322-multi-round-r3)$/;
/** Text that a scenario's description requires in the final result, by check id. */
const REQUIRED_TEXTS: Record<string, string> = { 'sep-2322-request-state-complete': 'state-ok' };

/** Returns what is wrong with a fixture's result that the suite passed. The suite reads neither `isError` nor the text. */
export function findResultDefect({ id, details }: RawCheck): { expected: string; actual: string } | undefined {
  const result = details?.result;
  if (!FINAL_RESULT_CHECK.test(id) || !isJson(result)) return undefined;
  if (result.isError === true) return { expected: 'a successful result', actual: 'a result with isError' };
  const requiredText = REQUIRED_TEXTS[id];
  const blocks = Array.isArray(result.content) ? result.content.filter(isJson) : [];
  if (!requiredText || blocks.some(({ text }) => String(text).includes(requiredText))) return undefined;
  return { expected: `text that contains "${requiredText}"`, actual: 'a result without it' };
}
