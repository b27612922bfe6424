// Usage: [PORT=3000] tsx main.ts [--stdio] [NAME OF A CASE]
import { parseArgs } from 'node:util';
import { CASES } from './cases/index.js';
import { startSpecServer } from './http.js';
import { serveStdio } from './stdio.js';

const { values, positionals } = parseArgs({ options: { stdio: { type: 'boolean' } }, allowPositionals: true });
const [name] = positionals;
const behavior = name ? CASES.find((candidate) => candidate.name === name)?.behavior : {};
if (!behavior) throw new Error(`No case is named "${name}".`);

if (values.stdio) {
  serveStdio(behavior, process.stdin, process.stdout, process.exit);
} else {
  const { url } = await startSpecServer(behavior, Number(process.env.PORT ?? 3000), () => process.exit(1));
  console.error(`listening on ${url}`);
}
