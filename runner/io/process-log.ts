import type { Readable } from 'node:stream';
import { LIMITS } from '../model/limits.js';
import type { Secrets } from '../model/secrets.js';

const HALF = LIMITS.logBytes / 2;
const TAIL_LINES = 20;

/** The output of a process or container. However much it writes, only the start and the end are held. */
export class ProcessLog {
  readonly #secrets: Secrets;
  #head = '';
  #tail = '';
  #cut = false;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  write(text: string): void {
    if (this.#head.length < HALF) {
      this.#head += text;
      return;
    }
    this.#tail += text;
    if (this.#tail.length > HALF) {
      this.#tail = this.#tail.slice(-HALF / 2);
      this.#cut = true;
    }
  }

  follow(...streams: Readable[]): this {
    for (const stream of streams) stream.setEncoding('utf8').on('data', (text: string) => this.write(text));
    return this;
  }

  getText(): string {
    if (!this.#cut) return this.#secrets.redact(this.#head + this.#tail);
    // The lines on both sides of the cut go too: half a secret would not be recognised.
    const head = this.#head.slice(0, this.#head.lastIndexOf('\n') + 1);
    const tail = this.#tail.includes('\n') ? this.#tail.slice(this.#tail.indexOf('\n')) : '\n';
    return this.#secrets.redact(`${head}[output past the limit of ${LIMITS.logBytes} bytes left out]${tail}`);
  }

  /** The last lines, for a diagnosis. */
  getTail(): string {
    return this.getText().trimEnd().slice(-LIMITS.excerptBytes).split('\n').slice(-TAIL_LINES).join('\n');
  }
}
