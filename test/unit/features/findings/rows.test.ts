// examples/data/sales.parquet was written by pyarrow. The expected offsets and column statistics come from
// pyarrow's reader.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Conf } from '../../../../src/common/data/job';
import type { PreviewCounts } from '../../../../src/common/data/preview';
import { COLUMNS_KEY, SPLIT_MAXSIZE } from '../../../../src/engine/conf/keys';
import {
  createJobForContent,
  createJobForPaths,
  getFindingIds,
  getValues,
  runJob,
  runCli,
} from '../../../support/jobs';
import { createPreview, getTargetRow, createPreviewQueries } from '../../../support/previews';
import { ROW_FIXTURES } from '../../../support/rows';
import { createTempDirectory, EXAMPLES, INPUTS } from '../../../support/tools';
import { isReadRequest, runCommand, startMockWebHdfs, stopServers } from '../../../support/webhdfs';

const PARQUET_FORMAT = 'ParquetInputFormat';
const DATA_DIRECTORY = path.join(EXAMPLES, 'data');
const SALES_PARQUET = fs.readFileSync(path.join(DATA_DIRECTORY, 'sales.parquet'));
const readFixture = (name: string) => fs.readFileSync(path.join(ROW_FIXTURES, name));
const createSalesJob = (conf = {}) =>
  createJobForPaths(DATA_DIRECTORY, ['sales.parquet'], PARQUET_FORMAT, conf);

