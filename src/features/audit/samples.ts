import { isUtf8 } from 'node:buffer';
import type { AuditReport, DisplayedRecord } from '../../common/data/audit';
import { getFieldStart } from '../../common/data/records';
import { InputError } from '../../common/errors';
import { escapeGlob } from '../../engine/fs/glob';
import { getPlanner } from '../../engine/registry/planners';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { readRecordBatches } from '../scan/read-records';
import { type AuditOptions, Auditor } from './auditor';
import type { ReferenceRead } from './compare';
import { readUnsplitInput } from './unsplit';

/** Writes `bytes` to a temporary file called `name`, and returns the file's path. */
export type SampleWriter = (name: string, bytes: Uint8Array) => string;

/** Runs a job's format on synthetic inputs. */
export class SampleRunner {
  /** `fileName` must be the original input's file name, because its suffix selects the codec. */
  constructor(
    private readonly originalJob: PlannedJob,
    private readonly writeSample: SampleWriter,
    private readonly fileName: string,
  ) {}

  /**
   * Plans the job on `bytes`, and returns the result of `action`. Returns undefined on an `InputError`, since
   * a reader may reject a synthetic input even in an unsplit read.
   */
  async runOnSample<Result>(
    bytes: Uint8Array,
    action: (plannedJob: PlannedJob) => Promise<Result>,
  ): Promise<Result | undefined> {
    const { runtime, job } = this.originalJob;
    try {
      using plannedJob = await runtime.planJob({
        ...job,
        paths: [escapeGlob(this.writeSample(this.fileName, bytes))],
      });
      return await action(plannedJob);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  auditSample(bytes: Uint8Array, options: AuditOptions): Promise<AuditReport | undefined> {
    return this.runOnSample(bytes, (plannedJob) => new Auditor(plannedJob, options).run());
  }

  /** Returns the record count of an unsplit read of `text`. */
  countRecords(text: string): Promise<number | undefined> {
    return this.runOnSample(
      Buffer.from(text),
      async (plannedJob) => (await readUnsplitInput(plannedJob)).reference.digest.count,
    );
  }

  /** Returns the complete keys and values of an unsplit read of `text`, with one character for each byte. */
  readRecords(text: string): Promise<DisplayedRecord[] | undefined> {
    return this.runOnSample(Buffer.from(text), async ({ runtime, job, plan }) => {
      const conf = { ...job.conf, ...getPlanner(plan).getUnsplitConf(plan) };
      using unsplitJob = await runtime.planJob({ ...job, conf });
      const records: DisplayedRecord[] = [];
      for await (const { count, bytes, fieldEnds } of readRecordBatches(unsplitJob, {}, 'text')) {
        const getField = (index: number): string =>
          bytes.toString('latin1', getFieldStart(fieldEnds, index), fieldEnds[index]);
        for (let index = 0; index < count; index++)
          records.push({ key: getField(2 * index), value: getField(2 * index + 1) });
      }
      return records;
    });
  }

  /** Returns an unsplit read of `bytes`, and the hash of each record's value. */
  readValueHashes(
    bytes: Uint8Array,
  ): Promise<{ reference: ReferenceRead; valueHashes: string[] } | undefined> {
    return this.runOnSample(bytes, async (plannedJob) => {
      const { reference } = await readUnsplitInput(plannedJob);
      const [{ bucketRecords = [] }] = await plannedJob.computeDigests({
        selections: [reference.selection],
        buckets: { hashSource: 'value', count: 1, selectedIndexes: [0], maxRecordCount: bytes.length + 1 },
      });
      return { reference, valueHashes: bucketRecords.map(({ hash }) => hash) };
    });
  }
}

/**
 * Removes the partial first line of `bytes` if `isStartTruncated`, and the partial last line if
 * `isEndTruncated`. Returns `bytes` unchanged if no complete line remains.
 */
export function trimToCompleteLines(
  bytes: Buffer,
  isStartTruncated: boolean,
  isEndTruncated: boolean,
): Buffer {
  const start = isStartTruncated ? bytes.indexOf(10) + 1 : 0;
  const end = isEndTruncated ? bytes.lastIndexOf(10) + 1 : bytes.length;
  return end > start ? bytes.subarray(start, end) : bytes;
}

export const isUtf8Text = (input: Buffer): boolean => isUtf8(input) && !input.includes(0);
