import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** One request to a mock server. The recorder writes the fields of one `index` in parts, as they become known. */
export interface RecordedRequest {
  index: number;
  method?: string;
  path?: string;
  rawHeaders?: string[];
  body?: string;
  status?: number;
}

export function getTrafficPath(directory: string, port: number | string): string {
  return join(directory, `traffic-${port}.jsonl`);
}

/** Returns the requests that the mock server at `url` received, in order. */
export function readTraffic(directory: string, url: string): RecordedRequest[] {
  const file = getTrafficPath(directory, new URL(url).port);
  const requests: RecordedRequest[] = [];
  // The text after the last line break is incomplete.
  for (const line of existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []) {
    const part: RecordedRequest = JSON.parse(line);
    requests[part.index] = { ...requests[part.index], ...part };
  }
  return requests;
}
