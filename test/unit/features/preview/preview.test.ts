import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import type { Job } from '../../../../src/common/data/job';
import type { PreviewPage } from '../../../../src/common/data/preview';
import * as keys from '../../../../src/engine/conf/keys';
import { compareRecords } from '../../../../src/features/preview/changes';
import { PreviewSession } from '../../../../src/worker/session';
import { createJobForContent, createJobForPaths, RUNTIME_OPTIONS } from '../../../support/jobs';
import { getRowValue, getTargetRow, createPreviewQueries } from '../../../support/previews';
import { createTempDirectory, INPUTS, ROOT } from '../../../support/tools';

describe('Preview paging', () => {
  it('locates each record by number and by byte offset, and returns the surrounding rows', async () => {
    const paddingLengthsArbitrary = fc.array(fc.nat(30), { minLength: 1, maxLength: 300, size: 'max' });
    const property = fc.property(
      paddingLengthsArbitrary,
      fc.integer({ min: 3, max: 3000 }),
      fc.nat(),
      fc.nat(90),
      fc.boolean(),
      async (paddingLengths, splitSize, selector, contextRowCount, isCounted) => {
        const lines = paddingLengths.map((paddingLength, index) => `${index}${'.'.repeat(paddingLength)}`);
        const queries = await createPreviewQueries(
          createJobForContent(`${lines.join('\n')}\n`, 'TextInputFormat', {
            [keys.SPLIT_MAXSIZE]: splitSize,
          }),
          isCounted,
        );
        const record = selector % lines.length;
        const byte =
          lines.slice(0, record).reduce((sum, line) => sum + line.length + 1, 0) +
          (selector % (lines[record].length + 1));
        for (const locator of [{ byte }, { record }]) {
          const page = await queries.page(locator, contextRowCount, contextRowCount + 1);
          assert.equal(getRowValue(getTargetRow(page)), lines[record]);
          assert.deepEqual(
            page.rows.map(getRowValue),
            lines.slice(Math.max(0, record - contextRowCount), record + contextRowCount + 1),
          );
          assert.ok(
            page.rows.every(
              (row) => row.globalIndex === undefined || lines[row.globalIndex] === getRowValue(row),
            ),
          );
        }
        for (const endLocator of [{ fraction: 1 }, { record: 10 ** 9 }])
          assert.equal(getRowValue(getTargetRow(await queries.page(endLocator, 0, 5))), lines.at(-1));
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 120 });
  });

  it('numbers records when there are more splits than stored per-split totals', async () => {
    const queries = await createPreviewQueries(
      createJobForContent(
        Array.from({ length: 140_000 }, (_, index) => `${index}\n`).join(''),
        'NLineInputFormat',
      ),
    );
    const row = getTargetRow(await queries.page({ record: 131_073 }, 0, 1));
    assert.deepEqual([row.split, row.globalIndex, getRowValue(row)], [131_073, 131_073, '131073']);
    assert.ok((await queries.map(0, 140_000)).length <= 120);
  });

  it('returns a read failure as a row after the preceding records', async () => {
    const { rows } = await (
      await createPreviewQueries(createJobForPaths(INPUTS, ['truncated.seq'], 'SequenceFileInputFormat'))
    ).page({ fraction: 1 }, 1, 5);
    assert.deepEqual(
      rows.map((row) => row.failure?.record ?? 'record'),
      ['record', 'record', rows[1].ordinal + 1],
    );
  });

  it('truncates a 20 MB record, and returns the bytes at a requested offset', async () => {
    const queries = await createPreviewQueries(createJobForContent(`${'x'.repeat(20_000_000)}the end\n`));
    const { value } = getTargetRow(await queries.page({ record: 0 }, 0, 1)).record!;
    assert.deepEqual([value.bytes.length, value.length], [512, 20_000_007]);
    assert.equal((await queries.record({ split: 0, ordinal: 0 }, 20_000_000))!.value.bytes, 'the end');
  });
});

describe('Split boundary view', () => {
  const getBoundaryExplanation = async (content: string, splitSize: number, splitIndex: number, conf = {}) =>
    (await (
      await createPreviewQueries(
        createJobForContent(content, 'TextInputFormat', { [keys.SPLIT_MAXSIZE]: splitSize, ...conf }),
      )
    ).boundary(splitIndex, 0))!.explanation.join(' ');

  it('distinguishes files with the same name by their directories', async () => {
    const directory = createTempDirectory({ 'day=1/a.txt': 'one\n', 'day=2/a.txt': 'two\n' });
    const queries = await createPreviewQueries(createJobForPaths(directory, ['*']));
    assert.match((await queries.boundary(1, 0))!.explanation[0], /at the beginning of day=2\/a\.txt,/);
  });

  it('explains which split reads the records at a boundary', async () => {
    assert.match(
      await getBoundaryExplanation('abcdef\ngh\n', 5, 1),
      /Split 0 reads 2 bytes past this boundary/,
    );
    assert.match(await getBoundaryExplanation('ab\ncd\nef\n', 3, 1), /starts exactly at the split boundary/);
    assert.match(await getBoundaryExplanation('ab\ncd\nef\n', 3, 2), /No record starts in split 2/);
    assert.match(
      await getBoundaryExplanation('a\n\n\nb\n\nc', 2, 1, { [keys.RECORD_DELIMITER]: '\n\n' }),
      /Bytes 4 to 7 are read twice/,
    );
  });

  it('reports SequenceFile header metadata, sync marker offsets and bzip2 block offsets', async () => {
    const fileDetails = await (
      await createPreviewQueries(createJobForPaths(INPUTS, ['phone-sales.seq'], 'SequenceFileInputFormat'))
    ).file(0);
    assert.equal(fileDetails!.metadata[0][0], 'origin');
    const manySyncsQueries = await createPreviewQueries(
      createJobForPaths(INPUTS, ['many-syncs.seq'], 'SequenceFileInputFormat', { [keys.SPLIT_MAXSIZE]: 1 }),
    );
    const [syncOffset] = (await manySyncsQueries.map(1, 1))[0].syncOffsets;
    assert.equal(
      (await manySyncsQueries.boundary(1, 0))!.rowsAfter[0].record!.range!.start,
      102_400 + syncOffset + 20,
    );
    assert.equal(
      (await (await createPreviewQueries(createJobForPaths(INPUTS, ['lf.bz2']))).map(0, 1))[0].syncOffsets[0],
      4,
    );
  });
});

