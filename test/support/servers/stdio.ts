import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ProductOptions, Recorder } from './options.js';
import { createSdk1Server, createSdk2Server } from './orders.js';

export async function serveProductOnStdio(options: ProductOptions, record: Recorder) {
  const { fault, kind } = options;
  if (fault === 'stdout-banner') console.log('Orders server 1.0.0 is ready');
  if (fault === 'outlives-stdin') setInterval(() => {}, 60_000);
  if (kind === 'stdio') serveStdio(() => createSdk2Server(options, record));
  else await createSdk1Server(options, record).connect(new StdioServerTransport());
  if (fault === 'stdout-json-log') process.stdin.on('data', () => console.log('{"level":30,"msg":"request"}'));
  console.error('orders is listening on stdio');
}
