import { NotApplicable } from '../assertions.js';
import type { Probe } from '../probe.js';
import { itemReadChecks, resourceSubscription, resourceUnsubscription } from './item-reads.js';
import { paginationChecks } from './pagination.js';
import { promptChecks } from './prompts.js';
import { resourceChecks } from './resources.js';
import { taskChecks } from './tasks.js';
import { toolCallChecks } from './tool-calls.js';
import { toolMinimalClient, toolPartialClient } from './tool-clients.js';
import { toolHeaderChecks } from './tool-headers.js';
import { toolInputChecks } from './tool-inputs.js';
import { toolInteractionChecks } from './tool-interactions.js';
import { toolStreamChecks } from './tool-streams.js';
import { toolChecks } from './tools.js';
import { utilityChecks } from './utilities.js';

/** One probe for all features, so that they share a session: on stdio, each session is a process. */
export const features: Probe = {
  name: 'probe/features',
  summary: 'Cursors, tool definitions, log levels, completion, and requests for items that do not exist.',
  mayCrash: true,
  checks: [...paginationChecks, ...toolChecks, ...promptChecks, ...resourceChecks, ...utilityChecks],
};

export const calls: Probe = {
  name: 'probe/calls',
  summary: 'Exercises what `--allow-tool`, `--allow-prompt` and `--allow-resource` name.',
  mayCrash: true,
  hasSideEffects: true,
  async verifyApplicable({ job: { access } }) {
    if ([access.allowTools, access.allowPrompts, access.allowResources].flat().length === 0) {
      throw new NotApplicable('nothing-allowed', 'No --allow-tool, --allow-prompt or --allow-resource was given.');
    }
  },
  checks: [
    ...itemReadChecks,
    resourceSubscription,
    ...toolCallChecks,
    resourceUnsubscription,
    ...toolInteractionChecks,
    // These calls give the cancelled ones the time to send a late message.
    toolMinimalClient,
    ...toolInputChecks,
    toolPartialClient,
    ...toolHeaderChecks,
    ...toolStreamChecks,
    ...taskChecks,
  ],
};
