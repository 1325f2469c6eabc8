import { ALL_RECORDS } from '../../src/common/data/batch';
import type { Job } from '../../src/common/data/job';
import type { RecordView } from '../../src/common/data/records';
import { encodeSequenceHeader } from '../../src/features/export/encoders/sequence-encoder';
import { withReader } from '../../src/features/scan/split-reader';
import type { Runtime } from '../../src/runtimes/contract/runtime';

export const BYTES_WRITABLE = 'org.apache.hadoop.io.BytesWritable';
export const TYPED_BYTES = 'org.apache.hadoop.typedbytes.TypedBytesWritable';

export function encodeInt(value: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Serializes `content` as a BytesWritable: a 4-byte length, then the bytes. */
export const prependLength = (content: string | Buffer) =>
  Buffer.concat([encodeInt(Buffer.byteLength(content)), Buffer.from(content)]);

/** Returns an uncompressed SequenceFile of `records`, whose keys and values are already serialized. */
export function encodeSequenceFile(classes: string[], records: Buffer[][]) {
  const syncMarker = Buffer.alloc(16, 7);
  return Buffer.concat([
    encodeSequenceHeader(classes, syncMarker),
    ...records.flatMap(([key, value], index) => [
      ...(index % 100 === 99 ? [encodeInt(-1), syncMarker] : []),
      encodeInt(key.length + value.length),
      encodeInt(key.length),
      key,
      value,
    ]),
  ]);
}

export const encodeValuesFile = (values: (string | Buffer)[], valueClass = BYTES_WRITABLE) =>
  encodeSequenceFile(
    ['org.apache.hadoop.io.IntWritable', valueClass],
    values.map((value, index) => [encodeInt(index), prependLength(value)]),
  );

/** Returns the record views of each split, including the key and value objects as a Mapper receives them. */
export async function readMapperViews(runtime: Runtime, job: Job) {
  const plannedJob = await runtime.planJob(job);
  const { splitCount } = plannedJob.plan;
  const splits: RecordView[][] = [];
  for (let split = 0; split < splitCount; split++)
    splits[split] = await withReader(plannedJob, split, undefined, async (reader) => {
      const views: RecordView[] = [];
      while (!reader.isDone)
        views.push(
          ...(
            await reader.read({
              mode: 'view',
              limit: ALL_RECORDS,
              textOffset: 0,
              maxCellBytes: 512,
              includeMapperView: true,
            })
          ).views!,
        );
      if (reader.failure) throw new Error(reader.failure.message);
      return views;
    });
  return splits;
}
