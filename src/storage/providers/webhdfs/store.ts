import type { BlockLocation } from '../../../engine/fs/file-system';
import { getPathRoot } from '../../../engine/fs/path';
import {
  type RemoteByteRange,
  FIRST_PAGE_CURSOR,
  type ListingPage,
  type RemoteStatus,
  type RemoteStore,
} from '../../remote/store';
import type { WebHdfsEndpoint } from './endpoint';
import { WebHdfsFailoverClient } from './failover';
import { createInvalidWebHdfsResponseError, isUserNameRejected, WebHdfsError } from './failures';
import {
  type WebHdfsListingBatch,
  type WebHdfsListingJson,
  type LocationsJson,
  type WebHdfsStatusJson,
  toListingBatch,
  toLocations,
  toStatus,
} from './responses';

/** If any parameter name contains an upper-case letter, a NameNode decodes every parameter value twice. */
type WebHdfsQuery = Record<string, string | number>;

/** The content of a listing cursor: the first and last entry names received so far. */
interface WebHdfsListingCursor {
  firstName: string;
  lastName: string;
}

/** A gateway address includes the API path, as in `swebhdfs://knox:8443/gateway/default/webhdfs/v1/data`. */
const API_PATH_PATTERN = /(?:^|\/)webhdfs\/v1(?:\/|$)/;

const isUnsupportedOperationError = (error: unknown): boolean =>
  error instanceof WebHdfsError && error.isUnsupported;

export class WebHdfsStore implements RemoteStore {
  private readonly failoverClient: WebHdfsFailoverClient;
  // Each of the next four fields keeps its initial value until a response shows that the server requires an
  // alternative.
  private listOperation: 'LISTSTATUS_BATCH' | 'LISTSTATUS' = 'LISTSTATUS_BATCH';
  private authParameters: WebHdfsEndpoint['authParameters'];
  private startAfterParameter: 'startafter' | 'startAfter' = 'startafter';
  private readonly locationOperations = new Set(['GETFILEBLOCKLOCATIONS', 'GET_BLOCK_LOCATIONS']);

  constructor(private readonly endpoint: WebHdfsEndpoint) {
    this.authParameters = endpoint.authParameters;
    this.failoverClient = new WebHdfsFailoverClient(endpoint.nameNodes);
  }

  async stat(path: string): Promise<RemoteStatus | undefined> {
    try {
      const json = await this.getJson<{ FileStatus?: WebHdfsStatusJson }>(path, { op: 'GETFILESTATUS' });
      return toStatus(path, json?.FileStatus);
    } catch (error) {
      if (error instanceof WebHdfsError && error.isNotFound) return undefined;
      throw error;
    }
  }

  async list(directory: string, cursor: string): Promise<ListingPage> {
    const listingCursor =
      cursor === FIRST_PAGE_CURSOR ? undefined : (JSON.parse(cursor) as WebHdfsListingCursor);
    const { entries, hasMore } = await (listingCursor
      ? this.listNextBatch(directory, listingCursor)
      : this.listFirstBatch(directory));
    if (!hasMore) return { entries };
    const lastName = entries.at(-1)?.name;
    // An empty batch does not advance the cursor, which the caller reports as an error.
    if (lastName === undefined) return { entries, next: cursor };
    return {
      entries,
      next: JSON.stringify({
        firstName: listingCursor?.firstName ?? entries[0].name,
        lastName,
      } satisfies WebHdfsListingCursor),
    };
  }

  read(path: string, { offset, length }: RemoteByteRange): Promise<Uint8Array<ArrayBuffer>> {
    return this.fetchBody(path, { op: 'OPEN', offset, length }, length);
  }

  async getBlockLocations(path: string, { offset, length }: RemoteByteRange): Promise<BlockLocation[]> {
    for (const op of this.locationOperations) {
      try {
        return toLocations((await this.getJson<LocationsJson>(path, { op, offset, length })) ?? {});
      } catch (error) {
        if (!isUnsupportedOperationError(error)) throw error;
        this.locationOperations.delete(op);
      }
    }
    return [];
  }

  private async listFirstBatch(directory: string): Promise<WebHdfsListingBatch> {
    try {
      return await this.fetchListingBatch(directory, { op: this.listOperation });
    } catch (error) {
      if (!isUnsupportedOperationError(error)) throw error;
      this.listOperation = 'LISTSTATUS';
      return this.fetchListingBatch(directory, { op: this.listOperation });
    }
  }

  /**
   * A NameNode requires the parameter `startafter`. HttpFS accepts only `startAfter`, which is detected when
   * the listing restarts from its first entry.
   */
  private async listNextBatch(
    directory: string,
    { firstName, lastName }: WebHdfsListingCursor,
  ): Promise<WebHdfsListingBatch> {
    const { startAfterParameter } = this;
    const batch = await this.fetchListingBatch(directory, {
      op: 'LISTSTATUS_BATCH',
      [startAfterParameter]: lastName,
    });
    if (batch.entries.at(0)?.name !== firstName || startAfterParameter === 'startAfter') return batch;
    this.startAfterParameter = 'startAfter';
    return this.listNextBatch(directory, { firstName, lastName });
  }

  private async fetchListingBatch(directory: string, query: WebHdfsQuery): Promise<WebHdfsListingBatch> {
    return toListingBatch(directory, await this.getJson<WebHdfsListingJson>(directory, query));
  }

  private async getJson<Json>(path: string, query: WebHdfsQuery): Promise<Json | null> {
    const text = Buffer.from(await this.fetchBody(path, query)).toString();
    try {
      return JSON.parse(text) as Json | null;
    } catch {
      throw createInvalidWebHdfsResponseError(path);
    }
  }

  private async fetchBody(
    path: string,
    query: WebHdfsQuery,
    exactLength?: number,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const { authParameters } = this;
    const { idleTimeoutMs, password, isDefaultUser } = this.endpoint;
    const encodedPath = path.slice(getPathRoot(path).length).split('/').map(encodeURIComponent).join('/');
    const resource = API_PATH_PATTERN.test(encodedPath) ? encodedPath : `webhdfs/v1/${encodedPath}`;
    const encodedQuery = Object.entries({ ...query, ...authParameters })
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join('&');
    const response = await this.failoverClient.fetchWithFailover(`${resource}?${encodedQuery}`, {
      headers: password ? { authorization: `Basic ${Buffer.from(password).toString('base64')}` } : {},
      idleTimeoutMs,
      exactLength,
    });
    if (isDefaultUser && 'user.name' in authParameters && isUserNameRejected(response)) {
      // Without a user name, the server uses its anonymous user, which can read world-readable files.
      this.authParameters = {};
      return this.fetchBody(path, query, exactLength);
    }
    if (!response.body) throw new WebHdfsError(response, this.endpoint);
    return response.body;
  }
}
