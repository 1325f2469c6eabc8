import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import type { Job } from '../../../../src/common/data/job';
import type { PreviewCounts } from '../../../../src/common/data/preview';
import { describeSkew } from '../../../../src/common/formatting/tuning';
import * as keys from '../../../../src/engine/conf/keys';
import * as spark from '../../../../src/engine/conf/spark-keys';
import { DistributionAccumulator } from '../../../../src/features/tuning/distribution';
import { type OpenPreviewRequest, PreviewSession } from '../../../../src/worker/session';
import { createJobForContent, createJobForPaths, RUNTIME_OPTIONS } from '../../../support/jobs';
import { createPreview, getRowValue, getTargetRow, createPreviewQueries } from '../../../support/previews';
import { createTempDirectory, EXAMPLES } from '../../../support/tools';
import { isReadRequest, startMockWebHdfs, stopServers } from '../../../support/webhdfs';

const createLines = (count: number) => '123456789\n'.repeat(count);
let generation = 0;

function createSessionClient(job: Job) {
  const session = new PreviewSession({}, () => undefined);
  return {
    open: async (request: Partial<OpenPreviewRequest>) =>
      (
        await session.open({
          job,
          runtimeOptions: RUNTIME_OPTIONS,
          generation: ++generation,
          reload: false,
          ...request,
        })
      ).summary,
    query: (name: string, ...args: unknown[]) => session.runQuery(generation, { name, args }),
    close: () => session.close(),
  };
}

describe('Listing cache', () => {
  afterEach(() => {
    mock.restoreAll();
    stopServers();
  });

  it('reuses one listing for split count tuning and the planner comparison until listingId changes', async () => {
    const directory = createTempDirectory({ a: createLines(30), b: createLines(30) });
    const readdirMock = mock.method(fs, 'readdirSync').mock;
    const job = createJobForPaths(directory, ['.'], 'spark.read.text');
    const client = createSessionClient(job);
    await client.open({ listingId: 'local 1' });
    fs.appendFileSync(path.join(directory, 'a'), createLines(1));
    for (const targetSplitCount of [1, 4, 6]) {
      const { splitCount, totalBytes } = await client.open({ listingId: 'local 1', targetSplitCount });
      assert.deepEqual([splitCount, totalBytes], [targetSplitCount, 600]);
    }
    await client.query('alternatives');
    const smallBlockJob = { ...job, format: 'TextInputFormat', conf: { [keys.BLOCK_SIZE]: '100' } };
    assert.equal((await client.open({ listingId: 'local 1', job: smallBlockJob })).splitCount, 6);
    assert.equal(readdirMock.callCount(), 1);
    assert.equal((await client.open({ listingId: 'local 2' })).totalBytes, 610);
    assert.equal(readdirMock.callCount(), 2);
    client.close();
  });

  it('sends no listing or block location requests to the server for a cached listing', async () => {
    const { root, requests } = await startMockWebHdfs();
    const { WorkerSupervisor } = await import('../../../../src/worker/supervisor');
    const worker = new WorkerSupervisor(() => undefined);
    const job = { paths: [`${root}/dir`], format: 'CombineTextInputFormat', conf: {} };
    const openAndCountListingRequests = async (listingId: string, targetSplitCount?: number) => {
      requests.length = 0;
      await worker.call('open', {
        job,
        runtimeOptions: RUNTIME_OPTIONS,
        generation: ++generation,
        reload: false,
        listingId,
        targetSplitCount,
      });
      return requests.filter((url) => !isReadRequest(url) && /^LIST|BLOCK/.test(url.searchParams.get('op')!))
        .length;
    };
    try {
      const initialRequestCount = await openAndCountListingRequests('1');
      assert.ok(initialRequestCount > 0);
      assert.deepEqual(
        [
          await openAndCountListingRequests('1', 2),
          await openAndCountListingRequests('1', 3),
          await openAndCountListingRequests('2'),
        ],
        [0, 0, initialRequestCount],
      );
    } finally {
      worker.dispose();
    }
  });
});

describe('Split skew', () => {
  it('reports the byte and record distributions with the counts', async () => {
    let latestCounts!: PreviewCounts;
    const preview = await createPreview(
      createJobForPaths(createTempDirectory({ a: createLines(9), b: '', c: createLines(2) }), ['.']),
    );
    await preview.countRecordsAndReportFindings((event) => {
      if (event.type === 'counts') latestCounts = event.counts;
    });
    const { bytes, records } = latestCounts.skew!;
    assert.deepEqual(describeSkew(3, bytes, records), [
      'Bytes per split: min 0 B, median 20 B, max 90 B',
      'Records per split: min 0, median 2, max 9',
      'Empty splits: 1',
    ]);
    assert.deepEqual(describeSkew(10, bytes, records), [
      'Bytes per split, in a sample of 3 splits: min 0 B, median 20 B, max 90 B',
      'Records per split, in the 3 splits counted: min 0, median 2, max 9',
      'Empty splits: at least 1',
    ]);
  });

  it('rounds only the median for a large number of values', () => {
    const distribution = new DistributionAccumulator();
    for (let value = 0; value <= 246_912; value++) distribution.add(value);
    const expected = {
      splitCount: 246_913,
      min: 0,
      median: 123_000,
      max: 246_912,
      zeroCount: 1,
      isRounded: true,
    };
    assert.deepEqual(distribution.statistics, expected);
  });
});

