import type { EventEmitter } from 'node:events';
import type { Json } from '../../mcp/json-rpc.js';
import type { Exchange } from '../../model/check.js';
import { isStateless, type Revision } from '../../model/revision.js';
import type { ClientRequest, Connection } from './connection.js';
import type { TrafficCheckId, TrafficResults, Violation } from './results.js';

/** What the streams of one lane share. */
export interface LaneState {
  results: TrafficResults;
  /** Emits the method of each notification that needs a capability. */
  notifications: EventEmitter;
  /** From the latest result of `server/discover`. */
  discoveredCapabilities?: Json;
  /** Whether a result of `server/discover` had `serverInfo`. */
  hasServerInfo?: boolean;
}

/** A channel from the server: a response body, or stdout. */
export interface ServerStream {
  /** `resumed` is a GET with `Last-Event-ID`, and `rejection` is a response with an error status. */
  kind: 'post' | 'get' | 'resumed' | 'rejection' | 'stdio';
  /** The HTTP status, if there is one. */
  status?: number;
  lane: LaneState;
  connection: Connection;
  /** The requests that it may answer. */
  requests: ClientRequest[];
  /** The revision of a message that answers no request. */
  revision: Revision | undefined;
  /** It answers malformed input, so its ids need not match. */
  hasInvalidInput: boolean;
  /** It has carried a message before the current one. */
  hasMessages?: boolean;
  getExchange(request?: ClientRequest): Exchange;
}

/** Applies rules to one server message, and records their outcomes. */
export class Inspection {
  revision: Revision | undefined;

  /** `request` is the one that the message answers. */
  constructor(
    readonly stream: ServerStream,
    readonly label: string,
    readonly request?: ClientRequest,
  ) {
    this.revision = request ? request.revision : stream.revision;
  }

  get isStateless(): boolean {
    return isStateless(this.revision ?? '');
  }

  /** Records that the rule `id` applied, and returns whether it held. */
  report(id: TrafficCheckId, violation: Violation | undefined): boolean {
    const { stream, label, request, revision } = this;
    stream.lane.results.record(
      revision,
      id,
      violation && { ...violation, label, exchange: stream.getExchange(request) },
    );
    return !violation;
  }

  verify(id: TrafficCheckId, condition: unknown, violation: Violation): boolean {
    return this.report(id, condition ? undefined : violation);
  }
}
