import { posix } from 'node:path';
import type { Certificate } from '../../../runner/model/oauth.js';
import type { ArchivedFile } from '../archive.js';

/** Returns a file for each of `paths`, relative to `directory`. A path in both lists gets the certificate and the key. */
export function buildCertificateFiles(
  { cert, key }: Certificate,
  paths: { cert: string[]; key: string[] },
  directory: string,
): ArchivedFile[] {
  return [...new Set([...paths.cert, ...paths.key])].map((path) => ({
    path: posix.resolve(directory, path),
    content: `${paths.cert.includes(path) ? cert : ''}${paths.key.includes(path) ? key : ''}`,
  }));
}
