// The step of action.yml that turns its inputs into a run of the CLI.
import { parse } from 'shell-quote';
import { $, fs } from 'zx';
import { getErrorMessage } from '../runner/model/errors.js';
import { EXIT_CODES } from '../runner/model/run-result.js';
import { getDistPath } from '../runner/util/paths.js';

const readInput = (name: string): string => process.env[`INPUT_${name}`]?.trim() ?? '';

/** Splits `text` by shell quoting rules. Variables are left for the CLI to expand and redact. */
function splitArguments(text: string): string[] {
  return parse(text.replace(/\\\r?\n/g, ' '), (name) => `\${${name}}`).map((token) => {
    if (typeof token === 'string') return token;
    if ('pattern' in token) return token.pattern;
    throw new Error(`The args input contains an unquoted ${'op' in token ? token.op : '#'}. Quote it.`);
  });
}

function buildCliArguments(): string[] {
  const [image, url, config] = ['IMAGE', 'URL', 'CONFIG'].map(readInput);
  if (image && url) throw new Error('Set the image or the url input, not both.');
  // With no target the CLI would test the bundled fixture, and the job would pass without testing the user's server.
  if (!image && !url && !config && !['testbed.yaml', 'testbed.yml'].some((file) => fs.existsSync(file))) {
    throw new Error('Set the image, url or config input, or check out a repository that has a testbed.yaml.');
  }
  const target = image ? ['image', ...image.split(/\s+/)] : url ? ['server', '--url', url] : ['run'];
  return [
    ...target,
    ...(config ? ['--config', config] : []),
    '--out',
    readInput('OUT') || 'results',
    ...splitArguments(readInput('ARGS')),
  ];
}

try {
  const run = $({
    stdio: 'inherit',
    nothrow: true,
  })`${process.execPath} ${getDistPath('cli.js')} ${buildCliArguments()}`;
  process.exitCode = (await run).exitCode ?? EXIT_CODES.error;
} catch (error) {
  console.error(`error: ${getErrorMessage(error)}`);
  process.exitCode = EXIT_CODES.error;
}
const [verdict = 'error'] = Object.entries(EXIT_CODES).find(([, code]) => code === process.exitCode) ?? [];
if (process.env.GITHUB_OUTPUT) await fs.appendFile(process.env.GITHUB_OUTPUT, `verdict=${verdict}\n`);
