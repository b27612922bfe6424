import type { Case } from '../types.js';
import { AUTHORIZATION_CASES } from './authorization.js';
import { CALL_CASES } from './calls.js';
import { CASCADE_CASES } from './cascades.js';
import { COMPATIBILITY_CASES } from './compatibility.js';
import { CORRECT_CASES } from './correct.js';
import { DEPLOYMENT_CASES } from './deployment.js';
import { FEATURE_CASES } from './features.js';
import { HTTP_CASES } from './http.js';
import { INTERACTION_CASES } from './interactions.js';
import { INVALID_MESSAGE_CASES } from './invalid-messages.js';
import { JSON_RPC_CASES } from './json-rpc.js';
import { LIFECYCLE_CASES } from './lifecycle.js';
import { NOTIFICATION_CASES } from './notifications.js';
import { REQUEST_VARIANT_CASES } from './request-variants.js';
import { REPLICA_CASES, STREAMING_CASES } from './streams.js';
import { TASK_CASES } from './tasks.js';
import { TRAFFIC_CASES } from './traffic.js';

/** One table for each area of the specification. */
export const CASE_TABLES: Record<string, Case[]> = {
  correct: CORRECT_CASES,
  'json-rpc': JSON_RPC_CASES,
  'invalid-messages': INVALID_MESSAGE_CASES,
  http: HTTP_CASES,
  lifecycle: LIFECYCLE_CASES,
  features: FEATURE_CASES,
  calls: CALL_CASES,
  interactions: INTERACTION_CASES,
  notifications: NOTIFICATION_CASES,
  'request-variants': REQUEST_VARIANT_CASES,
  tasks: TASK_CASES,
  traffic: TRAFFIC_CASES,
  compatibility: COMPATIBILITY_CASES,
  deployment: DEPLOYMENT_CASES,
  streaming: STREAMING_CASES,
  replicas: REPLICA_CASES,
  authorization: AUTHORIZATION_CASES,
  cascades: CASCADE_CASES,
};

export const CASES: Case[] = Object.values(CASE_TABLES).flat();
