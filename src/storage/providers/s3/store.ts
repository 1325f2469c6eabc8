// Maps a bucket's flat keys to files and directories, as S3A does.
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { getPathRoot } from '../../../engine/fs/path';
import { getSuccessBody } from '../../remote/http';
import {
  type RemoteByteRange,
  DIRECTORY_MARKER_SUFFIX,
  FIRST_PAGE_CURSOR,
  type KeysPage,
  type RemoteListingEntry,
  type ListingPage,
  EMPTY_DIRECTORY_NAME,
  type RemoteStatus,
  type RemoteStore,
} from '../../remote/store';
import type { S3Endpoint } from './endpoint';
import {
  createChangedObjectError,
  createMissingETagError,
  createInvalidS3ResponseError,
  createS3Error,
} from './failures';
import { S3HttpClient } from './requests';
import {
  getChildren,
  getChildText,
  type ObjectListing,
  parseXml,
  type S3Response,
  toListing,
  unquoteEtag,
} from './responses';

const toObjectKey = (path: string): string => path.slice(getPathRoot(path).length);
const toKeyPrefix = (directory: string): string => toObjectKey(directory).replace(/[^/]$/, '$&/');

export class S3Store implements RemoteStore {
  private readonly requester: S3HttpClient;
  private readonly directoryStatus: RemoteStatus;

  constructor(private readonly endpoint: S3Endpoint) {
    this.requester = new S3HttpClient(endpoint);
    this.directoryStatus = { isDirectory: true, length: 0, blockSize: endpoint.blockSize };
  }

  async stat(path: string): Promise<RemoteStatus | undefined> {
    const key = toObjectKey(path);
    if (key === '') return this.directoryStatus;
    const headResponse = await this.sendHead(key);
    if (headResponse.status === 200) return this.parseStatus(headResponse);
    if (headResponse.status !== 404 && headResponse.status !== 403)
      throw createS3Error(headResponse, this.endpoint);
    // Credentials that may list only some prefixes are denied a HEAD request for a directory's name.
    const { objects, prefixes } = await this.listFirstKeys({ prefix: toKeyPrefix(path), delimiter: '/' }, 2);
    if (objects.length + prefixes.length > 0) return this.directoryStatus;
    if (headResponse.status === 404) return undefined;
    throw createS3Error(headResponse, this.endpoint);
  }

  async list(directory: string, cursor: string, namePrefix = ''): Promise<ListingPage> {
    if (this.endpoint.bucket === '') return this.listBuckets(cursor);
    const prefix = toKeyPrefix(directory);
    const query = { prefix: prefix + namePrefix, delimiter: '/' };
    const page = await this.listObjects(query, cursor, this.endpoint.pageSize);
    const { objects, prefixes, isTruncated } = page;
    const isEmpty = cursor === FIRST_PAGE_CURSOR && !isTruncated && objects.length + prefixes.length === 0;
    if (isEmpty && prefix !== '' && namePrefix === '') return { entries: await this.listFile(directory) };
    const directoryEntries = prefixes.map((name) => ({
      ...this.directoryStatus,
      name: name.slice(prefix.length, -1) || EMPTY_DIRECTORY_NAME,
    }));
    // S3A returns each page's objects before its directories. The entry with an empty name is the directory
    // marker.
    const entries = [...this.toListingEntries(page, prefix), ...directoryEntries].filter(
      ({ name }) => name !== '',
    );
    return { entries, next: isTruncated ? (page.next ?? cursor) : undefined };
  }

  async listKeys(directory: string, prefix: string, after: string): Promise<KeysPage> {
    const directoryPrefix = toKeyPrefix(directory);
    const startParameter = this.endpoint.listVersion === 2 ? 'start-after' : 'marker';
    const query = {
      prefix: directoryPrefix + prefix,
      ...(after !== '' && { [startParameter]: directoryPrefix + after }),
    };
    const page = await this.listFirstKeys(query, this.endpoint.pageSize);
    return { entries: this.toListingEntries(page, directoryPrefix, true), hasMore: page.isTruncated };
  }

  async read(
    path: string,
    { offset, length }: RemoteByteRange,
    plannedVersion?: string,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const version = this.endpoint.detectsChanges ? plannedVersion : undefined;
    const range = `${offset}-${offset + length - 1}`;
    const headers = { range: `bytes=${range}`, ...(version && { 'if-match': `"${version}"` }) };
    const response = await this.requester.send({ key: toObjectKey(path), headers, exactLength: length });
    const body = getSuccessBody(response);
    // Some servers ignore If-Match, so the response's ETag is also compared.
    const responseEtag = body && unquoteEtag(response.headers?.etag);
    if (
      response.status === 412 ||
      response.status === 416 ||
      (responseEtag && version && responseEtag !== version)
    )
      throw createChangedObjectError();
    if (!body) throw createS3Error(response, this.endpoint);
    // Some servers, such as rclone, respond to a range request with status 200.
    const contentRange = response.headers?.['content-range'];
    const isRequestedRange = contentRange
      ? contentRange.startsWith(`bytes ${range}/`)
      : response.status !== 206 && offset === 0;
    if (!isRequestedRange) throw createInvalidS3ResponseError(response.host);
    return body;
  }

