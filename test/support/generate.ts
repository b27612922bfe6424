export { buildProtocolValidators as default } from '../../scripts/build/protocol-validators.js';
