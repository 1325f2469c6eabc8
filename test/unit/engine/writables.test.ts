import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { WritableFactory } from '../../../src/engine/writables/factory';
import { formatJavaDouble, formatJavaFloat } from '../../../src/engine/writables/java-float';
import { DataInput, DataOutput, Text } from '../../../src/library';
import { createJobForPaths, getFindingIds, runJob } from '../../support/jobs';
import { INPUTS } from '../../support/tools';

describe('Writables', () => {
  it('round-trips arbitrary longs and strings through DataOutput and DataInput', async () => {
    const property = fc.property(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.nat(63),
      fc.string({ unit: 'binary' }),
      (unshiftedValue, shift, text) => {
        const value = unshiftedValue >> BigInt(shift);
        const output = new DataOutput();
        output.writeVLong(value);
        output.writeLong(Number.isSafeInteger(Number(value)) ? Number(value) : value);
        output.writeUTF(text);
        const input = new DataInput().wrap(output.view());
        assert.deepEqual(
          [BigInt(input.readVLong()), BigInt(input.readLong()), input.readUTF()],
          [value, value, text],
        );
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 500 });
  });

  it("formats floating-point numbers in Java's notation", () => {
    assert.deepEqual([1, 0.001, 1e-4, 1e7, 9999999.5, -0, 5e-324, 2e23, NaN].map(formatJavaDouble), [
      '1.0',
      '0.001',
      '1.0E-4',
      '1.0E7',
      '9999999.5',
      '-0.0',
      '4.9E-324',
      '2.0E23',
      'NaN',
    ]);
    assert.deepEqual(
      [0.1, 1.1e10, 1e-45, 3.4028235e38, 2097152.25].map((value) => formatJavaFloat(Math.fround(value))),
      ['0.1', '1.1E10', '1.4E-45', '3.4028235E38', '2097152.2'],
    );
  });
});

describe('Writable layouts', () => {
  const readPhoneSales = (layout?: string) =>
    runJob({
      ...createJobForPaths(INPUTS, ['phone-sales.seq'], 'SequenceFileInputFormat'),
      layouts: layout ? { PhoneSale: layout } : {},
    });

  it('reports unknown-writable and displays raw bytes when a class has no layout', async () => {
    const result = await readPhoneSales();
    assert.deepEqual(getFindingIds(result), ['unknown-writable']);
    assert.match(result.records[0].value, /^00 [\da-f]{2} 69 50 68/);
  });

  it('decodes a custom Writable', async () => {
    const result = await readPhoneSales(' name: UTF, price: double, customers: utf, ');
    assert.match(result.records[0].value, /^\{name=iPhone[^,]*, price=\d+\.\d+, customers=[\d,]+\}$/);
    assert.deepEqual(getFindingIds(result), []);
  });

  it('reports unread bytes, insufficient bytes and a malformed layout', async () => {
    assert.match(
      (await readPhoneSales('name:UTF,price:double')).failure!.message,
      /only \d+ of \d+ bytes were read/,
    );
    assert.match(
      (await readPhoneSales('name:UTF,price:double,customers:UTF,more:int')).failure!.message,
      /"more" cannot be read/,
    );
    assert.match((await readPhoneSales('name:UFT')).failure!.message, /"UFT" is not a valid field type/);
    assert.match((await readPhoneSales('name')).failure!.message, /expected ":" but reached the end/);
  });

  it('supports nested structs, length-prefixed lists and references to other classes', () => {
    const output = new DataOutput();
    output.writeVInt(2);
    for (const name of ['x', 'y']) {
      Text.writeString(output, name);
      output.writeShort(-2);
    }
    output.writeInt(1);
    output.writeFloat(0.5);
    output.write(Uint8Array.of(255, 1, 7));
    const layouts = {
      Outer: 'items:vlist<{name:Text,n:short}>,inner:Inner,id:bytes[2],b:ubyte[1]',
      Inner: 'values:FloatWritable[]',
    };
    const writable = new WritableFactory(layouts).findFactory('my.Outer')!();
    writable.readFields(new DataInput().wrap(output.view()));
    assert.equal(
      writable.toString(),
      '{items=[{name=x, n=-2}, {name=y, n=-2}], inner={values=[0.5]}, id=ff 01, b=[7]}',
    );
  });
});
