import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { readOptionsFromEnv } from './options.js';

const options = readOptionsFromEnv(process.env);

/** Writes each tool call or resource read to stderr, for container logs, and to the file that USES_FILE names. */
function onUse(use: string) {
  console.error(`USED ${use}`);
  if (process.env.USES_FILE) appendFileSync(process.env.USES_FILE, `${use}\n`);
}

/** The HTTP requests that complete before an exit. */
const responses = [];
subscribe('http.server.request.start', ({ request, response }) => {
  if (request.method === 'POST' && request.headers['mcp-method'] !== 'subscriptions/listen')
    responses.push(once(response, 'close'));
});
process.on(
  'SIGTERM',
  () => options.fault === 'ignores-sigterm' || Promise.allSettled(responses).then(() => process.exit(0)),
);

if (options.kind?.endsWith('stdio')) {
  const { serveProductOnStdio } = await import('./stdio.js');
  await serveProductOnStdio(options, onUse);
} else {
  const { startProduct } = await import('./http.js');
  const { url } = await startProduct({ ...options, onUse });
  console.log(`orders is listening on ${url}`);
}