describe('Editor position mapping', () => {
  it('converts between byte offsets and line numbers for CRLF, CR and LF terminators', async () => {
    const job = createJobForContent(`${'x'.repeat(256 * 1024 - 1)}\r\né\rb\nc`);
    const queries = await createPreviewQueries(job);
    assert.deepEqual(await queries.getTextPositions(job.paths[0], [262_147, 262_150]), [
      { line: 1, prefix: '\xc3\xa9' },
      { line: 3, prefix: '' },
    ]);
    assert.equal((await queries.readLine(job.paths[0], 2))!.start, 262_148);
  });
});

describe('PreviewSession', () => {
  it('retains the last valid preview when an option is invalid', async () => {
    const session = new PreviewSession({}, () => undefined);
    const job = createJobForContent('a\tb\n', 'KeyValueTextInputFormat');
    await session.open({ job, runtimeOptions: RUNTIME_OPTIONS, generation: 1, reload: false });
    const openResult = await session.open({
      job: { ...job, conf: { [keys.KEY_VALUE_SEPARATOR]: '' } },
      runtimeOptions: RUNTIME_OPTIONS,
      generation: 2,
      reload: false,
    });
    assert.ok(
      'failure' in openResult &&
        openResult.previousPreview &&
        openResult.failure.key === keys.KEY_VALUE_SEPARATOR,
    );
    assert.equal(
      getRowValue(
        getTargetRow(
          (await session.runQuery(2, { name: 'page', args: [{ record: 0 }, 0, 1] })) as PreviewPage,
        ),
      ),
      'b',
    );
    assert.equal(await session.runQuery(1, { name: 'splits', args: [0, 1] }), undefined);
    session.close();
  });

  it("does not attribute a reader's read-ahead bytes to the current record", async () => {
    const session = new PreviewSession({}, () => undefined);
    const logText = Array.from({ length: 9 }, (_, index) => `2024-01-01 entry 0${index}\n`).join('');
    const job = createJobForContent(logText, path.join(ROOT, 'examples/typescript/LogInputFormat.ts'), {
      [keys.SPLIT_MAXSIZE]: 110,
    });
    await session.open({ job, runtimeOptions: RUNTIME_OPTIONS, generation: 1, reload: true });
    const { explanation } = await session.runQuery(1, { name: 'boundary', args: [1, 0] });
    const { note } = await session.runQuery(1, { name: 'page', args: [{ byte: 65 }, 0, 1] });
    session.close();
    assert.match(
      explanation.join(' '),
      /^Split 0 reads 30 bytes past this boundary\. This reader does not report record offsets/,
    );
    assert.match(note, /reads ahead/);
  });

  it('rereads a modified file for the retained preview, and retains no preview after a format change', async () => {
    const session = new PreviewSession({}, () => undefined);
    const job = createJobForContent('a\nb\n');
    const openGeneration = (generation: number, jobOverrides: Partial<Job>) =>
      session.open({
        job: { ...job, ...jobOverrides },
        runtimeOptions: RUNTIME_OPTIONS,
        generation,
        reload: false,
      });
    await openGeneration(1, {});
    fs.writeFileSync(job.paths[0], 'longer\n');
    const { summary } = (await openGeneration(2, { conf: { [keys.SPLIT_MAXSIZE]: 'many' } })).previousPreview;
    assert.deepEqual([summary.totalBytes, summary.page.rows.map(getRowValue)], [7, ['longer']]);
    const fixedLengthResult = await openGeneration(3, { format: 'FixedLengthInputFormat' });
    assert.deepEqual(
      [fixedLengthResult.failure.key, fixedLengthResult.previousPreview],
      ['fixedlengthinputformat.record.length', undefined],
    );
    session.close();
  });
});

describe('compareRecords', () => {
  const createSample = (pairs: string, reachesEnd = true) => ({
    reachesEnd,
    rows: pairs.split(' ').map(([key, value], ordinal) => {
      const createCell = (bytes: string) => ({ bytes, length: 1, type: 'Text' });
      return { split: 0, ordinal, record: { key: createCell(key), value: createCell(value), progress: '0' } };
    }),
  });
  const countChanges = (...samples: Parameters<typeof compareRecords>) => {
    const { addedCount, removedCount, changedCount } = compareRecords(...samples).summary;
    return [addedCount, removedCount, changedCount];
  };

  it('counts added, removed and modified records', () => {
    assert.deepEqual(countChanges(createSample('a1 b2 c3 d4 e5'), createSample('a1 c3 d9 e5 f6')), [1, 1, 1]);
    assert.deepEqual(
      compareRecords(createSample('a1 b2 c3'), createSample('a1 c3'))
        .byAddress.get('0 1')!
        .removedRecords!.map(({ key }) => key.bytes),
      ['b'],
    );
  });

  it('does not count a record that shifted past the end of the sample as removed', () => {
    assert.deepEqual(
      countChanges(createSample('a1 b2 c3', false), createSample('z0 a1 b2', false)),
      [1, 0, 0],
    );
  });
});
