import { registerFixtures } from 'mcp-testbed/fixture';
import { startServer } from './serve.js';

// createMcpHandler serves the older revisions without sessions, so it cannot send requests or resume streams.
const sessionFeatures = ['sampling', 'elicitation', 'sse-polling'];

startServer((server, { era, notify }) =>
  registerFixtures(server, { notify, except: era === 'legacy' ? sessionFeatures : [] }),
);
