import { createApp } from './app.js';

/** Starts the app as it is deployed. */
export function startServer(register) {
  const { HOST = '127.0.0.1', PORT = '3000', ALLOWED_HOSTS = 'localhost,127.0.0.1' } = process.env;
  const app = createApp({ register, allowedHosts: ALLOWED_HOSTS.split(',') });
  const listener = app.listen(Number(PORT), HOST, (error) => {
    if (error) throw error;
    console.log(`listening on http://${HOST}:${listener.address().port}/mcp`);
  });
  process.once('SIGTERM', () => process.exit(0));
}
