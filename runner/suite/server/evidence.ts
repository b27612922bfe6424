import { findHeader } from '../../mcp/headers.js';
import { findRpcMethod } from '../../mcp/json-rpc.js';
import type { Exchange } from '../../model/check.js';
import type { RawCheck } from '../results.js';

/** Scores how likely `raw` is about an exchange. The suite links neither, but its details quote parts of the exchange. */
function scoreRelevance({ request, response, error }: Exchange, raw: RawCheck): number {
  const details = JSON.stringify(raw.details ?? {});
  const method = findRpcMethod(request.body) ?? request.method;
  const id = /"id":(\d+|"[^"]*")/.exec(request.body)?.[0];
  const status = raw.details?.statusCode ?? raw.details?.responseStatus;
  const isSetup = /^(GET|DELETE|initialize|notifications\/initialized)$/.test(method);
  const weightedMatches: [isMatch: boolean, weight: number][] = [
    [!!id && (details.includes(`${id},`) || details.includes(`${id}}`)), 16],
    [findHeader(Object.entries(request.headers), 'host') === raw.details?.hostHeader, 16],
    [raw.id.includes('unsupported-version') && /protocolVersion":"(?!\d{4}-)/.test(request.body), 16],
    [response !== undefined && response.status === status, 8],
    [`${raw.errorMessage} ${raw.description}`.includes(method), 4],
    [!isSetup && (!!error || !response), 3],
    [!!error || (request.method === 'POST' && (response?.status ?? 500) >= 400), 2],
    [!isSetup, 1],
  ];
  return weightedMatches.reduce((sum, [isMatch, weight]) => sum + (isMatch ? weight : 0), 0);
}

/** Returns the exchange that a failed check is most likely about. Of exchanges with equal scores, the latest wins. */
export function selectExchanges(raw: RawCheck, exchanges: Exchange[]): Exchange[] {
  const scores = exchanges.map((exchange) => scoreRelevance(exchange, raw));
  const best = exchanges[scores.lastIndexOf(Math.max(...scores))];
  return best ? [best] : [];
}
