// Regenerates test/fixtures/rows. Run it with `npx tsx test/full/differential/rows-fixtures.ts`. For each
// data file, the `.json` file contains the Java reader's splits and record counts, and the `.jsonl` file
// contains its rows.
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { createJobForPaths } from '../../support/jobs';
import {
  type RowFileKind,
  prepareRowReaders,
  ROW_FIXTURES,
  ROW_FORMATS,
  RowOracle,
} from '../../support/rows';

/** The seeds were chosen to generate small files with many column types. */
const FIXTURES: [name: string, kind: RowFileKind, seed: number, codec: string][] = [
  ['plain', 'avro', 22, 'null'],
  ['snappy', 'avro', 100, 'snappy'],
  ['pages-v1', 'parquet', 7, 'UNCOMPRESSED'],
  ['pages-v2', 'parquet', 15, 'UNCOMPRESSED'],
  ['snappy', 'parquet', 90, 'SNAPPY'],
  ['rle-v1', 'orc', 65, 'NONE'],
  ['rle-v2', 'orc', 68, 'NONE'],
  ['zlib', 'orc', 8, 'ZLIB'],
];

async function main() {
  const oracle = new RowOracle(await prepareRowReaders());
  fs.rmSync(ROW_FIXTURES, { recursive: true, force: true });
  for (const [name, kind, seed, codec] of FIXTURES) {
    const file = path.join(ROW_FIXTURES, `${name}.${kind}`);
    await oracle.writeFile(kind, file, { schemaSeed: seed, seed, rows: 24, groups: 3, columns: 9, codec });
    const [format] = ROW_FORMATS[kind];
    const conf = { [SPLIT_MAXSIZE]: Math.ceil(fs.statSync(file).size / 4) };
    const { splits, rows, error } = await oracle.runJob(
      kind,
      createJobForPaths(ROW_FIXTURES, [file], format, conf),
    );
    if (error) throw new Error(error);
    const ranges = splits.map(({ part: [, start, length], count }) => ({ start, length, count }));
    fs.writeFileSync(`${file}.json`, `${JSON.stringify({ format, conf, splits: ranges })}\n`);
    fs.writeFileSync(`${file}.jsonl`, `${rows.join('\n')}\n`, 'latin1');
  }
  oracle.close();
}

void main();
