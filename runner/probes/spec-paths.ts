import type { ByRevision } from './probe.js';

export const STREAMABLE_HTTP_SPEC: ByRevision<string> = {
  '2025-03-26': 'basic/transports#streamable-http',
  '2026-07-28': 'basic/transports/streamable-http',
};

export const DNS_REBINDING_SPEC: ByRevision<string> = {
  '2025-03-26': 'basic/transports#security-warning',
  '2026-07-28': 'basic/transports/streamable-http#security-%26-endpoint',
};
