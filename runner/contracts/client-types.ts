/** Data from a server. It is as loose as `JSON.parse`'s, since finding out its shape is the contract's work. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Data = any;

export interface Tool {
  name: string;
  title?: string;
  description?: string;
  inputSchema: Data;
  outputSchema?: Data;
  annotations?: {
    title?: string;
    readOnlyHint?: boolean;
    destructiveHint?: boolean;
    idempotentHint?: boolean;
    openWorldHint?: boolean;
  };
}

export interface ToolResult {
  content: Data[];
  structuredContent?: Data;
  isError?: boolean;
}

export interface ElicitationAnswer {
  action: 'accept' | 'decline' | 'cancel';
  content?: Record<string, string | number | boolean | string[]>;
}

/**
 * A connected `Client` of `@modelcontextprotocol/client`. Its usual methods are declared here, so that a contract
 * compiles without that package. A listing that is given no cursor returns every page.
 */
export interface Client {
  listTools(params?: { cursor?: string }): Promise<{ tools: Tool[]; nextCursor?: string }>;
  callTool(params: { name: string; arguments?: Record<string, unknown> }): Promise<ToolResult>;
  listResources(params?: { cursor?: string }): Promise<{ resources: Data[]; nextCursor?: string }>;
  listResourceTemplates(params?: { cursor?: string }): Promise<{ resourceTemplates: Data[]; nextCursor?: string }>;
  readResource(params: { uri: string }): Promise<{ contents: Data[] }>;
  listPrompts(params?: { cursor?: string }): Promise<{ prompts: Data[]; nextCursor?: string }>;
  getPrompt(params: { name: string; arguments?: Record<string, string> }): Promise<{ messages: Data[] }>;
  complete(params: {
    ref: Data;
    argument: { name: string; value: string };
  }): Promise<{ completion: { values: string[] } }>;
  getServerVersion(): { name: string; version: string } | undefined;
  getServerCapabilities(): Data;
  getInstructions(): string | undefined;
  /** Answers the server's questions to the user from now on. Until then, each is declined. */
  setRequestHandler(
    method: 'elicitation/create',
    handler: (request: { params: Data }) => ElicitationAnswer | Promise<ElicitationAnswer>,
  ): void;
}
