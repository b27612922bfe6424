import type { Certificate } from '../../../runner/model/oauth.js';
import type { ArchivedFile } from '../archive.js';
import { buildCertificateFiles } from './certificate.js';
import { listCaptures, parseDuration } from './configuration.js';
import type { ProxyAdapter } from './proxy-adapter.js';

/** Caddy's storage directories for certificates from its default CA and from `tls internal`. */
const STORAGE_DIRECTORIES = ['acme-v02.api.letsencrypt.org-directory', 'local'].map(
  (name) => `/data/caddy/certificates/${name}`,
);

interface Site {
  host: string;
  port: number;
  isHttps: boolean;
}

/** Returns the addresses of the site blocks, or none if any address is not a literal. */
function parseSites(code: string): Site[] {
  // These global options change the default port and scheme of an address.
  if (/^[ \t]*(?:https?_port|auto_https[ \t]+off)\b/m.test(code)) return [];
  const addresses: string[] = [];
  let depth = 0;
  for (const token of code.split(/[\s,]+/).filter(Boolean)) {
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (depth === 0 && !token.startsWith('(')) addresses.push(token);
  }
  const sites = addresses.flatMap((address) => {
    const match = /^(?:(https?):\/\/)?([\w.*-]*)(?::(\d+))?\/?$/.exec(address);
    if (!match || /^\w*_\w*$/.test(address)) return [];
    const [, scheme, host = '', explicitPort] = match;
    const port = Number(explicitPort ?? (scheme === 'http' ? 80 : 443));
    return [{ host, port, isHttps: scheme ? scheme === 'https' : port === 443 || (host !== '' && port !== 80) }];
  });
  return sites.length === addresses.length ? sites : [];
}

/** Returns storage entries for `names`. Caddy requests no certificate that is already in its storage. */
function buildStorageFiles({ cert, key }: Certificate, names: string[]): ArchivedFile[] {
  return STORAGE_DIRECTORIES.flatMap((directory) =>
    names.flatMap((name) => {
      const stem = `${directory}/${name}/${name}`.replaceAll('*', 'wildcard_');
      const parts = { crt: cert, key, json: JSON.stringify({ sans: [name] }) };
      return Object.entries(parts).map(([extension, content]) => ({ path: `${stem}.${extension}`, content }));
    }),
  );
}

export const caddy: ProxyAdapter = {
  image: 'caddy:2.11',
  imageVariable: 'CADDY_IMAGE',
  defaultConfiguration: 'Caddyfile',
  planLaunch({ text, code }, port) {
    const sites = parseSites(code);
    const testedSites = sites.filter((site) => site.port === port);
    const paths = {
      cert: listCaptures(code, /^[ \t]*tls[ \t]+"?(\/[^\s"]+)"?[ \t]+"?\//gm),
      key: listCaptures(code, /^[ \t]*tls[ \t]+\S+[ \t]+"?(\/[^\s"]+)/gm),
    };
    const isTls = testedSites.some(({ isHttps }) => isHttps) || (paths.cert.length > 0 && sites.length <= 1);
    const names = testedSites.map(({ host }) => host).filter(Boolean);
    return {
      files: [{ path: '/etc/caddy/Caddyfile', content: text }],
      ports: sites.map((site) => site.port),
      tls: isTls ? { serverNames: names } : undefined,
      buildCertificateFiles:
        isTls || paths.cert.length > 0
          ? (certificate) => [
              ...buildCertificateFiles(certificate, paths, '/'),
              ...buildStorageFiles(certificate, names),
            ]
          : undefined,
    };
  },
  listStreamTimeouts: (code) =>
    listCaptures(code, /^ ?(?:read_timeout|write_timeout|stream_timeout|write) (\S+)/gm).map(parseDuration),
};
