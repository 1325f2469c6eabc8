// The thread that runs the asynchronous stores while a reader blocks.
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { serveThread } from '../../platform/sync-thread';
import { S3Store } from '../providers/s3/store';
import { WebHdfsStore } from '../providers/webhdfs/store';
import type { StoreEndpoint } from '../registry';
import { getMaxConcurrentReads, type RemoteStore } from './store';
import type { StoreReply, StoreRequest } from './store-client';

interface StoreConnection {
  store: RemoteStore;
  listingQueue: LimitFunction;
  readQueue: LimitFunction;
}

const connections = new LRUCache<number, StoreConnection>({ max: 100 });

function openStore(endpoint: StoreEndpoint): RemoteStore {
  switch (endpoint.store) {
    case 'webhdfs':
      return new WebHdfsStore(endpoint);
    case 's3':
      return new S3Store(endpoint);
  }
}

function getConnection({
  clientId,
  endpoint,
  maxConcurrentListings,
}: StoreRequest<StoreEndpoint>): StoreConnection {
  const connection = connections.get(clientId) ?? {
    store: openStore(endpoint),
    listingQueue: pLimit(maxConcurrentListings),
    readQueue: pLimit(getMaxConcurrentReads(endpoint)),
  };
  connections.set(clientId, connection);
  return connection;
}

async function handleRequest(request: StoreRequest<StoreEndpoint>): Promise<StoreReply> {
  const { store, listingQueue, readQueue } = getConnection(request);
  const { call } = request;
  switch (call.method) {
    case 'stat':
      return readQueue(() => store.stat(call.path));
    case 'list':
      return listingQueue(() => store.list(call.path, call.cursor, call.namePrefix));
    case 'listKeys':
      return store.listKeys!(call.path, call.prefix, call.after);
    case 'read':
      return readQueue(() => store.read(call.path, call.range, call.version));
    case 'blockLocations':
      return store.getBlockLocations?.(call.path, call.range) ?? [];
  }
}

serveThread(handleRequest, (reply) => (reply instanceof Uint8Array ? [reply.buffer] : []));
