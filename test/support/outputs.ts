import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Returns the names of a run's outputs (the terminal, and each file in `out`) that match `pattern`. */
export function listOutputsMatching({ output, out }: { output: string; out: string }, pattern: RegExp) {
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]);
  return [['terminal', output], ...texts].filter(([, text]) => pattern.test(text)).map(([name]) => name);
}
