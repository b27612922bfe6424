/** PEM text: a server certificate, its private key, and the certificate of the CA that signed it. */
export interface Certificate {
  ca: string;
  cert: string;
  key: string;
}

export const TOKEN_TYPES = ['jwt', 'at+jwt', 'opaque'] as const;

/** The test issuer that a server has been configured to trust. It is plain data, so a runner container can serve it. */
export interface IssuerSettings {
  /** The issuer's URL as the server reaches it. The issuer listens on its port, or on a free one if that is 0. */
  url: string;
  audience: string;
  /** Default: the scopes that the server advertises. */
  scopes?: string[];
  /** Added to every token. */
  claims?: Record<string, unknown>;
  /** The `typ` header of a JWT, or `opaque` for tokens that only introspection can verify. Default: `jwt`. */
  tokenType?: (typeof TOKEN_TYPES)[number];
  tls?: Certificate;
}

export type TokenFlaw = 'audience' | 'issuer' | 'expired' | 'signature' | 'unsigned';

/** How a token differs from the valid one. */
export interface TokenOptions {
  flaw?: TokenFlaw;
  /** Replaces the issuer's scopes. */
  scopes?: string[];
  audience?: string;
  isOtherUser?: boolean;
}

/** A running test issuer. */
export interface Issuer {
  /** The URL at which it listens, which is also the `iss` of its tokens. */
  readonly url: string;
  readonly settings: IssuerSettings;
  /** The scopes of the valid token. If the settings have none, they are added as the server advertises them. */
  scopes: string[];
  createToken(options?: TokenOptions): Promise<string>;
  close(): Promise<void>;
}

/** A client of a real identity provider, which gets tokens by the client-credentials grant. */
export interface ClientCredentials {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  /** Default: the provider's default scopes, and then those that the server demands. */
  scopes: string[];
  /** The RFC 8707 resource indicator. */
  resource: string;
}

/** An authorization server under test. Without `clientId`, only its metadata is tested. */
export interface AuthorizationJob extends Partial<ClientCredentials> {
  /** The issuer identifier. */
  url: string;
  scopes: string[];
  /** The variable that holds `clientSecret`. */
  clientSecretEnv: string;
  callbackPort: number;
  loginCommand?: string;
  /** PEM text of certificate authorities to trust. */
  ca?: string;
}
