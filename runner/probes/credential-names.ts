import { snakeCase } from 'es-toolkit';

const CREDENTIAL_NAME =
  /(^|_)(password|passphrase|api_?key|(access|auth|api|refresh)_token|client_secret|card_number|cvv)$/;

/** Whether a field's name, in any casing convention, ends with a term that always means a credential. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(snakeCase(name));
}
