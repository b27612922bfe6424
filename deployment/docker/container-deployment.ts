import type { DeployContext, Deployment } from '../../runner/engine/deployment.js';
import type { ServerContainer } from '../../runner/engine/replica.js';
import type { Image } from './image.js';

export interface ContainerDeployContext extends DeployContext {
  /** Whether this process has to reach the server itself. */
  publishPort: boolean;
  /** Whether the runner container may also serve other targets, before or after this one. */
  sharesRunner?: boolean;
}

/** A started container, which can be tested any number of times. Its `ResourceGroup` removes it. */
export interface ContainerStack extends Pick<Deployment, 'createExecutor' | 'waitForExit' | 'restartServer'> {
  images: { server: Image; runner?: Image; proxy?: Image };
  container: Omit<ServerContainer, 'requiredRestrictions'>;
  /** The MCP endpoint as this process reaches it, if the port is published. */
  url?: string;
  /** Returns a valid token from its issuer. */
  issueToken?(): Promise<string>;
}

export interface ContainerDeployment extends Deployment, ContainerStack {
  container: ServerContainer;
  /** Lets this process exit although the containers are running. The reaper then removes them. */
  unref(): void;
}
