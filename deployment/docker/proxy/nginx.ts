import { buildCertificateFiles } from './certificate.js';
import { listCaptures, parseDuration } from './configuration.js';
import type { ProxyAdapter } from './proxy-adapter.js';

const CONFIGURATION_DIRECTORY = '/etc/nginx';

/** Returns the arguments of each occurrence of the directive `name`. */
function listDirectives(code: string, name: string): string[] {
  const pattern = new RegExp(`(?:^|[;{}\\s])${name}\\s([^;{}]{1,4096})(?=;)`, 'g');
  return listCaptures(code, pattern).map((text) => text.replace(/["']/g, '').trim());
}

function parseListenPort(listen: string): number {
  return Number(/^(?:\S*:)?(\d+)(?:\s|$)/.exec(listen)?.[1] ?? 80);
}

export const nginx: ProxyAdapter = {
  image: 'nginx:1.30',
  imageVariable: 'NGINX_IMAGE',
  defaultConfiguration: 'nginx.conf',
  planLaunch({ text, code }, port) {
    const isMainFile = /(?:^|[;}\s])(?:events|http)\s*\{/.test(code);
    const listens = listDirectives(code, 'listen');
    const isTls = listens.some((listen) => parseListenPort(listen) === port && /\sssl\b/.test(listen));
    const paths = { cert: listDirectives(code, 'ssl_certificate'), key: listDirectives(code, 'ssl_certificate_key') };
    return {
      files: [
        { path: `${CONFIGURATION_DIRECTORY}/${isMainFile ? 'nginx.conf' : 'conf.d/default.conf'}`, content: text },
      ],
      // The image's CMD sets `daemon off`, and nginx rejects a duplicate directive.
      args: listDirectives(code, 'daemon').includes('off') ? ['nginx'] : undefined,
      ports: listens.map(parseListenPort),
      tls: isTls ? { serverNames: [] } : undefined,
      buildCertificateFiles: paths.cert.length
        ? (certificate) => buildCertificateFiles(certificate, paths, CONFIGURATION_DIRECTORY)
        : undefined,
    };
  },
  listUpstreamHosts(code) {
    const groupNames = listCaptures(code, /(?:^|[;{}\s])upstream\s["']?([^\s"'{]+)/g);
    return listDirectives(code, '(?:server|(?:proxy|grpc|fastcgi|uwsgi|scgi)_pass)')
      .flatMap((address) => /^(?:\w+:\/\/)?([\w.-]+)(?:[:/\s]|$)/.exec(address)?.[1] ?? [])
      .filter((host) => !groupNames.includes(host) && !/^(?:unix|localhost|https?|grpcs?|[\d.]+)$/.test(host));
  },
  listStreamTimeouts: (code) => listDirectives(code, 'proxy_read_timeout').map(parseDuration),
};
