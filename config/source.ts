import { basename } from 'node:path';

// What a report shows of a command or URL. Arguments, credentials and query values may be secrets, so none is shown.

const SHELL_WORD = String.raw`(?:\$\{[^{}]*\}|[^\s'"\\;&|(){}\x60]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+`;
const COMMAND_PREFIX = String.raw`cd\s+${SHELL_WORD}\s*(?:&&|;|\|\| exit;)\s*|(?:exec|env|\w+=(?:${SHELL_WORD})?)\s+`;
const PROGRAM = new RegExp(String.raw`^\s*(?:${COMMAND_PREFIX})*(${SHELL_WORD})`);

/** Returns the name of the program that a shell command starts. */
export function getProgramName(command: string): string {
  const program = PROGRAM.exec(command)?.[1]?.replace(/['"]/g, '') ?? '';
  return !program.includes('=') && /^\w[\w.+-]*$/.test(basename(program)) ? basename(program) : 'a shell command';
}

/**
 * Rewrites the credentials and query values of a URL or path, which may contain `${VAR}`, and removes its fragment.
 * `replace` receives the parameter's name, which is `url-credentials` for the credentials.
 */
export function replaceUrlValues(url: string, replace: (name: string, value: string) => string): string {
  const [, base = '', query] = /^([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  const address = base.replace(/(?<=^[^/]*\/\/)[^/]*(?=@)/, (userinfo) => replace('url-credentials', userinfo));
  const parameters = query?.split('&').map((parameter) => {
    // A parameter with no `=` is a value, and so is base64 text that ends with padding.
    const [, prefix = '', name = 'query', value = ''] = /^(([^=]*)=(?=[^=]))?(.*)$/s.exec(parameter) ?? [];
    return prefix + (value && replace(name, value));
  });
  return parameters ? `${address}?${parameters.join('&')}` : address;
}

/** Returns a URL, which may contain `${VAR}`, without its credentials, query and variable defaults. */
export function formatUrlSource(url: string): string {
  return url
    .replace(/(\$\{\w+):-[^{}]*\}/g, '$1}')
    .replace(/[?#].*/s, '')
    .replace(/(?<=^[^/]*\/\/)[^/]*@/, '');
}
