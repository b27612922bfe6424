import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { writeFiles } from '../test/gate/support.js';
import { loadOptions } from './load-options.js';

afterEach(() => void vi.unstubAllEnvs());

function loadFile(content: string | object, name = 'mcp.json') {
  const text = typeof content === 'string' ? content : JSON.stringify(content, null, '\t');
  const directory = writeFiles({ [name]: text });
  const invocation = { command: 'run', operands: [], args: [], flags: new Map(), config: join(directory, name) };
  const { options, notices } = loadOptions(invocation);
  return { targets: options.targets, notices, directory };
}

test('reads a VS Code file with a BOM, CRLF, comments, trailing commas and editor variables', () => {
  vi.stubEnv('MCP_INPUT_API_KEY', 'key-1').stubEnv('REGION', 'eu');
  const text = `\uFEFF// servers\r\n{"inputs": [{"id": "api-key"}], /* c */ "servers": {\r
\t"My Orders": {"type": "http", "url": "https://a.test/mcp", "headers": {"X-Key": "\${input:api-key}"},},\r
\t"local": {"command": "node", "args": ["\${workspaceFolder}/a.js", "//b", 1, ""], "envFile": ".env",\r
\t\t"env": {"REGION": "\${env:REGION}", "PORT": 80, "UNSET": null}, "autoApprove": []},\r\n}}`;
  const { targets, directory } = loadFile(text, '.vscode/mcp.json');
  expect(targets).toMatchObject([
    { kind: 'url', name: 'My-Orders', url: 'https://a.test/mcp', headers: { 'X-Key': 'key-1' } },
    { kind: 'stdio', source: 'node', args: [`${directory}/a.js`, '//b', '1', ''], envFile: [`${directory}/.env`] },
  ]);
  expect(targets[1].env).toEqual({ REGION: 'eu', PORT: '80' });
});

test('names are made valid and distinct, and a disabled entry gives a notice', () => {
  const url = 'http://a.test/';
  const mcpServers = {
    '@a/b': { serverUrl: url },
    'a b': { httpUrl: url },
    注文: { url },
    off: { url, disabled: true },
  };
  const { targets, notices } = loadFile({ globalShortcut: '', mcpServers });
  expect(targets.map(({ name }) => name)).toEqual(['a-b', 'a-b-2', 'server']);
  expect(notices).toEqual([expect.stringContaining('off was not tested')]);
});

test('cwd is relative to the file, and the shell does not interpret it', () => {
  const cwd = `it's "$(echo x)" \`y\``;
  const { targets, directory } = loadFile({ mcp: { servers: { a: { command: 'pwd -L', cwd } } } }, 'settings.json');
  writeFiles({ [`${cwd}/file`]: '' }, directory);
  expect(execFileSync('sh', ['-c', targets[0].command], { encoding: 'utf8' })).toBe(`${directory}/${cwd}\n`);
});

test('a leading ~ is the home directory, empty args allow a command line, and an empty header is omitted', () => {
  vi.stubEnv('HOME', '/home/a');
  const mcpServers = {
    a: { command: '~/bin/a', cwd: '~' },
    b: { command: 'uvx b', args: [], cwd: '/' },
    c: { type: 'sse', url: 'http://a.test/', headers: { 'X-Key': '' } },
  };
  expect(
    loadFile({ mcpServers }).targets.map(({ command, headers }) => command?.replace(/.*?; /, '') ?? headers),
  ).toEqual(['cd "/home/a" || exit; "/home/a/bin/a"', 'cd "/" || exit; uvx b', {}]);
});

test('an unset variable is an error of its target only', () => {
  const { targets } = loadFile({ servers: { a: { command: 'a' }, b: { command: 'b', args: [`\${input:id}`] } } });
  expect(targets.map(({ configurationErrors }) => configurationErrors)).toEqual([
    [],
    [expect.stringMatching(/mcp.json:9: servers.b.args requires the variable MCP_INPUT_ID/)],
  ]);
});

test.each([
  [{ mcpServers: {} }, 'mcp.json:2: mcpServers is missing or empty'],
  [{ mcpServers: { a: { command: 'a', disabled: true } } }, 'defines no targets'],
  [{ mcpServers: [] }, 'mcp.json:2: mcpServers must be a map'],
  [{ servers: { a: 'node' } }, 'mcp.json:3: a must be a map'],
  [{ servers: { a: { args: [] } } }, 'mcp.json:3: servers.a requires a command'],
  [{ servers: { a: { command: 'a', url: 'http://a' } } }, 'servers.a has both a command and a url'],
  [{ servers: { 'a b': { url: 'ws://a' } } }, 'mcp.json:4: servers.a b.url must be a URL'],
  [{ servers: { a: { command: 'a', args: [{}] } } }, 'mcp.json:6: servers.a.args must be a string'],
  ['{"servers": {\n"a": {"command": "a"},\n"a": {"command": "b"}}}', 'mcp.json:3: '],
  ['{"servers": {\n"a": {"command": "a" "args": []}}}', 'mcp.json:2: '],
])('rejects %j', (content, message) => {
  expect(() => loadFile(content)).toThrow(message);
});
