/** A listening TCP socket. */
export interface Listener {
  port: number;
  /** Whether only the container itself can reach it. */
  loopback: boolean;
}

const LISTEN_STATE = '0A';
/** 127.0.0.11, on which Docker's resolver listens in every container. */
const RESOLVER_ADDRESS = '0B00007F';
/** 127.0.0.0/8, the same mapped into IPv6, and ::1. The kernel prints each 32-bit word in little-endian order. */
const LOOPBACK_PATTERN = /^(?:(?:0{16}FFFF0000)?[\dA-F]{6}7F|0{24}01000000)$/;

/** Returns the listeners in the text of /proc/net/tcp and /proc/net/tcp6. */
export function parseListeners(tables: string): Listener[] {
  return [...tables.matchAll(/^\s*\d+: ([\dA-F]+):([\dA-F]{4}) \S+ (\w\w) /gm)]
    .filter(([, address, , state]) => state === LISTEN_STATE && address !== RESOLVER_ADDRESS)
    .map(([, address = '', port = '']) => ({
      port: Number.parseInt(port, 16),
      loopback: LOOPBACK_PATTERN.test(address),
    }));
}
