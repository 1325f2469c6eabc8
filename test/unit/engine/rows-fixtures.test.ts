// The expected splits and rows were recorded from the Java input formats, so these tests need no JDK.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { compareRow, compareRowsWithJava } from '../../support/differential/row-comparison';
import { createJobForPaths } from '../../support/jobs';
import { ROW_FILE_KINDS, readRows, ROW_FIXTURES } from '../../support/rows';
import { listFiles } from '../../support/tools';

describe('Avro, Parquet and ORC conformance', () => {
  for (const file of ROW_FILE_KINDS.flatMap((kind) => listFiles(ROW_FIXTURES, `.${kind}`)))
    it(`returns the same splits and rows as Java for ${path.basename(file)}`, async () => {
      const { format, conf, splits } = JSON.parse(fs.readFileSync(`${file}.json`, 'utf8'));
      const job = createJobForPaths(ROW_FIXTURES, [file], format, conf);
      const javaResult = {
        splits: splits.map(({ start, length, count }: Record<string, number>) => ({
          part: [job.paths[0], start, length],
          count,
        })),
        rows: readRows(`${file}.jsonl`),
      };
      assert.equal(await compareRowsWithJava(javaResult, job), undefined);
    });

  it('compares rows by value, and detects differences in precision, type, sign and field order', () => {
    for (const [actualRow, javaRow] of [
      ['1.50', '1.5'],
      ['"\\n"', '"\\u000a"'],
      ['1e21', '{"#real":[1.0E21]}'],
      ['{"b":1,"a":2}', '{"#map":{"a":2,"b":1}}'],
    ])
      assert.equal(compareRow(actualRow, javaRow), undefined);
    for (const [actualRow, javaRow] of [
      ['9007199254740992', '9007199254740993'],
      ['10', '100'],
      ['"1"', '1'],
      ['0', '{"#real":[-0.0]}'],
      ['0.10000000149011612', '{"#real":[0.1]}'],
      ['{"b":1,"a":2}', '{"a":2,"b":1}'],
      ['[["a",2]]', '{"#map":{"a":2}}'],
      ['[1,]', '[1]'],
    ])
      assert.ok(
        compareRow(actualRow, javaRow),
        `compareRow reports no difference between ${actualRow} and ${javaRow}`,
      );
  });
});
