import { registerFixtures } from 'mcp-testbed/fixture';
import { startServer } from './serve.js';

// This app has no event store, so its streams cannot be resumed.
startServer((server) => registerFixtures(server, { except: ['sse-polling'] }));
