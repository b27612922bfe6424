import { buildHandshakeRequest } from '../mcp/session.js';
import { type LaneClients, overrideHeader, trySendRequest } from './lane-clients.js';
import type { ProxyFault } from './proxy-faults.js';

const FOREIGN_HOSTNAME = 'foreign.invalid';

/** A request header that the server validates, and the fault of a proxy that hides the header from it. */
export interface HeaderGuard {
  header: 'Host' | 'Origin';
  foreignValue: string;
  fault: ProxyFault;
}

const HEADER_GUARDS: HeaderGuard[] = [
  {
    header: 'Host',
    foreignValue: FOREIGN_HOSTNAME,
    fault: { behavior: "rewrites or hides Host, so a foreign one gets past the server's guard", fixKey: 'host' },
  },
  {
    header: 'Origin',
    foreignValue: `http://${FOREIGN_HOSTNAME}`,
    fault: { behavior: "blanks or hides Origin, so a foreign one gets past the server's guard", fixKey: 'origin' },
  },
];

/** Returns the guards that reject a handshake with a foreign value on the direct lane, but not through the proxy. */
export async function findBypassedGuards({ direct, proxied, profile }: LaneClients): Promise<HeaderGuard[]> {
  const bypassedGuards: HeaderGuard[] = [];
  for (const guard of HEADER_GUARDS) {
    const request = overrideHeader(buildHandshakeRequest(profile.revision), guard.header, guard.foreignValue);
    const [directResponse, proxiedResponse] = await Promise.all([
      trySendRequest(direct, request),
      trySendRequest(proxied, request),
    ]);
    if (directResponse && !directResponse.result && proxiedResponse?.result) bypassedGuards.push(guard);
  }
  return bypassedGuards;
}
