import { TestbedError } from '../../runner/model/errors.js';

const REQUIREMENTS = {
  issuer: 'requires --issuer',
  jwks: 'requires --issuer',
  introspection: 'requires --issuer',
  audience: 'requires --issuer',
  ca: 'requires --issuer-tls',
  upstream: 'is valid only in --proxy-env and --proxy-arg',
} as const;

export type Placeholders = Partial<Record<keyof typeof REQUIREMENTS, string>>;

/** Replaces each known `{{name}}` in `text` with its entry in `values`. Other double braces are left unchanged. */
export function expandPlaceholders(text: string, values: Placeholders): string {
  return text.replace(
    /\{\{\s*(issuer|jwks|introspection|audience|ca|upstream)\s*\}\}/g,
    (placeholder, name: keyof typeof REQUIREMENTS) => {
      const value = values[name];
      if (value === undefined) throw new TestbedError(`${placeholder} ${REQUIREMENTS[name]}.`);
      return value;
    },
  );
}

export function expandEnvPlaceholders(env: Record<string, string>, values: Placeholders): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expandPlaceholders(value, values)]));
}
