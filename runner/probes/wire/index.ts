import type { Probe } from '../probe.js';
import { batch } from './batch.js';
import * as framing from './framing.js';
import * as httpMessages from './http-messages.js';
import * as httpMetadata from './http-metadata.js';
import * as httpStreams from './http-streams.js';
import * as invalidMessages from './invalid-messages.js';
import * as messages from './messages.js';
import * as requestMeta from './request-meta.js';

/** Valid messages come first, so that a late response to an invalid one cannot be taken for theirs on stdio. */
export const jsonRpc: Probe = {
  name: 'probe/json-rpc',
  summary: 'Ids, errors, batches, framing and invalid messages follow JSON-RPC 2.0. The bytes are sent unchanged.',
  prerequisites: { lane: 'direct' },
  mayCrash: true,
  checks: [
    messages.integerId,
    messages.stringId,
    messages.unknownMethod,
    messages.errorId,
    messages.optionalParams,
    messages.concurrentRequests,
    messages.idScope,
    framing.utf8,
    framing.splitMessage,
    framing.jsonSyntax,
    framing.joinedMessages,
    framing.largeMessage,
    framing.discoverFallback,
    messages.notificationUnanswered,
    batch,
    requestMeta.requiredMeta,
    requestMeta.unsupportedVersion,
    invalidMessages.invalidParams,
    invalidMessages.invalidId,
    invalidMessages.invalidRequest,
    invalidMessages.parseError,
    invalidMessages.unexpectedInput,
  ],
};

export const streamableHttp: Probe = {
  name: 'probe/http',
  summary: 'Statuses, content types, event streams and request headers follow the Streamable HTTP transport.',
  prerequisites: { transport: 'http', lane: 'direct' },
  mayCrash: true,
  checks: [
    httpMessages.contentType,
    httpMessages.errorResponse,
    httpMessages.notificationAccepted,
    httpMessages.responseAccepted,
    httpMessages.getStream,
    httpMessages.headerSyntax,
    httpMessages.versionHeaderOptional,
    httpStreams.streamEnds,
    httpStreams.earlyClose,
    httpStreams.primingEvent,
    httpStreams.resumption,
    httpStreams.accelBuffering,
    httpMetadata.methodHeader,
    httpMetadata.nameHeader,
    httpMetadata.encodedName,
    httpMetadata.versionHeaderMatch,
    httpMetadata.legacyMethods,
    httpMetadata.legacyHeaders,
    httpMessages.unexpectedHeaders,
    httpMessages.clientDisconnect,
  ],
};
