export type { Check, Status } from '../runner/model/check.js';
export { TestbedError } from '../runner/model/errors.js';
export type { Revision } from '../runner/model/revision.js';
export type { Report, Verdict } from '../runner/model/run-result.js';
export { McpFixtureContainer, StartedMcpFixtureContainer } from './fixture-container.js';
export { type RunOptions, StartedMcpTestbed, type TestbedReport } from './started-testbed.js';
export { type IssuerOptions, McpTestbed, type ProxyOptions } from './testbed.js';
