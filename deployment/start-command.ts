import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getResourceUrl } from '../config/oauth.js';
import type { UrlTarget } from '../config/targets.js';
import { createTempDirectory } from '../runner/io/temp-directory.js';
import { TestbedError } from '../runner/model/errors.js';
import type { Issuer } from '../runner/model/oauth.js';
import type { Secrets } from '../runner/model/secrets.js';
import { createIssuerSettings, getIssuerPlaceholders } from '../runner/oauth/issuer-settings.js';
import { expandPlaceholders } from './docker/placeholders.js';

export interface StartCommand {
  command: string;
  issuer?: Issuer;
  close?(): Promise<void>;
}

/** Expands the placeholders in `template`. If `target` has the test issuer, starts it on a free loopback port. */
export async function prepareStartCommand(
  target: UrlTarget,
  template: string,
  secrets: Secrets,
): Promise<StartCommand> {
  if (!target.issuer) return { command: expandPlaceholders(template, {}) };
  const settings = await createIssuerSettings(target, '127.0.0.1:0', getResourceUrl(target, target.url));
  const { startIssuer } = await import('../runner/oauth/issuer.js');
  const issuer = await startIssuer(settings, (token) => secrets.add(token));
  const directory = createTempDirectory();
  const close = async (): Promise<void> => void (await Promise.all([issuer.close(), directory.remove()]));
  try {
    const caPath = join(directory.path, 'ca.pem');
    if (settings.tls) await writeFile(caPath, settings.tls.ca);
    const placeholders = getIssuerPlaceholders({ ...settings, url: issuer.url }, caPath);
    // A placeholder may be inside or outside quotes, so no quoting of its value would be right for both.
    const unsafe = Object.entries(placeholders).find(
      ([name, value = '']) => template.match(`\\{\\{\\s*${name}\\s*\\}\\}`) && /[^\w@%+=:,./[\]-]/.test(value),
    );
    if (unsafe)
      throw new TestbedError(`{{${unsafe[0]}}} cannot be used in a shell command, because it is ${unsafe[1]}.`);
    return { command: expandPlaceholders(template, placeholders), issuer, close };
  } catch (error) {
    await close();
    throw error;
  }
}
