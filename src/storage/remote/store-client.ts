import { InputError } from '../../common/errors';
import type { BlockLocation } from '../../engine/fs/file-system';
import { SyncThread } from '../../platform/sync-thread';
import type { RemoteByteRange, RemoteEndpoint, KeysPage, ListingPage, RemoteStatus } from './store';

export type StoreCall =
  | { method: 'stat'; path: string }
  | { method: 'list'; path: string; cursor: string; namePrefix?: string }
  | { method: 'listKeys'; path: string; prefix: string; after: string }
  | { method: 'read'; path: string; range: RemoteByteRange; version?: string }
  | { method: 'blockLocations'; path: string; range: RemoteByteRange };

interface StoreRepliesByMethod {
  stat: RemoteStatus | undefined;
  list: ListingPage;
  listKeys: KeysPage;
  read: Uint8Array<ArrayBuffer>;
  blockLocations: BlockLocation[];
}

export type StoreReply = StoreRepliesByMethod[StoreCall['method']];

/**
 * A message to the fetch thread. Each message contains the data needed to open the store, because the thread
 * may have been restarted.
 */
export interface StoreRequest<E extends RemoteEndpoint = RemoteEndpoint> {
  /**
   * Identifies the client. Each plan creates new clients, so a refresh inherits neither failed servers nor
   * queued listings.
   */
  clientId: number;
  endpoint: E;
  maxConcurrentListings: number;
  call: StoreCall;
}

/** A store call that is in progress. Either `wait()` or `discard()` must be called. */
export interface PendingStoreCall<Reply> {
  wait(): Reply;
  discard(): void;
}

let sharedThread: SyncThread<StoreRequest, StoreReply> | undefined;
let clientCount = 0;

/** Lets synchronous code call a store. The first call starts the fetch thread. */
export class StoreClient {
  private readonly id = clientCount++;

  constructor(
    private readonly endpoint: RemoteEndpoint,
    readonly maxConcurrentListings: number,
  ) {}

  start<Call extends StoreCall>(call: Call): PendingStoreCall<StoreRepliesByMethod[Call['method']]> {
    sharedThread ??= new SyncThread('fetch-thread.js');
    const thread = sharedThread;
    const { id: clientId, endpoint, maxConcurrentListings } = this;
    const id = thread.postRequest({ clientId, endpoint, maxConcurrentListings, call });
    return {
      wait: (): StoreRepliesByMethod[Call['method']] => {
        try {
          return thread.waitForResult(id) as StoreRepliesByMethod[Call['method']];
        } catch (error) {
          throw error instanceof InputError ? error.addDetails(getCallLocation(call)) : error;
        }
      },
      discard: () => thread.discardResult(id),
    };
  }
}

function getCallLocation(call: StoreCall): { path: string; offset?: number } {
  return { path: call.path, offset: 'range' in call ? call.range.offset : undefined };
}
