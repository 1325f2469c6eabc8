import assert from 'node:assert/strict';
import { describeFormat, findBuiltinFormat } from '../../../src/engine/registry/formats';

describe('The option fields of a DataFrame', () => {
  // In Spark's CSV reader, "delimiter" is the option that separates fields.
  for (const format of ['spark.read.csv', 'spark.read.json', 'spark.read.text'])
    it(`label lineSep "Line separator" under ${format}`, () => {
      const { options } = describeFormat(findBuiltinFormat(format)!);
      assert.equal(options.find(({ key }) => key === 'spark.read.lineSep')?.label, 'Line separator');
    });
});
