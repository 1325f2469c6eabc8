import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { SPLIT_MAXSIZE } from '../../../../src/engine/conf/keys';
import { createJobForContent, createJobForPaths } from '../../../support/jobs';
import { createPreview, getRowValue, getTargetRow, createPreviewQueries } from '../../../support/previews';
import { createTempDirectory, INPUTS } from '../../../support/tools';

describe('Navigation to a byte offset', () => {
  it('interprets an offset in a gzip file as a decompressed offset, and adds a note', async () => {
    const job = createJobForContent(gzipSync('aaa\nbbb\nccc\n'), 'TextInputFormat', {}, 'a.gz');
    const page = await (await createPreviewQueries(job)).page({ byte: 9 }, 0, 1);
    assert.equal(getRowValue(getTargetRow(page)), 'ccc');
    assert.match(page.note, /decompressed/);
  });

  for (const format of ['TextInputFormat', 'CombineTextInputFormat'])
    it(`resolves an offset within the specified file of a multi-file ${format} job`, async () => {
      const directory = createTempDirectory({ a: 'a1\na2\n', b: 'b1\nb2\n', c: '', d: 'd1\nd2\n' });
      const queries = await createPreviewQueries(
        createJobForPaths(directory, ['.'], format, { [SPLIT_MAXSIZE]: 8 }),
      );
      const getPageAtOffset = (name: string, offset: number) =>
        queries.page({ path: path.join(directory, name), byte: offset }, 0, 1);
      const pages = [
        await getPageAtOffset('a', 4),
        await getPageAtOffset('b', 0),
        await getPageAtOffset('b', 5),
        await getPageAtOffset('d', 3),
        await getPageAtOffset('b', 99),
      ];
      assert.deepEqual(pages.map(getTargetRow).map(getRowValue), ['a2', 'b1', 'b2', 'd2', 'b2']);
      assert.deepEqual(
        pages.map(({ note }) => note),
        [undefined, undefined, undefined, undefined, 'The size of b is only 6 bytes.'],
      );
      assert.equal((await getPageAtOffset('c', 0)).note, 'c has no record at byte offset 0.');
    });

  it('returns the failure for an offset in a partial last record, and only the readable record count for a later record', async () => {
    const job = createJobForContent('x'.repeat(23), 'FixedLengthInputFormat', {
      'fixedlengthinputformat.record.length': 10,
    });
    const queries = await createPreviewQueries(job);
    assert.equal(getTargetRow(await queries.page({ byte: 21 }, 0, 1)).failure.record, 2);
    assert.equal((await queries.page({ record: 9 }, 0, 1)).note, 'Readable records: 2.');
  });

  it('returns the first record of the block for an offset after a sync marker', async () => {
    const queries = await createPreviewQueries(
      createJobForPaths(INPUTS, ['block-default.seq'], 'SequenceFileInputFormat'),
    );
    const syncOffset = (await queries.file(0)).syncPoints.offsets.at(-1);
    const { rows, targetIndex } = await queries.page({ byte: syncOffset + 20 }, 1, 2);
    const startOffsets = rows.map(({ record }) => record.range.start);
    assert.deepEqual(
      [targetIndex, startOffsets[0] < syncOffset, startOffsets[1] >= syncOffset, startOffsets[2]],
      [1, true, true, startOffsets[1]],
    );
  });
});

describe('Navigation past the last record', () => {
  it('reports the total record count', async () => {
    const { note } = await (
      await createPreviewQueries(createJobForContent('a\nb\n'))
    ).page({ record: 2 }, 0, 1);
    assert.equal(note, 'The input has only 2 records. Record numbers start at 0.');
  });
});

describe('Raw record bytes', () => {
  it('returns the serialized Writable bytes, not the bytes of the display text', async () => {
    const queries = await createPreviewQueries(createJobForContent(`${'x'.repeat(169)}\ny\n`));
    const { key } = getTargetRow(await queries.page({ record: 1 }, 0, 1)).record;
    assert.deepEqual(
      [key.bytes, Buffer.from(key.raw.bytes, 'latin1').toString('hex')],
      ['170', '00000000000000aa'],
    );
  });
});

describe('Preview summary', () => {
  it('contains the root directory for relative paths, and counts skipped files beyond the 200 listed', async () => {
    const directory = createTempDirectory(
      Object.fromEntries(Array.from({ length: 230 }, (_, index) => [`_${index}`, ''])),
    );
    fs.writeFileSync(path.join(directory, 'part'), 'a\n');
    for (const pattern of ['.', '*']) {
      const { root, skippedFiles, skippedCount } = await (
        await createPreview(createJobForPaths(directory, [pattern]))
      ).createSummary();
      assert.deepEqual(
        [root, skippedFiles.length, skippedCount],
        [`${directory.replaceAll(path.sep, '/')}/`, 200, 230],
      );
    }
  });
});