describe('Avro, Parquet and ORC input', () => {
  after(stopServers);

  it('reports no findings for valid files', async () => {
    const directory = createTempDirectory({ 'a/1': SALES_PARQUET, 'a/day=2/2': SALES_PARQUET });
    assert.deepEqual(getFindingIds(await runJob(createJobForPaths(directory, ['a'], PARQUET_FORMAT))), []);
    assert.deepEqual(getFindingIds(await runJob(createSalesJob({ [SPLIT_MAXSIZE]: 9000 }))), []);
  });

  it('reports splits without rows and oversized row groups', async () => {
    const { findings } = await runJob(createSalesJob({ [SPLIT_MAXSIZE]: 3000 }));
    assert.match(findings.map(({ message }) => message).join(), /^Splits without rows: 3 of 6\./);
    const smallBlockResult = await runJob(createSalesJob({ [SPLIT_MAXSIZE]: 1000, 'dfs.blocksize': 1024 }));
    assert.deepEqual(getFindingIds(smallBlockResult), ['huge-row-group', 'splits-without-rows']);
    const { stderr } = runCli(['count', 'plain.avro', '-D', `${SPLIT_MAXSIZE}=1742`], { cwd: ROW_FIXTURES });
    assert.match(stderr, /splits-without-rows.*at least 1 of 4/);
  });

  it('reports a file with a different schema, even if the file is not sampled', async () => {
    const files = Object.fromEntries(
      Array.from({ length: 150 }, (_, index) => [
        `in/${1000 + index}`,
        index === 100 ? readFixture('snappy.parquet') : SALES_PARQUET,
      ]),
    );
    const { findings } = await runJob(
      createJobForPaths(createTempDirectory(files), ['in'], PARQUET_FORMAT, { [COLUMNS_KEY]: 'id' }),
    );
    assert.match(
      findings.find(({ id }) => id === 'schemas-differ')!.message,
      /^1000 and 1100 .* only 1000 has column id/,
    );
  });

  it('reads only the selected columns, and reports an unknown column', async () => {
    // Corrupts the dictionary page of the column `sold`.
    const corruptParquet = Buffer.from(SALES_PARQUET).fill(0xff, 1200, 1300);
    const directory = createTempDirectory({ corrupt: corruptParquet });
    assert.ok((await runJob(createJobForPaths(directory, ['corrupt'], PARQUET_FORMAT))).failure);
    const result = await runJob(
      createJobForPaths(directory, ['corrupt'], PARQUET_FORMAT, { [COLUMNS_KEY]: 'price, id,Model' }),
    );
    assert.deepEqual(
      [getValues(result)[0], result.records.length, getFindingIds(result)],
      ['{"id":1,"price":523.84}', 600, ['unknown-column']],
    );
  });

  it('rejects an encrypted file and parquet.read.filter', async () => {
    const encryptedParquet = Buffer.concat([
      Buffer.from('PARE'),
      SALES_PARQUET.subarray(4, -4),
      Buffer.from('PARE'),
    ]);
    assert.match(
      (
        await runJob(
          createJobForPaths(
            createTempDirectory({ encrypted: encryptedParquet }),
            ['encrypted'],
            PARQUET_FORMAT,
          ),
        )
      ).failure!.message,
      /encrypted/,
    );
    assert.equal(
      (await runJob(createSalesJob({ 'parquet.read.filter': 'a.B' }))).failure!.key,
      'parquet.read.filter',
    );
  });

  it('warns when the Java reader would fail or return different rows', async () => {
    // pyarrow wrote both ORC files. The expected values are the timestamps that were passed to pyarrow.
    const preEpochResult = await runJob(createJobForPaths(INPUTS, ['before-1970.orc'], 'OrcInputFormat'));
    assert.deepEqual(getValues(preEpochResult), [
      '{"t":"1950-01-01T00:00:00.000001"}',
      '{"t":"1969-12-31T23:59:59.5"}',
    ]);
    assert.deepEqual(getFindingIds(preEpochResult), ['job-would-fail']);
    assert.deepEqual(
      getFindingIds(await runJob(createJobForPaths(INPUTS, ['year-1500.orc'], 'OrcInputFormat'))),
      ['old-calendar'],
    );
    const directory = createTempDirectory({
      'in/a': readFixture('zlib.orc'),
      'in/day=2/b': readFixture('zlib.orc'),
    });
    const { findings } = await runJob(createJobForPaths(directory, ['in'], 'OrcInputFormat'));
    assert.deepEqual(
      findings.map(({ id }) => id),
      ['input-left-out'],
    );
    const fixedResult = await runJob(
      createJobForPaths(directory, ['in'], 'OrcInputFormat', findings[0].fix!.conf as Conf),
    );
    assert.equal(fixedResult.records.length, 48);
  });

  it('fails on an incompatible parquet.read.schema, and on a checksum mismatch if verification is enabled', async () => {
    const readWithIdType = (type: string) =>
      runJob(createSalesJob({ 'parquet.read.schema': `message m { ${type} id; }` }));
    assert.equal(getValues(await readWithIdType('optional int64'))[0], '{"id":1}');
    for (const type of ['optional int32', 'required int64'])
      assert.equal((await readWithIdType(type)).failure?.key, 'parquet.read.schema');
    const bytes = fs.readFileSync(path.join(INPUTS, 'checksums.parquet'));
    const readWithChecksumVerification = (content: Buffer) =>
      runJob(
        createJobForContent(content, PARQUET_FORMAT, { 'parquet.page.verify-checksum.enabled': 'true' }),
      );
    assert.equal((await readWithChecksumVerification(bytes)).records.length, 1);
    bytes[bytes.indexOf('checked')] ^= 1;
    assert.match((await readWithChecksumVerification(bytes)).failure!.message, /checksum/);
  });

  it('reports the row count from the file metadata before counting any row', async () => {
    const preview = await createPreview(createSalesJob({ [SPLIT_MAXSIZE]: 3000 }));
    const reports: PreviewCounts[] = [];
    await preview.countRecordsAndReportFindings(
      (event) => event.type === 'counts' && reports.push(event.counts),
    );
    assert.deepEqual(
      [reports[0].footerRowCount, reports[0].isFinished, reports.at(-1)!.recordCount],
      [600, false, 600],
    );
  });

  it('maps each row group to the split that reads it, and explains the assignment', async () => {
    const queries = await createPreviewQueries(createSalesJob({ [SPLIT_MAXSIZE]: 3000 }));
    const owners = (await queries.map(0, 6)).map(({ rowGroups }) =>
      rowGroups.map(({ ownerSplit }) => ownerSplit),
    );
    assert.deepEqual(owners, [[0], [0, 2], [2], [2, 3], [3], []]);
    const getBoundaryExplanation = async (splitIndex: number) =>
      (await queries.boundary(splitIndex, 0))!.explanation[0];
    assert.match(
      await getBoundaryExplanation(1),
      /bytes 4 to 4,693 has its midpoint at byte 2,348, so split 0/,
    );
    assert.match(await getBoundaryExplanation(2), /bytes 4,693 to .* so split 2/);
    assert.match(await getBoundaryExplanation(5), /footer/);
    // Offset 5000 is in split 1, but the row group that contains this offset belongs to split 2.
    const { split, globalIndex } = getTargetRow((await queries.page({ byte: 5000 }, 0, 1))!);
    assert.deepEqual([split, globalIndex], [2, 200]);
  });

  for (const name of ['plain.avro', 'snappy.avro'])
    it(`maps each block of ${name} as a row group of the split that reads it`, async () => {
      const bytes = readFixture(name);
      const { format, conf, splits } = JSON.parse(String(readFixture(`${name}.json`)));
      const javaSplits: { start: number; length: number; count: number }[] = splits;
      // The header and every block end with the sync marker. A split reads the blocks that follow the markers
      // that start within it.
      const syncMarker = bytes.subarray(-16);
      const syncOffsets = [...bytes.keys()].filter((offset) =>
        syncMarker.equals(bytes.subarray(offset, offset + syncMarker.length)),
      );
      const blocks = syncOffsets.slice(0, -1).map((start, index) => ({
        start,
        end: syncOffsets[index + 1],
        ownerSplit: javaSplits.findLastIndex((split) => split.start <= start),
        // In these fixtures, a block's row count is a zigzag varint of one byte.
        rowCount: bytes[start + syncMarker.length] / 2,
      }));
      // Check the expected blocks against the row counts recorded from Java.
      assert.deepEqual(
        javaSplits.map((_, splitIndex) =>
          blocks
            .filter(({ ownerSplit }) => ownerSplit === splitIndex)
            .reduce((sum, { rowCount }) => sum + rowCount, 0),
        ),
        javaSplits.map(({ count }) => count),
      );

      const queries = await createPreviewQueries(createJobForPaths(ROW_FIXTURES, [name], format, conf));
      assert.deepEqual(
        (await queries.map(0, javaSplits.length)).map(({ rowGroups }) =>
          rowGroups.map(({ from, to, ownerSplit }) => ({ from, to, ownerSplit })),
        ),
        javaSplits.map((split) =>
          blocks
            .map(({ start, end, ownerSplit }) => ({
              from: Math.max(start - split.start, 0),
              to: Math.min(end - split.start, split.length),
              ownerSplit,
            }))
            .filter(({ from, to }) => from < to),
        ),
      );
    });

  it('aggregates column statistics over all row groups', async () => {
    const { columns } = (await (await createPreviewQueries(createSalesJob())).file(0))!;
    const statisticsByColumn = Object.fromEntries(
      columns!.map(({ name, min, max, nullCount }) => [name, [min, max, nullCount]]),
    );
    assert.deepEqual(
      [statisticsByColumn.id, statisticsByColumn.model, statisticsByColumn.price, statisticsByColumn.coupon],
      [
        ['1', '600', 0],
        ['"Galaxy S24"', '"iPhone 15"', 0],
        ['300.70', '1298.68', 0],
        ['"SPRING"', '"TRADE-IN"', 294],
      ],
    );
  });

  it('filters rows with --grep', () => {
    const hits = runCli(['records', 'sales.parquet', '--grep', '^17$', '--regex', '--columns', 'id,model'], {
      cwd: DATA_DIRECTORY,
    });
    assert.deepEqual(
      hits.parseJsonLines().map(({ id }) => id),
      [17],
    );
  });

  it('reads the same rows over WebHDFS as from a local file', async () => {
    for (const name of ['snappy.avro', 'pages-v2.parquet', 'zlib.orc']) {
      const bytes = readFixture(name);
      const fileStatus = { pathSuffix: '', type: 'FILE', length: bytes.length, blockSize: 2 ** 27 };
      const { root } = await startMockWebHdfs((url, response) => {
        const [offset, length] = ['offset', 'length'].map((key) => Number(url.searchParams.get(key)));
        if (isReadRequest(url)) return response.end(bytes.subarray(offset, offset + length));
        return (
          url.searchParams.get('op') === 'GETFILESTATUS' &&
          response.end(JSON.stringify({ FileStatus: fileStatus }))
        );
      });
      const { lines, stderr } = await runCommand(['records', `${root}/small`]);
      assert.equal(lines.length, 24, stderr);
      assert.deepEqual(lines, (await runCommand(['records', path.join(ROW_FIXTURES, name)])).lines);
    }
  });
});
