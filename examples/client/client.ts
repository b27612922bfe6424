// A client with no OAuth, as mcp-testbed runs it:
//   mcp-testbed client --command 'tsx client.ts' --skip 'auth/*'
import { Client, StreamableHTTPClientTransport, type Tool } from '@modelcontextprotocol/client';

const serverUrl = new URL(process.argv.at(-1) ?? '');
const { MCP_CONFORMANCE_PROTOCOL_VERSION: revision = '', MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;

// Build the client here exactly as your product does.
const client = new Client(
  { name: 'example-client', version: '1.0.0' },
  {
    capabilities: { elicitation: { form: { applyDefaults: true } } },
    versionNegotiation: { mode: revision >= '2026-07-28' ? 'auto' : 'legacy' },
  },
);
client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
await client.connect(new StreamableHTTPClientTransport(serverUrl));

// The rest simulates the user: it calls each tool once, unless the scenario names the calls to make.
const tools: Tool[] = client.getServerCapabilities()?.tools ? (await client.listTools()).tools : [];
const argumentsByTool: Record<string, Record<string, unknown>> = {
  add_numbers: { a: 2, b: 3 },
  valid_tool: { region: 'eu-west1' },
  json_schema_echo: { schema: tools[0]?.inputSchema },
};
const everyTool = tools.map(({ name }) => ({ name, arguments: argumentsByTool[name] ?? {} }));
for (const call of JSON.parse(context).toolCalls ?? everyTool) {
  // Some mock servers return an error on purpose, so continue after one.
  await client.callTool(call).catch((error) => console.error(`${call.name}: ${error}`));
}
await client.close();
