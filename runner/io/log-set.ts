import type { Secrets } from '../model/secrets.js';
import { ProcessLog } from './process-log.js';

/** The logs of one target's processes and containers, by role, such as `server` or `proxy`. */
export class LogSet {
  readonly byRole = new Map<string, ProcessLog>();

  constructor(private readonly secrets: Secrets) {}

  getLog(role: string): ProcessLog {
    const log = this.byRole.get(role) ?? new ProcessLog(this.secrets);
    this.byRole.set(role, log);
    return log;
  }
}
