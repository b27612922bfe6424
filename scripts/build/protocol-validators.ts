import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { _, Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { get } from 'es-toolkit/compat';
import type { Json } from '../../runner/mcp/json-rpc.js';
import { FORMATS } from '../../runner/probes/traffic/formats.js';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { bundle } from './bundle.js';
import { type Definitions, getReferenceName, readProtocolSchemas } from './protocol-schemas.js';

const SOURCES = ['package-lock.json', 'scripts/build/protocol-schemas.ts', 'scripts/build/protocol-validators.ts'];

/** Maps each key of `ProtocolValidators` to the name of its definition. */
function listEntryPoints(definitions: Definitions): Record<string, string> {
  const listMembers = (union: string): [method: string, name: string][] => {
    const { anyOf = [], oneOf = anyOf } = definitions[union] ?? {};
    const names = (oneOf as Json[]).map(getReferenceName);
    return names.map((name) => [String(get(definitions, `${name}.properties.method.const`)), name]);
  };
  const entries: Record<string, string> = {};
  for (const [method, name] of listMembers('ClientRequest')) {
    const result = name.replace(/Request$/, 'Result');
    entries[`result ${method}`] = result in definitions ? result : 'Result';
  }
  for (const [method, name] of listMembers('ServerRequest')) entries[`request ${method}`] = name;
  for (const [method, name] of listMembers('ServerNotification')) entries[`notification ${method}`] = name;
  for (const [name, definition] of Object.entries(definitions)) {
    const code = get(definition, 'properties.error.allOf.1.properties.code.const');
    if (code) entries[`error ${code}`] = name;
    if (['InputRequiredResult', 'CreateTaskResult'].includes(name)) entries[name] = name;
  }
  return entries;
}

/** Returns a CommonJS module that exports a function from `FORMATS` to the validators. */
function generateModule(definitions: Definitions): string {
  const code = { source: true, formats: _`formats` };
  const ajv = new Ajv({
    strict: false,
    discriminator: true,
    messages: false,
    inlineRefs: false,
    formats: FORMATS,
    code,
  });
  ajv.addSchema({ $defs: definitions }, 'mcp');
  const entries = Object.entries(listEntryPoints(definitions));
  const names = [...new Set(entries.map(([, name]) => name))];
  const source = standalone.default(ajv, Object.fromEntries(names.map((name) => [name, `mcp#/$defs/${name}`])));
  const members = entries.map(([key, name]) => `[${JSON.stringify(key)}, exports.${name}]`);
  return `module.exports = (formats) => { const exports = {}; ${source}; return new Map([${members}]); };`;
}

/** Precompiles the protocol schemas into dist/protocol/, unless their sources are unchanged. */
export async function buildProtocolValidators(): Promise<void> {
  const hash = createHash('sha256');
  for (const file of SOURCES) hash.update(readFileSync(join(packageRoot, file)));
  const stamp = getDistPath('protocol', `.${hash.digest('hex').slice(0, 16)}`);
  if (existsSync(stamp)) return;
  rmSync(getDistPath('protocol'), { recursive: true, force: true });
  for (const [revision, definitions] of Object.entries(readProtocolSchemas())) {
    const stdin = { contents: generateModule(definitions), resolveDir: packageRoot };
    await bundle({ stdin, outfile: getDistPath('protocol', `${revision}.cjs`), format: 'cjs', minify: true });
  }
  writeFileSync(stamp, '');
}
