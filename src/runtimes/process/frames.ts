// The protocol of a reader's process. A frame consists of two int32 lengths, a JSON header and a binary
// payload.
import { t } from '@vscode/l10n';
import type { ReaderBatch, RecordReadRequest } from '../../common/data/batch';
import type { DigestRequest } from '../../common/data/digest';
import type { FileOperation } from '../../common/data/file-operations';
import type { Conf, WebHdfsCredentials, Job } from '../../common/data/job';
import type { FieldStructures } from '../../common/data/records';
import type { SplitPart } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { DriverProgram } from '../../common/mapreduce/driver';
import type { MapTaskOptions, MapRequest } from '../../common/mapreduce/map-task';
import { MAX_RECORD_BYTES } from '../../engine/validation/limits';
import type { FileListingRequest, TestSources } from '../contract/runtime';
import type { Classpath } from '../jvm/classpath/find-classpath';
import type { BridgeCredentials } from '../jvm/credentials';

/**
 * Request fields that are specific to one runtime. Credentials are sent through the request pipe, which no
 * other process can read.
 */
export type RuntimeSpecificFields = {
  webhdfs?: WebHdfsCredentials;
  credentials?: BridgeCredentials;
  classpath?: Classpath;
  /** The format class to use instead if the Mapper uses the old API (mapred). */
  mapredFormat?: string;
  /** For a job with cache files: the tasks' working directory, and the base directory of relative paths. */
  directories?: { task: string; project: string };
};

/**
 * Loads a job under `jobId`. `plan` computes its splits, and `openFiles` only configures its file systems.
 */
export interface LoadJobRequest {
  op: 'plan' | 'openFiles';
  jobId: number;
  job: Job;
  reload: boolean;
  listingId?: string;
  timeoutMs: number;
  snapshots: Record<string, string>;
  driverLayerDirectory?: string;
}

/** A request about a job that has been loaded. */
export type JobRequest =
  | { op: 'splits'; firstIndex: number; count: number }
  | { op: 'open'; cursorId: number; splitIndex: number; parts?: SplitPart[] }
  | ({ op: 'read'; cursorId: number } & RecordReadRequest)
  | { op: 'close'; cursorId: number }
  | ({ op: 'openMapper'; cursorId: number; splitIndex: number } & MapTaskOptions)
  | ({ op: 'map'; cursorId: number } & MapRequest)
  | { op: 'closeMapper'; cursorId: number }
  | ({ op: 'digest' } & DigestRequest)
  | ({ op: 'test' } & TestSources)
  | { op: 'bytes'; path: string; start: number; length: number }
  | ({ op: 'list' } & FileListingRequest)
  | { op: 'dispose' };

export type ProcessRequest =
  | (LoadJobRequest & RuntimeSpecificFields)
  | ({ op: 'driver'; conf: Conf; timeoutMs: number } & Required<DriverProgram> & RuntimeSpecificFields)
  | (JobRequest & { jobId: number });

/** Each request gets one frame with `result` or `failure`. A frame with neither is a heartbeat. */
export interface ProcessResponse {
  result?: unknown;
  failure?: Failure;
  /** The operations that the write sandbox has intercepted since the previous response. */
  fileOperations?: FileOperation[];
}

export interface ProtocolFrame<T> {
  header: T;
  payload: Buffer;
}

const PREFIX_BYTES = 8;
const MAX_HEADER_BYTES = 128 * 2 ** 20;
const MAX_PAYLOAD_BYTES = 4 * MAX_RECORD_BYTES;

function createProtocolError(): InputError {
  return new InputError(t("The reader's process sent an invalid protocol frame."), {
    remedy: t("The reader must not write directly to its process's file descriptors."),
    kind: 'stopped',
  });
}

export function encodeFrame(header: unknown, ...payload: Uint8Array[]): Uint8Array[] {
  const json = Buffer.from(`${' '.repeat(PREFIX_BYTES)}${JSON.stringify(header)}`);
  json.writeInt32BE(json.length - PREFIX_BYTES, 0);
  json.writeInt32BE(
    payload.reduce((sum, { length }) => sum + length, 0),
    4,
  );
  return [json, ...payload];
}

/**
 * Assembles chunks into frames. Buffers only the bytes that have arrived, and never allocates from a declared
 * length.
 */
export class FrameDecoder<T> {
  private chunks: Buffer[] = [];
  private bufferedBytes = 0;
  private requiredBytes = PREFIX_BYTES;

  *push(chunk: Buffer): Generator<ProtocolFrame<T>> {
    this.chunks.push(chunk);
    this.bufferedBytes += chunk.length;
    while (this.bufferedBytes >= this.requiredBytes) {
      const bytes = this.chunks.length === 1 ? this.chunks[0] : Buffer.concat(this.chunks);
      const [headerLength, payloadLength] = [bytes.readUInt32BE(0), bytes.readUInt32BE(4)];
      if (headerLength > MAX_HEADER_BYTES || payloadLength > MAX_PAYLOAD_BYTES) throw createProtocolError();
      const frameLength = PREFIX_BYTES + headerLength + payloadLength;
      this.requiredBytes = frameLength;
      this.chunks = [bytes];
      if (bytes.length < frameLength) return;
      this.chunks = bytes.length > frameLength ? [bytes.subarray(frameLength)] : [];
      this.bufferedBytes -= frameLength;
      this.requiredBytes = PREFIX_BYTES;
      yield {
        header: parseObject<T>(bytes.toString('utf8', PREFIX_BYTES, PREFIX_BYTES + headerLength)),
        payload: bytes.subarray(frameLength - payloadLength, frameLength),
      };
    }
  }
}

function parseObject<T>(json: string): T {
  try {
    const parsedValue: unknown = JSON.parse(json);
    if (typeof parsedValue === 'object' && parsedValue !== null) return parsedValue as T;
  } catch {
    // Invalid JSON is reported as a protocol error after this block.
  }
  throw createProtocolError();
}

/**
 * A packed batch's payload consists of its `fieldEnds` (little-endian), its `bytes`, and any `structures` as
 * JSON, which may exceed the header's size limit.
 */
export function packBatch({
  bytes,
  fieldEnds,
  structures,
  ...rest
}: ReaderBatch): [ReaderBatch, ...Uint8Array[]] {
  if (!bytes || !fieldEnds?.length) return [rest];
  const payload = [new Uint8Array(fieldEnds.buffer, fieldEnds.byteOffset, fieldEnds.byteLength), bytes];
  return structures ? [rest, ...payload, Buffer.from(JSON.stringify(structures))] : [rest, ...payload];
}

export function unpackBatch(batch: ReaderBatch, payload: Buffer): ReaderBatch {
  if (payload.length === 0) return batch;
  const endsBytes = 8 * batch.count;
  if (!(endsBytes > 0 && endsBytes <= payload.length)) throw createProtocolError();
  const ends = new Int32Array(new Uint8Array(payload.subarray(0, endsBytes)).buffer);
  const textEnd = endsBytes + ends[ends.length - 1] + 1;
  return {
    ...batch,
    fieldEnds: ends,
    bytes: payload.subarray(endsBytes, textEnd),
    structures:
      textEnd < payload.length ? parseObject<FieldStructures>(payload.toString('utf8', textEnd)) : undefined,
  };
}
