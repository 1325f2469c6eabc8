// A mock WebHDFS server, for faults that a healthy cluster does not produce. test/full/cluster tests a real
// cluster.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import querystring from 'node:querystring';
import { CLI } from './tools';

export const LINE_BYTES = 64;
export const ESCAPED_NAMES = ['09%3A01', '09%3A02', '09%3A03', 'a%201', 'a%202', 'a%203'];
const FILE_SIZES = new Map([
  ['/big', 2 ** 30],
  ['/dir/a b#1', 128],
  ['/dir/b', 64],
  ['/dir/c', 64],
  ['/small', 2 ** 20],
  ...ESCAPED_NAMES.map((name) => [`/escaped/${name}`, 64] as const),
]);
/** The additional FileStatus fields that Hadoop's WebHDFS client requires. */
const HADOOP_STATUS_FIELDS = {
  owner: 'a',
  group: 'a',
  permission: '755',
  replication: 1,
  accessTime: 0,
  modificationTime: 0,
};
const DIRECTORIES = ['/dir', '/escaped', '/tree', ...[0, 1, 2, 3].map((index) => `/tree/${index}`)];

/**
 * Returns `length` bytes of a mock file from `offset`. Each line contains its line index, so any range can be
 * generated on demand.
 */
export function generateContent(offset: number, length: number) {
  const firstLineIndex = Math.floor(offset / LINE_BYTES);
  const lines = Array.from(
    { length: Math.ceil(length / LINE_BYTES) + 1 },
    (_, index) => `${String(firstLineIndex + index).padStart(LINE_BYTES - 1, '.')}\n`,
  );
  return lines.join('').slice(offset % LINE_BYTES, (offset % LINE_BYTES) + length);
}

export type WebHdfsFaultHandler = (url: URL, response: http.ServerResponse) => unknown;

export function sendRemoteException(
  response: http.ServerResponse,
  status: number,
  exception: string,
  message = exception,
) {
  return response.writeHead(status).end(JSON.stringify({ RemoteException: { exception, message } }));
}

/**
 * Parses the `startAfter` parameter as a NameNode does: if any parameter name has an uppercase letter, every
 * value is URL-decoded twice.
 */
function parseStartAfter({ searchParams }: URL) {
  const value = [...searchParams].find(([name]) => name.toLowerCase() === 'startafter')?.[1] ?? '';
  return [...searchParams.keys()].some((name) => /[A-Z]/.test(name)) ? querystring.unescape(value) : value;
}

export function handleRequest(url: URL, response: http.ServerResponse) {
  const file = decodeURIComponent(url.pathname.replace(/^\/(?:webhdfs\/v1|datanode)/, ''));
  const getParameter = (name: string) => url.searchParams.get(name)!;
  const getFileStatus = (name: string) => ({
    pathSuffix: name.replace(/.*\//, ''),
    type: FILE_SIZES.has(name) ? 'FILE' : 'DIRECTORY',
    length: FILE_SIZES.get(name) ?? 0,
    blockSize: 2 ** 28,
    ...HADOOP_STATUS_FIELDS,
  });
  const children = [...FILE_SIZES.keys(), ...DIRECTORIES]
    .filter((name) => name.replace(/\/[^/]*$/, '') === file)
    .map(getFileStatus);
  const sendJson = (body: object) => response.end(JSON.stringify(body));
  if (!FILE_SIZES.has(file) && !DIRECTORIES.includes(file))
    return sendRemoteException(response, 404, 'FileNotFoundException');
  const offset = Number(getParameter('offset'));
  if (isReadRequest(url))
    return response.end(
      generateContent(offset, Number(getParameter('length') ?? FILE_SIZES.get(file)! - offset)),
    );
  switch (getParameter('op')) {
    case 'OPEN':
      return response.writeHead(307, { location: url.href.replace('/webhdfs/v1', '/datanode') }).end();
    case 'GETFILESTATUS':
      return sendJson({ FileStatus: { ...getFileStatus(file), pathSuffix: '' } });
    case 'LISTSTATUS':
      return sendJson({ FileStatuses: { FileStatus: children } });
    case 'LISTSTATUS_BATCH': {
      const remainingChildren = children.filter(({ pathSuffix }) => pathSuffix > parseStartAfter(url));
      const pageSize = file === '/tree' ? 100 : 2;
      return sendJson({
        DirectoryListing: {
          partialListing: { FileStatuses: { FileStatus: remainingChildren.slice(0, pageSize) } },
          remainingEntries: remainingChildren.slice(pageSize).length,
        },
      });
    }
    case 'GETFILEBLOCKLOCATIONS': {
      // Only Hadoop's Java client requires block locations.
      if (!response.req.headers['user-agent']?.startsWith('Java'))
        return sendRemoteException(response, 400, 'IllegalArgumentException');
      const locations = { hosts: [], names: [], cachedHosts: [], topologyPaths: [], storageTypes: [] };
      return sendJson({
        BlockLocations: {
          BlockLocation: [{ offset: 0, length: FILE_SIZES.get(file), corrupt: false, ...locations }],
        },
      });
    }
    default:
      return sendRemoteException(response, 400, 'IllegalArgumentException');
  }
}

const servers: http.Server[] = [];

export function stopServers() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

/**
 * Starts a mock server. If `fault` returns a truthy value, it has handled the request and no default response
 * is sent.
 */
export async function startMockWebHdfs(fault?: WebHdfsFaultHandler) {
  const requests: URL[] = [];
  const server = http.createServer((request, response) => {
    const url = new URL(request.url!, `http://${request.headers.host}`);
    requests.push(url);
    response.setHeader('content-type', 'application/json');
    if (!fault?.(url, response)) handleRequest(url, response);
  });
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, host, root: `webhdfs://${host}`, requests };
}

export const runCommand = (args: string[], env = {}) =>
  new Promise<{ status: unknown; lines: string[]; stderr: string }>((resolve) => {
    const options = {
      env: { ...process.env, HADOOP_USER_NAME: 'analyst', ...env },
      maxBuffer: 2 ** 26,
      timeout: 50_000,
      killSignal: 'SIGKILL' as const,
    };
    execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({
        status: error?.signal ?? error?.code ?? 0,
        lines: stdout.split('\n').filter(Boolean),
        stderr,
      }),
    );
  });

export const isReadRequest = (url: URL) => url.pathname.startsWith('/datanode');

/**
 * Returns a delegation token in Hadoop's encoding: a length-prefixed identifier, password, kind and service.
 */
export function encodeHadoopToken(owner: string) {
  const fields = [
    `the identifier of ${owner}`,
    `the password of ${owner}`,
    'HDFS_DELEGATION_TOKEN',
    'elsewhere:8020',
  ];
  return Buffer.concat(fields.map((field) => Buffer.from([field.length, ...Buffer.from(field)]))).toString(
    'base64url',
  );
}

/**
 * Returns the distinct senders of `requests`. Each is the owner of a token from `encodeHadoopToken`, any
 * other token verbatim, or `user NAME`.
 */
export function getRequestUsers(requests: URL[]) {
  const getUser = ({ searchParams }: URL) => {
    const token = searchParams.get('delegation');
    if (token === null) return `user ${searchParams.get('user.name')}`;
    return /the password of ([a-z]+)/.exec(Buffer.from(token, 'base64url').toString())?.[1] ?? token;
  };
  return [...new Set(requests.map(getUser))];
}