  /** A HEAD response has no body, so a GET request is sent to obtain the cause of a rejection. */
  private async sendHead(key: string): Promise<S3Response> {
    const headResponse = await this.requester.send({ method: 'HEAD', key });
    const { status = 0 } = headResponse;
    if (status < 300 || status === 404 || status >= 429) return headResponse;
    const getResponse = await this.requester.send({ key, headers: { range: 'bytes=0-0' } });
    // The GET request may have corrected the region or renewed the credentials, so the HEAD request is
    // repeated.
    return getSuccessBody(getResponse) || getResponse.status === 416
      ? this.requester.send({ method: 'HEAD', key })
      : getResponse;
  }

  private parseStatus({ host, headers = {} }: S3Response): RemoteStatus {
    const length = Number(headers['content-length']);
    if (!Number.isSafeInteger(length)) throw createInvalidS3ResponseError(host);
    if (!headers.etag && this.endpoint.requiresETag) throw createMissingETagError(host);
    return { ...this.directoryStatus, isDirectory: false, length, version: unquoteEtag(headers.etag) };
  }

  private async listFile(path: string): Promise<RemoteListingEntry[]> {
    const status = await this.stat(path);
    if (status) return status.isDirectory ? [] : [{ ...status, name: '' }];
    throw new InputError(t('The input path does not exist.'), {
      remedy: t('Check the spelling; names are case-sensitive.'),
    });
  }

  private toListingEntries(
    { objects }: ObjectListing,
    prefix: string,
    includeMarkers = false,
  ): RemoteListingEntry[] {
    return objects
      .filter(({ key }) => includeMarkers || !key.endsWith(DIRECTORY_MARKER_SUFFIX))
      .map(({ key, length, version }) => ({
        name: key.slice(prefix.length),
        isDirectory: key.endsWith('/'),
        length,
        blockSize: this.endpoint.blockSize,
        version,
      }));
  }

  /**
   * Returns the first page that contains a key, or the last page. Deleted object versions can produce leading
   * empty pages.
   */
  private async listFirstKeys(query: Record<string, string>, maxKeys: number): Promise<ObjectListing> {
    const cursors = new Set<string>();
    for (let cursor = FIRST_PAGE_CURSOR; !cursors.has(cursor);) {
      cursors.add(cursor);
      const page = await this.listObjects(query, cursor, maxKeys);
      if (!page.isTruncated || page.objects.length + page.prefixes.length > 0) return page;
      cursor = page.next ?? cursor;
    }
    throw new InputError(
      t("The server's pagination cursor for this directory did not advance after {0} entries.", 0),
      {
        remedy: this.endpoint.stalledListingHint,
      },
    );
  }

  private async listObjects(
    query: Record<string, string>,
    cursor: string,
    maxKeys: number,
  ): Promise<ObjectListing> {
    const { listVersion } = this.endpoint;
    const response = await this.requester.send({
      query: {
        ...(listVersion === 2 && { 'list-type': '2' }),
        ...query,
        ...(cursor !== FIRST_PAGE_CURSOR && {
          [listVersion === 2 ? 'continuation-token' : 'marker']: cursor,
        }),
        'max-keys': String(maxKeys),
        // XML cannot represent every character that a key can contain.
        'encoding-type': 'url',
      },
    });
    if (!getSuccessBody(response)) throw createS3Error(response, this.endpoint);
    const listing = toListing(parseXml(response.body), listVersion);
    if (!listing) throw createInvalidS3ResponseError(response.host);
    return listing;
  }

  private async listBuckets(cursor: string): Promise<ListingPage> {
    const query = {
      'max-buckets': '1000',
      ...(cursor !== FIRST_PAGE_CURSOR && { 'continuation-token': cursor }),
    };
    let response = await this.requester.send({ query });
    // AWS requires `max-buckets` for an account with many buckets, but some other servers reject that
    // parameter.
    if (cursor === FIRST_PAGE_CURSOR && (response.status === 400 || response.status === 501))
      response = await this.requester.send({});
    if (!getSuccessBody(response)) throw createS3Error(response, this.endpoint);
    const root = parseXml(response.body);
    if (root?.name !== 'ListAllMyBucketsResult') throw createInvalidS3ResponseError(response.host);
    const buckets = getChildren(getChildren(root, 'Buckets')[0], 'Bucket');
    return {
      entries: buckets.map((bucket) => ({
        ...this.directoryStatus,
        name: getChildText(bucket, 'Name') ?? '',
      })),
      next: getChildText(root, 'ContinuationToken') || undefined,
    };
  }
}
