import { once } from 'node:events';
import { noop } from 'es-toolkit';
import type { Json } from '../../mcp/json-rpc.js';
import { LIST_KINDS, type ListKind, readListing } from '../../mcp/listing.js';
import { McpClient } from '../../mcp/session.js';
import { type BackgroundStream, openBackgroundStream } from '../background-stream.js';
import { getFullCapabilities } from '../client-capabilities.js';
import { type CheckContext, defineSetup } from '../context.js';
import { sendControlRequest } from '../stream-monitor.js';
import type { TrafficMonitor } from '../traffic/monitor.js';
import { createUnknownUri } from '../unknown-names.js';

/** With two, a server that uses them in turn for two equal notifications would seem to broadcast one. */
const GET_STREAM_COUNT = 3;
const CHANGING_KINDS = LIST_KINDS.filter(({ key, capability }) => key === capability);

/** A list whose changes the server has promised to notify. */
export interface WatchedList {
  kind: ListKind;
  /** Before the first tool call. Undefined if the list could not be read. */
  identities: string[] | undefined;
  notified: Promise<unknown>;
}

/** The client that calls the allowed tools, with its long-lived streams. */
export interface CallSession {
  client: McpClient;
  /** The GET streams or, from 2026-07-28, the subscription to everything that the server declares. */
  streams: BackgroundStream[];
  watchedLists: WatchedList[];
}

export async function readIdentities(client: McpClient, kind: ListKind): Promise<string[] | undefined> {
  const { items, error } = await readListing(client, kind);
  return error ? undefined : items.map((item) => String(item[kind.identity])).sort();
}

function watchList({ http }: CheckContext, { capability }: ListKind): Promise<unknown> {
  const { notifications } = http.endpoint.observer as TrafficMonitor;
  return once(notifications, `notifications/${capability}/list_changed`, { signal: http.signal }).catch(noop);
}

/** Stops at the first stream that the server refuses, as many allow only one. */
async function openGetStreams(client: McpClient): Promise<BackgroundStream[]> {
  const streams: BackgroundStream[] = [];
  do streams.push(await openBackgroundStream(client, client.buildStreamRequest()));
  while (client.id && streams.at(-1)?.isOpen && streams.length < GET_STREAM_COUNT);
  return streams;
}

/** Subscribes to what the server declares. The other subscriptions must stay empty, which the traffic checks verify. */
async function openSubscriptions(
  { job, profile, transport }: CheckContext,
  client: McpClient,
): Promise<BackgroundStream[]> {
  const subscribe = (notifications: Json, signal?: AbortSignal): Promise<BackgroundStream> =>
    openBackgroundStream(client, client.buildRequest('subscriptions/listen', { notifications }), signal);
  const buildFilter = (isDeclared: boolean): Json => {
    const isSelected = (capability: string): boolean => profile.capabilities.includes(capability) === isDeclared;
    const { allowResources } = job.access;
    return {
      ...Object.fromEntries(CHANGING_KINDS.map(({ key }) => [`${key}ListChanged`, isSelected(`${key}.listChanged`)])),
      ...(allowResources.length > 0 && isSelected('resources.subscribe') && { resourceSubscriptions: allowResources }),
    };
  };
  const filter = buildFilter(true);
  const streams = Object.values(filter).some(Boolean) ? [await subscribe(filter)] : [];
  await subscribe(buildFilter(false));
  if (profile.capabilities.includes('resources.subscribe'))
    await subscribe({ resourceSubscriptions: [createUnknownUri()] });
  if (transport === 'stdio' && streams.length > 0) {
    const cancellation = new AbortController();
    await subscribe(filter, cancellation.signal);
    cancellation.abort();
  }
  return streams;
}

/** Enables the notifications that the server does not declare, so that the traffic checks see any that it then sends. */
async function requestUndeclaredNotifications({ job, profile }: CheckContext, client: McpClient): Promise<void> {
  const isDeclared = (capability: string): boolean => profile.capabilities.includes(capability);
  const uris = isDeclared('resources.subscribe') ? [] : job.access.allowResources;
  const requests = uris.map((uri) => client.sendRequest('resources/subscribe', { uri }));
  if (!isDeclared('logging')) requests.push(client.sendRequest('logging/setLevel', { level: 'debug' }));
  // A missing response to an unknown method is the subject of another check.
  if (requests.length > 0) await Promise.race([Promise.allSettled(requests), sendControlRequest(client).catch(noop)]);
}

async function openStreams(context: CheckContext, client: McpClient): Promise<BackgroundStream[]> {
  if (!client.wireFormat.hasSessions) return openSubscriptions(context, client);
  // Without a session, these requests would also affect other clients.
  if (client.id) await requestUndeclaredNotifications(context, client);
  return context.transport === 'http' ? openGetStreams(client) : [];
}

export const getCallSession: (context: CheckContext) => Promise<CallSession> = defineSetup(async (context) => {
  const { http, revision, profile, job } = context;
  const client = await McpClient.open(http, revision, getFullCapabilities(revision));
  if (job.access.allowTools.length === 0) return { client, streams: [], watchedLists: [] };
  const streams = await openStreams(context, client);
  const watchedLists: WatchedList[] = [];
  for (const kind of CHANGING_KINDS.filter(({ key }) => profile.capabilities.includes(`${key}.listChanged`))) {
    watchedLists.push({ kind, notified: watchList(context, kind), identities: await readIdentities(client, kind) });
  }
  return { client, streams, watchedLists };
});
