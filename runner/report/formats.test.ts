import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import { describe, expect, test } from 'vitest';
import {
  createFailedCheck,
  createFleetReport,
  createMixedReport,
  createPassedCheck,
  createReport,
  createReportWithMessage,
  HOSTILE,
} from '../../test/support/reports.js';
import { toSafeJson } from '../util/text.js';
import { renderHtml } from './html/page.js';
import { renderJunit } from './junit.js';
import { renderMarkdown } from './markdown.js';
import { renderTerminal } from './terminal.js';
import { renderFailures } from './terminal-failures.js';

const renderPlainTerminal = (report, options = {}) =>
  renderTerminal(report, { color: false, annotations: false, ...options });
const FORMATS = { terminal: renderPlainTerminal, markdown: renderMarkdown, junit: renderJunit, html: renderHtml };

/** Throws if `xml` is malformed. */
function parseXmlElements(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', (tag) => elements.push(tag));
  parser.write(xml).close();
  return elements;
}

const listMarkdownTags = (markdown) => new MarkdownIt({ html: true }).render(markdown).match(/<\/?\w+|<!/g);

describe.each(Object.entries(FORMATS))('%s', (_name, render) => {
  test('has the failure in full, the cause, the diff, the notices, the versions and the coverage notes', () => {
    const text = render(createMixedReport()).replaceAll('\\', '');
    const { message, fix, spec, log } = createFailedCheck();
    const expected = [message, fix, spec, log, 'Origin: https://evil.example', 'mcp-testbed server --only'];
    expected.push('the proxy drops Mcp-Session-Id', 'Remove proxy_hide_header.', '+ ping fail', 'has no metadata');
    expected.push('0.2.0-alpha.12', '1.32.3', 'orders 1.4.0', 'sha256:1f2e', 'No proxy was in front', 'probes only');
    expected.push('expected', 'flaky', 'unscored', 'not gated');
    expect(expected.filter((part) => !text.includes(part))).toEqual([]);
  });

  test('names every target before the first failure', () => {
    const report = createFleetReport();
    const [start] = render(report).split('accepted a foreign Origin');
    expect(report.targets.filter(({ name }) => !new RegExp(`\\b${name}\\b`).test(start))).toEqual([]);
  });

  test('puts a run error before the failures', () => {
    const text = render(
      createReport([createFailedCheck()], { errors: [{ message: 'Connection refused', log: 'last log line' }] }),
    );
    expect(text).toMatch(/Connection refused.*last log line.*foreign Origin/s);
  });
});

describe('text from a server', () => {
  const pieces = fc.constantFrom(
    ...HOSTILE.split(/(?<=\s)/),
    '\n',
    '\r',
    ' ',
    '::',
    '#',
    '[',
    '`',
    '\\',
    '|',
    '<b>',
    '- ',
  );
  const texts = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary', maxLength: 4 })), { maxLength: 12 });
  const assertProperty = (predicate) =>
    fc.assert(
      fc.property(texts, (parts) => predicate(createReportWithMessage(parts.join('')))),
      { seed: 4, numRuns: 60, examples: [[[HOSTILE]], [['::error::first']]] },
    );

  test.each([
    ...Object.entries(FORMATS).filter(([name]) => name !== 'html'),
    ['narrow terminal', (report) => renderPlainTerminal(report, { width: 40 })],
    ['assertion', renderFailures],
    ['json', (report) => toSafeJson(report, 2)],
  ])('contains no terminal escape or workflow command in %s', (_name, render) => {
    assertProperty((report) => {
      expect(render(report)).not.toMatch(/(?![\t\n])[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028]|^\s*::|##(vso)?\[/mu);
    });
  });

  test('adds no annotation', () => {
    assertProperty((report) => {
      const commands = renderPlainTerminal(report, { annotations: true }).match(/^\s*::.{0,12}|##\[/gm);
      expect(commands).toEqual(Array(4).fill('::error title='));
    });
  });

  test('adds no element to the XML or the Markdown', () => {
    const listElementNames = (report) => new Set(parseXmlElements(renderJunit(report)).map(({ name }) => name));
    const plain = createReportWithMessage('two\nlines');
    const allowedTags = new Set(listMarkdownTags(renderMarkdown(plain)));
    const listStructuralTags = (report) =>
      listMarkdownTags(renderMarkdown(report)).filter((tag) => /^<(h\d|t[dr]|ul|details)/.test(tag));
    assertProperty((report) => {
      expect(listElementNames(report)).toEqual(listElementNames(plain));
      expect(listMarkdownTags(renderMarkdown(report)).filter((tag) => !allowedTags.has(tag))).toEqual([]);
    });
    expect(listStructuralTags(createReportWithMessage(HOSTILE))).toEqual(listStructuralTags(plain));
  });
});

describe('JUnit', () => {
  test.each([
    ['a pass', createReport([createPassedCheck()]), 0, 0],
    [
      'failures that do not gate',
      createReport([createFailedCheck({ gates: false, expected: true }), createFailedCheck({ gates: false })]),
      0,
      0,
    ],
    ['a gating warning', createReport([createFailedCheck({ status: 'warn' })]), 2, 0],
    [
      'a gate problem alone',
      createReport([createPassedCheck()], { problems: [{ kind: 'stale', message: 'ping' }] }),
      2,
      0,
    ],
    ['a run error with no checks', createReport([], { errors: [{ message: 'Nothing was selected.' }] }), 0, 2],
    ['a verdict with no stated reason', createReport([createPassedCheck()], { verdict: 'fail' }), 1, 0],
  ])('has failures and errors exactly when the verdict is not pass: %s', (_name, report, failures, errors) => {
    const elements = parseXmlElements(renderJunit(report));
    const countElements = (expected) => elements.filter(({ name }) => name === expected).length;
    expect([countElements('failure'), countElements('error')]).toEqual([failures, errors]);
    expect(elements[0].attributes).toMatchObject({
      tests: `${countElements('testcase')}`,
      failures: `${failures}`,
      errors: `${errors}`,
      skipped: `${countElements('skipped')}`,
    });
  });
});
