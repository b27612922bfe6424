import type { Fault, ProductOptions } from './options.js';

const buildTool = (name: string, properties: object, rest = {}) => ({
  name,
  description: `Runs ${name}.`,
  inputSchema: { type: 'object', properties, ...rest },
});

const FAULTY_TOOLS: Partial<Record<Fault, object[]>> = {
  'tools-empty': [],
  'duplicate-tool': [
    buildTool('find_order', {}),
    buildTool('list_orders', {}),
    buildTool('find_order', { id: { type: 'string' } }),
  ],
  'schema-invalid': [buildTool('find_order', { id: { type: 'int' } })],
  'schema-dangling-ref': [buildTool('find_order', { id: { $ref: '#/$defs/OrderId' } })],
  'schema-bad-pattern': [buildTool('find_order', { id: { type: 'string', pattern: '^[0-9+$' } })],
  'schema-wrong-dialect': [
    buildTool(
      'find_order',
      { range: { type: 'array', items: [{ type: 'number' }, { type: 'number' }] } },
      { $schema: 'https://json-schema.org/draft/2020-12/schema' },
    ),
  ],
};

/** No two generated tools have the same schema. */
const buildGeneratedTool = (index: number) =>
  buildTool(
    `report_${index}`,
    { [`key_${index}`]: { type: 'string', pattern: '^[a-z]+$' }, period: { $ref: '#/$defs/period' } },
    { required: [`key_${index}`], $defs: { period: { enum: ['day', 'week'] } } },
  );

const createCursorError = () => Object.assign(new Error('Unknown cursor'), { code: -32602 });

/** Returns a tools/list handler, or undefined to keep the SDK's. */
export function createToolsListHandler({
  fault,
  tools,
  pageSize,
}: ProductOptions): ((cursor?: string) => object) | undefined {
  const faultyTools = fault && FAULTY_TOOLS[fault];
  if (faultyTools) return () => ({ tools: faultyTools });
  if (fault === 'cursor-loop') return () => ({ tools: [buildGeneratedTool(0)], nextCursor: 'next' });
  if (fault === 'cursor-refused') {
    return (cursor) => {
      if (cursor) throw createCursorError();
      return { tools: [buildGeneratedTool(0)], nextCursor: 'next' };
    };
  }
  if (tools === undefined) return undefined;
  return (cursor) => {
    const start = Number(cursor ?? 0);
    if (!Number.isInteger(start)) throw createCursorError();
    const end = Math.min(tools, start + (pageSize ?? tools));
    return {
      tools: Array.from({ length: end - start }, (_, offset) => buildGeneratedTool(start + offset)),
      ...(end < tools && { nextCursor: String(end) }),
    };
  };
}
