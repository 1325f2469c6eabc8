// Selects the next NameNode or DataNode after a request fails.
import { LRUCache } from 'lru-cache';
import type { HttpOptions } from '../../remote/http';
import { type RetryDecision, type RetriableRequest, RequestRetrier } from '../../remote/retry';
import { sendWebHdfsRequest, type WebHdfsResponse } from './exchange';
import type { LocationsJson } from './responses';

const DATANODE_EXCLUSION_MS = 600_000;
const MAX_EXCLUDED_DATANODES = 32;
const TRANSIENT_EXCEPTION =
  /^(?:Standby|Retriable|SafeMode|ObserverRetryOnActive|BlockMissing|IO|Connect|SocketTimeout)Exception$/;

/** `exactLength` is set only for a read request. */
type WebHdfsRequestOptions = Pick<HttpOptions, 'idleTimeoutMs' | 'exactLength' | 'headers'>;

/**
 * Returns the `excludedatanodes` value for the DataNode to which `readUrl` was redirected. A NameNode matches
 * the IP address and the data transfer port, not the host name and HTTP port of its redirect.
 */
async function findExclusionName(
  readUrl: URL,
  dataNode: string,
  { idleTimeoutMs, headers }: WebHdfsRequestOptions,
): Promise<string> {
  const url = new URL(readUrl);
  url.searchParams.set('op', 'GET_BLOCK_LOCATIONS');
  const { body = new Uint8Array() } = await sendWebHdfsRequest(url, { idleTimeoutMs, headers });
  try {
    const { LocatedBlocks } = JSON.parse(Buffer.from(body).toString()) as LocationsJson;
    const replicaNodes = LocatedBlocks?.locatedBlocks.flatMap(({ locations }) => locations) ?? [];
    for (const { hostName, ipAddr, xferPort, infoPort, infoSecurePort } of replicaNodes) {
      if ([infoPort, infoSecurePort].some((port) => `${hostName.toLowerCase()}:${port}` === dataNode))
        return `${ipAddr}:${xferPort}`;
    }
  } catch {
    // The server does not support GET_BLOCK_LOCATIONS. A host without a port still matches if it is an IP
    // address.
  }
  return dataNode.replace(/:\d+$/, '');
}

/** The retry state of one request across NameNodes and replicas. */
class FailoverRequest implements RetriableRequest<WebHdfsResponse> {
  readonly alternateServerCount: number;
  /** The index of the URL that is being tried. */
  urlIndex = 0;
  private canExcludeDataNodes = true;
  private hasExcludedDataNodes = false;

  /** `urls` contains the same request for each NameNode. */
  constructor(
    private readonly urls: string[],
    private readonly options: WebHdfsRequestOptions,
    private readonly failedDataNodes: LRUCache<string, string>,
  ) {
    this.alternateServerCount = urls.length - 1;
  }

  private get isRead(): boolean {
    return this.options.exactLength !== undefined;
  }

  async sendAttempt(isHostTimedOut: (host: string) => boolean): Promise<WebHdfsResponse> {
    const url = new URL(this.urls[this.urlIndex]);
    const excludedNames = this.isRead && this.canExcludeDataNodes ? [...this.failedDataNodes.values()] : [];
    this.hasExcludedDataNodes = excludedNames.length > 0;
    if (this.hasExcludedDataNodes) url.searchParams.set('excludedatanodes', excludedNames.join(','));
    const response = await sendWebHdfsRequest(url, { ...this.options, isHostTimedOut });
    if (response.body) this.failedDataNodes.delete(response.host);
    return response;
  }

  isTransient({ exception = '' }: WebHdfsResponse): boolean {
    return TRANSIENT_EXCEPTION.test(exception);
  }

  async prepareRetry({ host, exception }: WebHdfsResponse): Promise<RetryDecision> {
    const url = new URL(this.urls[this.urlIndex]);
    const isFromNameNode = host === url.host;
    const areReplicasExhausted = isFromNameNode && this.hasExcludedDataNodes && exception === 'IOException';
    this.canExcludeDataNodes = !areReplicasExhausted;
    if (areReplicasExhausted) return { keepsEarlierFailure: true, skipsBackoff: true };
    if (isFromNameNode) this.urlIndex = (this.urlIndex + 1) % this.urls.length;
    else if (this.isRead && !this.failedDataNodes.has(host))
      this.failedDataNodes.set(host, await findExclusionName(url, host, this.options));
    return { keepsEarlierFailure: exception === 'StandbyException' };
  }
}

/**
 * Retries a request until a NameNode and a replica respond, and tracks the servers that succeeded or failed.
 */
export class WebHdfsFailoverClient {
  private readonly retrier = new RequestRetrier();
  /**
   * The exclusion names of failed DataNodes, by host. These DataNodes are used only if no other DataNode has
   * the block.
   */
  private readonly failedDataNodes = new LRUCache<string, string>({
    max: MAX_EXCLUDED_DATANODES,
    ttl: DATANODE_EXCLUSION_MS,
  });

  /** `nameNodes` is reordered so that the last NameNode that responded is first. */
  constructor(private nameNodes: string[]) {}

  async fetchWithFailover(pathAndQuery: string, options: WebHdfsRequestOptions): Promise<WebHdfsResponse> {
    const { nameNodes } = this;
    const urls = nameNodes.map((nameNode) => nameNode + pathAndQuery);
    const request = new FailoverRequest(urls, options, this.failedDataNodes);
    const response = await this.retrier.run(request);
    if (response.body)
      this.nameNodes = [nameNodes[request.urlIndex], ...nameNodes.toSpliced(request.urlIndex, 1)];
    return response;
  }
}
