import type { Certificate } from '../../../runner/model/oauth.js';
import type { ArchivedFile } from '../archive.js';
import type { Container } from '../container.js';
import type { Configuration } from './configuration.js';

/** How a proxy container runs one configuration. */
export interface ProxyLaunch {
  files: ArchivedFile[];
  args?: string[];
  /** The ports on which the configuration listens. Empty if it declares none. */
  ports: number[];
  /** Set when the port under test terminates TLS. A client must request one of `serverNames`, if there are any. */
  tls?: { serverNames: string[] };
  /** Returns the run's certificate at each path from which the configuration loads one. */
  buildCertificateFiles?(certificate: Certificate): ArchivedFile[];
}

/** A proxy whose official image and configuration syntax are supported. */
export interface ProxyAdapter {
  image: string;
  /** The environment variable that overrides `image`, for a mirror. */
  imageVariable: string;
  /** The name of the default configuration file in proxy/. */
  defaultConfiguration: string;
  planLaunch(configuration: Configuration, port: number): ProxyLaunch;
  /** Returns the configured timeouts that can close an idle response stream, in seconds. */
  listStreamTimeouts(code: string): number[];
  /** For a proxy that does not start if an upstream fails to resolve: returns the upstream hostnames. */
  listUpstreamHosts?(code: string): string[];
  /** For a proxy that keeps running with an invalid configuration: waits until it is loaded, and returns the errors. */
  readConfigurationErrors?(container: Container): Promise<string[]>;
}
