import { attempt } from 'es-toolkit';
import { createParser } from 'eventsource-parser';

/**
 * Rewrites an SSE stream in its simplest equivalent form: LF line endings, no BOM, no event of another type than
 * `message`, and each JSON message on one `data:` line. Parts of the suite parse a stream line by line, and would
 * otherwise fail a server for valid framing.
 */
export async function* normalizeEventStream(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const output: string[] = [];
  const parser = createParser({
    onRetry: (retryMs) => output.push(`retry: ${retryMs}\n`),
    onEvent: ({ id, event = 'message', data }) => {
      const text = event === 'message' ? data : '';
      // A line break inside a JSON string is invalid, and must remain so.
      const isMultilineJson = text.includes('\n') && !attempt(() => JSON.parse(text))[0];
      const dataLines = isMultilineJson ? [text.replaceAll('\n', ' ')] : text.split('\n');
      if (id !== undefined) output.push(`id: ${id}\n`);
      output.push(...dataLines.map((line) => `data: ${line}\n`), '\n');
    },
  });
  const decoder = new TextDecoder();
  let endsWithCr = false;
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true });
    // The parser would delay an event that ends with CR, in case LF follows.
    parser.feed(text.slice(endsWithCr && text.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n'));
    if (text) endsWithCr = text.endsWith('\r');
    if (output.length > 0) yield output.splice(0).join('');
  }
}
