// The Parquet fixtures were written by pyarrow with its default page size and zstd. Each has 1,000 rows. In
// row i, `id` is i, and `doc` is i as four digits followed by 300,000 or 1,100,000 "x" characters. Each `doc`
// column is a single page.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { countSplit, withReader } from '../../../src/features/scan/split-reader';
import { encodeAvroFile } from '../../support/avro';
import {
  createJobForContent,
  createJobForPaths,
  getFindingIds,
  getValues,
  runJob,
  withRuntime,
} from '../../support/jobs';
import { INPUTS, ROOT } from '../../support/tools';

const PARQUET_FORMAT = 'ParquetInputFormat';
const LARGE_PAGES_DIRECTORY = path.join(ROOT, 'test/fixtures/large-pages');

describe('Row format limits', () => {
  it('reads a 300 MB Parquet page whose dictionary values exceed the cache', async () => {
    const job = createJobForPaths(LARGE_PAGES_DIRECTORY, ['300-mb.parquet'], PARQUET_FORMAT);
    await withRuntime(job, async (runtime) => {
      const plannedJob = await runtime.planJob(job);
      await withReader(plannedJob, 0, undefined, async (reader) => {
        for (let id = 0; id < 1000; id++) {
          const [{ value }] = await reader.readViews(1, 30);
          assert.ok(
            value.bytes.startsWith(`{"id":${id},"doc":"${String(id).padStart(4, '0')}xx`),
            value.bytes,
          );
        }
      });
    });
  });

  it('reports the limit, size and column of an oversized page, when reading and when counting', async () => {
    const job = createJobForPaths(LARGE_PAGES_DIRECTORY, ['1100-mb.parquet'], PARQUET_FORMAT);
    const expected = /^Column doc: The size of a page.* 1,100,008,000, .* limit of 1,073,741,824\.$/;
    assert.match((await runJob(job)).failure!.message, expected);
    await withRuntime(job, async (runtime) => {
      const plannedJob = await runtime.planJob(job);
      assert.match((await countSplit(plannedJob, 0)).failure!.message, expected);
    });
  });

  it('reports the column of an Avro schema that exceeds the nesting depth limit', async () => {
    let type: unknown = 'int';
    for (let depth = 0; depth < 250; depth++) type = { type: 'array', items: type };
    const content = encodeAvroFile({ type: 'record', name: 'Row', fields: [{ name: 'matrix', type }] }, []);
    assert.match(
      (await runJob(createJobForContent(content, 'AvroKeyInputFormat', {}, 'deep.avro'))).failure!.message,
      /^Column matrix: The nesting depth of the schema is at least 201, .* limit of 200\.$/,
    );
  });
});

describe('Parquet page checksums', () => {
  it('reads a page with a checksum mismatch as a job does, and reports a finding that names the column', async () => {
    const bytes = fs.readFileSync(path.join(INPUTS, 'checksums.parquet'));
    assert.deepEqual(getFindingIds(await runJob(createJobForContent(bytes, PARQUET_FORMAT))), []);
    bytes[bytes.indexOf('checked')] ^= 1;
    const result = await runJob(createJobForContent(bytes, PARQUET_FORMAT));
    assert.match(getValues(result)[0], /bhecked/);
    assert.deepEqual(getFindingIds(result), ['page-checksum']);
    const [column] = Object.keys(JSON.parse(getValues(result)[0]));
    assert.match(result.findings[0].message, new RegExp(`column ${column} at offset 4 `));
  });
});
