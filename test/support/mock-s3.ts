// A mock S3 server that can reproduce responses that a real server sends only rarely. It does not verify
// signatures.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { getCredentialsEnvironment } from './s3';
import { CLI, createTempDirectory } from './tools';

export interface MockS3Request {
  method: string;
  url: URL;
  headers: http.IncomingHttpHeaders;
  /** The object key in the bucket "lake". Empty for a listing request. */
  key: string;
  accessKey?: string;
  region?: string;
}
/** Sends a custom response, or returns a falsy value to let the server send its default response. */
type MockS3Handler = (request: MockS3Request, response: http.ServerResponse) => unknown;

const servers: http.Server[] = [];
export const stopS3Mocks = () => servers.splice(0).forEach((server) => server.close().closeAllConnections());

const computeEtag = (content: string | Buffer) => `"${createHash('md5').update(content).digest('hex')}"`;
const encodeKey = (key: string) => encodeURIComponent(key).replaceAll('%20', '+').replaceAll('%2F', '/');

export const sendError = (
  response: http.ServerResponse,
  status: number,
  code: string,
  extraXml = '',
  headers = {},
) =>
  response
    .writeHead(status, headers)
    .end(`<?xml version="1.0"?>\n<Error><Code>${code}</Code>${extraXml}</Error>`);

export const formatListing = (content: string) => `<ListBucketResult>${content}</ListBucketResult>`;

function listObjects(objects: Record<string, string | Buffer>, query: URLSearchParams, pageSize: number) {
  const prefix = query.get('prefix') ?? '';
  const startAfter = query.get('continuation-token') ?? query.get('start-after') ?? query.get('marker') ?? '';
  const toCommonPrefix = (key: string) => {
    const slashIndex = query.has('delimiter') ? key.indexOf('/', prefix.length) : -1;
    return slashIndex < 0 ? key : key.slice(0, slashIndex + 1);
  };
  const compareKeys = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  const names = [
    ...new Set(
      Object.keys(objects)
        .filter((key) => key.startsWith(prefix))
        .map(toCommonPrefix),
    ),
  ]
    .filter((name) => compareKeys(name, startAfter) > 0)
    .sort(compareKeys);
  const page = names.slice(0, Math.min(pageSize, Number(query.get('max-keys'))));
  const entries = page.map((name) =>
    query.has('delimiter') && name !== prefix && name.endsWith('/')
      ? `<CommonPrefixes><Prefix>${encodeKey(name)}</Prefix></CommonPrefixes>`
      : `<Contents><Key>${encodeKey(name)}</Key><LastModified>2026-01-01T00:00:00Z</LastModified><Size>${Buffer.byteLength(objects[name])}</Size><ETag>${computeEtag(objects[name]).replaceAll('"', '&quot;')}</ETag></Contents>`,
  );
  const nextPageXml = query.has('list-type')
    ? `<NextContinuationToken>${page.at(-1)}</NextContinuationToken>`
    : `<NextMarker>${encodeKey(page.at(-1) ?? '')}</NextMarker>`;
  const isTruncated = names.length > page.length;
  return formatListing(
    `<EncodingType>url</EncodingType><IsTruncated>${isTruncated}</IsTruncated>${isTruncated ? nextPageXml : ''}${entries.join('')}`,
  );
}

export async function startMockS3(
  objects: Record<string, string | Buffer>,
  handler: MockS3Handler = () => false,
  { pageSize = 1000, supportsIfMatch = true } = {},
) {
  const requests: MockS3Request[] = [];
  const server = http.createServer(({ method = '', url: target = '', headers }, response) => {
    const url = new URL(target, 'http://127.0.0.1');
    const [, accessKey, region] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(headers.authorization ?? '') ?? [];
    const key = decodeURIComponent(url.pathname.slice('/lake/'.length));
    const request = { method, url, headers, key, accessKey, region };
    requests.push(request);
    if (handler(request, response)) return;
    if (!`${url.pathname}/`.startsWith('/lake/')) return sendError(response, 404, 'NoSuchBucket');
    if (key === '') return response.end(listObjects(objects, url.searchParams, pageSize));
    if (!Object.hasOwn(objects, key)) return sendError(response, 404, 'NoSuchKey');
    const content = Buffer.from(objects[key]);
    const etag = computeEtag(content);
    response.setHeader('last-modified', 'Thu, 01 Jan 2026 00:00:00 GMT');
    if (supportsIfMatch && (headers['if-match'] ?? etag) !== etag)
      return sendError(response, 412, 'PreconditionFailed');
    const [from, to] = headers.range?.match(/\d+/g)?.map(Number) ?? [];
    if (from === undefined)
      return response.writeHead(200, { etag, 'content-length': content.length }).end(content);
    response
      .writeHead(206, { etag, 'content-range': `bytes ${from}-${to}/${content.length}` })
      .end(content.subarray(from, to + 1));
  });
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const baseEnv = { ...process.env, ...getCredentialsEnvironment(endpoint), HOME: createTempDirectory() };
  /** Runs the command line with this server's endpoint and credentials. */
  const runCli = (args: string[], env: NodeJS.ProcessEnv = {}) =>
    new Promise<{ status: unknown; stdout: string; stderr: string; values: string[] }>((resolve) =>
      execFile(
        process.execPath,
        [CLI, ...args],
        { env: { ...baseEnv, ...env }, maxBuffer: 2 ** 28 },
        (error, stdout, stderr) =>
          resolve({ status: error?.code ?? 0, stdout, stderr, values: stdout.match(/(?<=\t).*/g) ?? [] }),
      ),
    );
  return { endpoint, requests, runCli };
}

export const toConfFlags = (conf: Record<string, string>) =>
  Object.entries(conf).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