describe('Planner comparison', () => {
  it("returns each planner's split lengths and skipped files without changing the preview", async () => {
    const directory = createTempDirectory({
      a: createLines(30),
      b: createLines(10),
      'c._COPYING_': createLines(1),
    });
    const client = createSessionClient(createJobForPaths(directory, ['.']));
    await client.open({});
    const summarizeAlternative = ({ name, sampledSplitLengths, skippedFiles }) => [
      name,
      sampledSplitLengths,
      skippedFiles.map(({ reason }) => reason),
    ];
    assert.deepEqual((await client.query('alternatives')).map(summarizeAlternative), [
      ['MapReduce', [300, 100, 10], []],
      ['textFile', [205, 95, 100, 10], []],
      ['Combine', [410], []],
      ['DataFrame', [300, 100], ['copying']],
    ]);
    assert.equal((await client.query('splits', 0, 9)).length, 3);
    client.close();
  });

  it('uses the matching row format for each planner, and reports failures per planner', async () => {
    const directory = createTempDirectory({
      'day=1/a.parquet': fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet')),
    });
    const client = createSessionClient(createJobForPaths(directory, ['.'], 'spark.read.parquet'));
    await client.open({});
    const [mapreducePlan, , combinePlan, dataFramePlan] = await client.query('alternatives');
    assert.deepEqual(
      [mapreducePlan.format, combinePlan.isUnsupported, dataFramePlan.splitCount],
      ['ParquetInputFormat', true, 1],
    );
    client.close();
    const textClient = createSessionClient(
      createJobForPaths(createTempDirectory({ 'day=1/a': createLines(1) }), ['.'], 'spark.read.text'),
    );
    await textClient.open({});
    assert.match((await textClient.query('alternatives'))[0].failure.message, /contains a subdirectory/);
    textClient.close();
  });
});

describe('Multi-part splits', () => {
  it('lists the parts of each split and of each file in the packing view', async () => {
    const conf = { [spark.MAX_PARTITION_BYTES]: 100, [spark.OPEN_COST]: 0 };
    const queries = await createPreviewQueries(
      createJobForPaths(
        createTempDirectory({ a: createLines(13), b: createLines(5) }),
        ['.'],
        'spark.read.text',
        conf,
      ),
    );
    const { files, splits, dividedFileCount } = await queries.packing(0, 9);
    const formatParts = ({ parts }) =>
      parts.map((part) => `${path.basename(part.path)}${part.start}>${part.split}`);
    assert.deepEqual(splits.map(formatParts), [['a0>0'], ['b0>1', 'a90>1']]);
    assert.deepEqual([files.map(formatParts), dividedFileCount], [[['a0>0', 'a90>1'], ['b0>1']], 1]);
  });

  it('maps every byte offset to the line that contains the byte', async () => {
    const createFileContent = (name: string, lineCount: number) =>
      Array.from({ length: lineCount }, (_, line) => `${name}${line}`.padEnd(9, '.') + '\n').join('');
    const directory = createTempDirectory({
      a: createFileContent('a', 13),
      b: createFileContent('b', 9),
      c: createFileContent('c', 2),
    });
    for (const [format, conf] of [
      ['spark.read.text', { [spark.MAX_PARTITION_BYTES]: 35, [spark.OPEN_COST]: 0 }],
      ['spark.read.text', { [spark.MAX_PARTITION_BYTES]: 4, [spark.MAX_PARTITION_NUM]: 3 }],
      ['spark.read.text', { [spark.MAX_PARTITION_BYTES]: 40, [spark.MAX_PARTITION_NUM]: 2 }],
      ['CombineTextInputFormat', { [keys.SPLIT_MAXSIZE]: 55 }],
    ] as const) {
      const queries = await createPreviewQueries(createJobForPaths(directory, ['.'], format, conf));
      for (const name of ['a', 'b', 'c']) {
        const file = path.join(directory, name);
        const content = fs.readFileSync(file, 'utf8');
        for (let offset = 0; offset < content.length; offset++) {
          const row = getTargetRow((await queries.page({ path: file, byte: offset }, 0, 1))!);
          assert.equal(
            getRowValue(row),
            content.split('\n')[Math.floor(offset / 10)],
            `${JSON.stringify(conf)} ${offset}`,
          );
        }
      }
    }
  });

  it('combines the stored row counts and the row groups of all parts', async () => {
    const salesParquet = fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet'));
    const directory = createTempDirectory({ a: salesParquet, b: salesParquet });
    const singleFileQueries = await createPreviewQueries(
      createJobForContent(salesParquet, 'ParquetInputFormat'),
    );
    const [[{ recordCount }], [{ rowGroups }]] = [
      await singleFileQueries.splits(0, 1),
      await singleFileQueries.map(0, 1),
    ];
    const job = createJobForPaths(directory, ['.'], 'spark.read.parquet', { [spark.MIN_PARTITION_NUM]: 1 });
    const queries = await createPreviewQueries(job, false);
    assert.equal((await queries.splits(0, 1))[0].footerRowCount, 2 * recordCount!);
    const shiftedGroups = rowGroups.map((group) => ({
      ...group,
      from: group.from + salesParquet.length,
      to: group.to + salesParquet.length,
    }));
    assert.deepEqual((await queries.map(0, 1))[0].rowGroups, [...rowGroups, ...shiftedGroups]);
    const row = getTargetRow(
      (await queries.page({ path: path.join(directory, 'b'), byte: rowGroups[1].from }, 0, 1))!,
    );
    assert.equal(row.ordinal, recordCount! + rowGroups[0].rowCount!);
  });
});
