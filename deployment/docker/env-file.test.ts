import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createScratchDirectory } from '../../test/support/cli.js';
import { parseEnvFile, readEnvFile } from './env-file.js';

const parse = (text: string) => parseEnvFile(text, 'a.env', { INHERITED: 'from outside' });

function writeEnvFile(content: string | Buffer) {
  const file = join(createScratchDirectory(), 'a.env');
  writeFileSync(file, content);
  return file;
}

it.each([
  ['A=1', { A: '1' }],
  ['  export A = two words  ', { A: 'two words' }],
  ['A=ab#cd', { A: 'ab#cd' }],
  ['A=ab # a comment', { A: 'ab' }],
  ['A= #c', { A: '#c' }],
  ['A=x\t# c', { A: 'x\t# c' }],
  ['A: 1', { A: '1' }],
  ['a[0]=x', { 'a[0]': 'x' }],
  ["A='Let\\'s $go'", { A: "Let's $go" }],
  ['A=$$2b$$10$$abc', { A: '$2b$10$abc' }],
  [`A=1\nB="$A \\$A \${INHERITED} \${UNSET:-$A}"`, { A: '1', B: '1 $A from outside 1' }],
  ['A=x=y', { A: 'x=y' }],
  ["A='a \\n # b' # c", { A: 'a \\n # b' }],
  ['A="one\\n\\"two\\"\nthree"\nB=2', { A: 'one\n"two"\nthree', B: '2' }],
  ['# A=1\n\nINHERITED\nUNSET', { INHERITED: 'from outside' }],
  ['A=1\nA=2', { A: '2' }],
])('reads %j', (text, variables) => expect(parse(text)).toEqual(variables));

it.each(['B hunter2', 'B="hunter2', '=hunter2', 'B="hunter2" more'])('names the line of %j, not its text', (line) => {
  expect(() => parse(`A=1\n${line}\n`)).toThrow(/^a\.env:2: expected NAME=value\.$/);
});

it('reads a file with a byte order mark and CRLF as a clean one', () => {
  expect(readEnvFile(writeEnvFile('\uFEFFA=1\r\nB="2"\r\n'))).toEqual({ A: '1', B: '2' });
});

it('rejects a file that is missing or not UTF-8', () => {
  expect(() => readEnvFile('missing.env')).toThrow(/Cannot read .*missing\.env/);
  expect(() => readEnvFile(writeEnvFile(Buffer.from('\uFEFFA=1', 'utf16le')))).toThrow(/UTF-8/);
});

it('round-trips any value that was written in double quotes', () => {
  const quoted = (value: string) => `"${value.replace(/["\\$]/g, '\\$&').replaceAll('\r', '\\r')}"`;
  const property = fc.property(fc.string({ unit: 'binary-ascii' }), (value) => {
    expect(parse(`A=${quoted(value)}\nB=1\n`)).toEqual({ A: value, B: '1' });
  });
  fc.assert(property, { seed: 1 });
});
