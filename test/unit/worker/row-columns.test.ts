import assert from 'node:assert/strict';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { MAX_PARTITION_BYTES } from '../../../src/engine/conf/spark-keys';
import { PreviewSession } from '../../../src/worker/session';
import { createJobForPaths, RUNTIME_OPTIONS } from '../../support/jobs';
import { ROW_FIXTURES } from '../../support/rows';

describe('The columns of a row format', () => {
  for (const [file, format, sizeKey] of [
    ['snappy.parquet', 'ParquetInputFormat', SPLIT_MAXSIZE],
    ['zlib.orc', 'OrcInputFormat', SPLIT_MAXSIZE],
    ['plain.avro', 'AvroKeyInputFormat', SPLIT_MAXSIZE],
    ['snappy.parquet', 'spark.read.parquet', MAX_PARTITION_BYTES],
  ])
    it(`are unchanged after the split size changes under ${format}`, async () => {
      const session = new PreviewSession({}, () => undefined);
      const summaries = [];
      for (const [index, conf] of [{}, { [sizeKey]: 2000 }].entries()) {
        const job = createJobForPaths(ROW_FIXTURES, [file], format, conf);
        const request = {
          job,
          runtimeOptions: RUNTIME_OPTIONS,
          generation: index + 1,
          reload: false,
          listingId: format,
        };
        summaries.push((await session.open(request)).summary);
      }
      session.close();
      const [originalSummary, resizedSummary] = summaries;
      assert.ok(
        originalSummary.page.columns.length > 0 && resizedSummary.splitCount > originalSummary.splitCount,
      );
      assert.deepEqual(resizedSummary.page.columns, originalSummary.page.columns);
    });
});
