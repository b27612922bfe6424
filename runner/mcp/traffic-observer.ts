import type { IncomingMessage } from 'node:http';
import { PassThrough, type Readable } from 'node:stream';
import type { Exchange } from '../model/check.js';
import type { StdioProcess } from '../model/job.js';

export interface ObservedRequest {
  /** Identifies the sender: one for each scenario. */
  client: object;
  method: string;
  headers: [name: string, value: string][];
  body: Buffer;
  exchange: Exchange;
}

/** Receives a copy of the traffic of one lane. It sends nothing, and never delays or ends a stream. */
export interface TrafficObserver {
  /** Called before a request to the MCP endpoint is sent. The returned function gets the unread response. */
  observeRequest(request: ObservedRequest): (response: IncomingMessage) => void;
  /** Called when a stdio process starts. The returned function gets every write to its stdin. */
  observeProcess(stdout: Readable): (input: Buffer) => void;
}

/** Returns `process` with a stdin that `observer` also receives. */
export function attachObserver(process: StdioProcess, observer: TrafficObserver): StdioProcess {
  const stdin = new PassThrough().on('data', observer.observeProcess(process.stdout));
  stdin.pipe(process.stdin);
  return { ...process, stop: () => process.stop(), stdin };
}
