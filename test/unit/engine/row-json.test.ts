// Compares the JSON encoding of row values with JavaScript's built-in formatting.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { formatColumns, parseColumns } from '../../../src/common/formatting/columns';
import { toDataView } from '../../../src/engine/rows/json/output';
import * as scalars from '../../../src/engine/rows/json/scalars';
import { parseRowStructure } from '../../../src/runtimes/builtin/records/row-structure';

const assertProperty = <T>(arbitrary: fc.Arbitrary<T>, checkValue: (value: T) => void) =>
  fc.assert(fc.property(arbitrary, checkValue), { seed: 17, numRuns: 3000 });
const formatScalar = ({ write }: scalars.ScalarType, bytes: ArrayBufferView) =>
  scalars.captureJson((out) =>
    write(
      out,
      toDataView(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength)),
      0,
      bytes.byteLength,
    ),
  );
const longArbitrary = fc
  .tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n))
  .map(([bits, shift]) => bits >> shift);

describe('Row JSON encoding', () => {
  it('writes longs and decimals without losing precision', async () => {
    await assertProperty(fc.tuple(longArbitrary, fc.integer({ min: 1, max: 30 })), ([value, scale]) => {
      const bytes = BigInt64Array.of(value);
      assert.equal(formatScalar(scalars.LONG, bytes), String(value));
      assert.equal(formatScalar(scalars.UNSIGNED_LONG, bytes), String(BigInt.asUintN(64, value)));
      const decimal = formatScalar(scalars.createDecimalScalar('long', 38, scale), bytes);
      assert.match(decimal, new RegExp(`^-?(0|[1-9]\\d*)\\.\\d{${scale}}$`));
      assert.equal(BigInt(decimal.replace('.', '')), value);
      assert.equal(
        formatScalar(scalars.createDecimalScalar('bytes', 38, scale), Buffer.from(bytes.buffer).reverse()),
        decimal,
      );
    });
  });

  it('writes the shortest round-trip representation of a double', async () => {
    const shortDecimalArbitrary = fc
      .tuple(fc.integer(), fc.nat(9))
      .map(([digits, scale]) => digits / 10 ** scale);
    await assertProperty(
      fc.oneof(shortDecimalArbitrary, fc.double({ noNaN: true, noDefaultInfinity: true })),
      (value) => {
        const text = formatScalar(scalars.DOUBLE, Float64Array.of(value));
        assert.equal(JSON.parse(text), value);
        assert.equal(text.replace(/\.0$/, '').replace(/^-0$/, '0'), String(value));
      },
    );
  });

  it('formats timestamps as Date.toISOString does, without trailing zeros', async () => {
    await assertProperty(
      fc.date({ min: new Date('0000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }),
      (date) => {
        const expected = `"${date.toISOString().replace(/\.?0*Z$/, 'Z')}"`;
        assert.equal(
          formatScalar(scalars.createTimestampScalar('ms', true), BigInt64Array.of(BigInt(+date))),
          expected,
        );
        assert.equal(
          formatScalar(scalars.createTimestampScalar('us', true), BigInt64Array.of(BigInt(+date) * 1000n)),
          expected,
        );
      },
    );
  });

  it('encodes strings as JSON.stringify does, and bytes as base64', async () => {
    await assertProperty(
      fc.string({ unit: fc.oneof(fc.constantFrom('"', '\\', '\n', '\0', 'é'), fc.string()) }),
      (text) => {
        assert.equal(formatScalar(scalars.STRING, Buffer.from(text)), JSON.stringify(text));
        assert.equal(
          formatScalar(scalars.BINARY, Buffer.from(text)),
          `"${Buffer.from(text).toString('base64')}"`,
        );
      },
    );
  });

  it('parses a row into a tree that preserves digits and field order, and marks truncated values', () => {
    const row = Buffer.from(
      '{"9":9223372036854775807,"1":[1.50,"é\\n",null,{},7,8],"é":"abcdefghijklmnopq深"}',
    );
    const elements = [
      { type: 'float', text: '1.50' },
      { type: 'text', text: 'é\n' },
      { type: 'null', text: 'null' },
    ];
    assert.deepEqual(parseRowStructure(row, 18), {
      type: 'struct',
      fields: [
        ['9', { type: 'integer', text: '9223372036854775807' }],
        ['1', { type: 'list', elements, omittedCount: 3, text: '[1.50,"é\\n",null,…' }],
        ['é', { type: 'text', text: 'abcdefghijklmnopq…' }],
      ],
    });
  });
});

describe('parseColumns and formatColumns', () => {
  it('round-trips arbitrary column names', async () => {
    await assertProperty(
      fc.array(fc.string({ unit: fc.constantFrom(...'a, \\\t'), minLength: 1 })),
      (names) => assert.deepEqual(parseColumns(formatColumns(names)), names),
    );
    assert.deepEqual(parseColumns(' a , b c,,d,'), ['a', 'b c', 'd']);
  });
});
