export * from '../runner/contracts/helpers.js';
