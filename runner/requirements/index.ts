import type { Requirement, RequirementSection } from './requirement.js';
import { AUTHORIZATION } from './sections/authorization.js';
import { CLIENT_FEATURES } from './sections/client-features.js';
import { HTTP_HEADERS } from './sections/http-headers.js';
import { JSON_RPC } from './sections/json-rpc.js';
import { LIFECYCLE } from './sections/lifecycle.js';
import { MESSAGES } from './sections/messages.js';
import { PATTERNS } from './sections/patterns.js';
import { PROMPTS } from './sections/prompts.js';
import { RESOURCES } from './sections/resources.js';
import { TASKS } from './sections/tasks.js';
import { TOOLS } from './sections/tools.js';
import { TRANSPORTS } from './sections/transports.js';
import { UTILITIES } from './sections/utilities.js';

/** Every MUST and SHOULD that the specification and JSON-RPC 2.0 place on a server. */
export const REQUIREMENT_SECTIONS: RequirementSection[] = [
  JSON_RPC,
  MESSAGES,
  LIFECYCLE,
  TRANSPORTS,
  HTTP_HEADERS,
  PATTERNS,
  TOOLS,
  RESOURCES,
  PROMPTS,
  UTILITIES,
  CLIENT_FEATURES,
  TASKS,
  AUTHORIZATION,
];

export const REQUIREMENTS: Requirement[] = REQUIREMENT_SECTIONS.flatMap((section) => section.requirements);
