import type { IssuerSettings } from '../../../runner/model/oauth.js';
import type { ContainerSpec } from '../container.js';
import type { ProxyAdapter } from './proxy-adapter.js';

/** The proxy's hostname on the run's network. */
export const PROXY_HOST = 'proxy';
export const DEFAULT_PROXY_PORT = 8080;

/** The running replicas of the server. */
export interface Upstream {
  network: string;
  /** The hostname of each replica. */
  hosts: string[];
  /** Returns the IP address of each replica on `network`. */
  addresses(): Promise<string[]>;
  port: number;
  issuer?: IssuerSettings;
}

/** The proxy container to start in front of the server. */
export interface ProxyPlan {
  /** As in `ProxyLane`. */
  kind: string;
  image: string;
  spec: Pick<ContainerSpec, 'args' | 'env' | 'files' | 'dns' | 'extraHosts' | 'alsoJoins'>;
  /** The CA certificate in PEM, if the proxy terminates TLS. */
  ca?: string;
  /** As in `ProxyLane`. */
  idleTimeoutSeconds?: number;
  readConfigurationErrors?: ProxyAdapter['readConfigurationErrors'];
}
