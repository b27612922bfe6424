import { HttpsProxyAgent } from 'https-proxy-agent';
import { afterEach, expect, test, vi } from 'vitest';
import { createAgent } from './agent.js';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['https://mcp.example.com/mcp', '', true],
  ['http://mcp.example.com/mcp', '', true],
  ['https://mcp.example.com/mcp', 'other.example.com', true],
  ['https://mcp.example.com/mcp', 'other.example.com,.example.com', false],
  ['https://mcp.example.com/mcp', '*', false],
  ['http://127.0.0.1:3000/mcp', '', false],
  ['http://[::1]:3000/mcp', '', false],
  ['http://orders:3000/mcp', '', false],
])('%s with NO_PROXY="%s" uses the forward proxy: %s', (url, noProxy, usesProxy) => {
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, 'http://127.0.0.1:1');
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, noProxy);
  expect(createAgent(new URL(url)) instanceof HttpsProxyAgent).toBe(usesProxy);
});
