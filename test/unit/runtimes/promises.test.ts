import assert from 'node:assert/strict';
import path from 'node:path';
import {
  audit,
  forEachRecord,
  LineRecordReader,
  readRecords,
  SequenceFileInputFormat,
  SequenceFileRecordReader,
  TextInputFormat,
} from '../../../src/library';
import { runCli } from '../../support/jobs';
import { createTempDirectory, INPUTS } from '../../support/tools';

const FORMAT_METHODS = [
  'getSplits',
  'createRecordReader',
  'isSplitable',
  'listStatus',
  'getInputPathFilter',
  'getFormatMinSplitSize',
];
const READER_METHODS = ['initialize', 'nextKeyValue', 'getCurrentKey', 'getCurrentValue', 'close'];

const createFormatSource = (method: string) => `
import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
class Reader extends LineRecordReader {}
export default class Format extends TextInputFormat {
  createRecordReader() { return new Reader(); }
}
const owner = ${FORMAT_METHODS.includes(method) ? 'Format' : 'Reader'}.prototype;
const syncMethod = owner.${method};
owner.${method} = async function (...args) { return syncMethod.apply(this, args); };
`;

function createAsyncFormat(method: string) {
  class TestReader extends LineRecordReader {}
  class TestFormat extends TextInputFormat {
    createRecordReader() {
      return new TestReader();
    }
  }
  Object.assign(FORMAT_METHODS.includes(method) ? TestFormat.prototype : TestReader.prototype, {
    [method]: () => Promise.reject(new Error('Unhandled rejection')),
  });
  return TestFormat;
}

describe('A method that returns a promise', () => {
  it("is reported by name if it is the library's callback or a record filter", () => {
    assert.throws(
      () => forEachRecord('TextInputFormat', { files: { in: 'a\n' } }, async () => undefined),
      /map returned a Promise/,
    );
    class FilteredInputFormat extends SequenceFileInputFormat<unknown, unknown> {
      createRecordReader = () =>
        Object.assign(new SequenceFileRecordReader(), { accepts: async () => false });
    }
    assert.throws(
      () => readRecords(FilteredInputFormat, { paths: [path.join(INPUTS, 'block-default.seq')] }),
      /accepts returned a Promise/,
    );
  });

  for (const method of [...FORMAT_METHODS, ...READER_METHODS]) {
    const message = new RegExp(`${method} returned a Promise`);

    it(`is reported by name by the command line: ${method}`, () => {
      const cwd = createTempDirectory({ in: 'a\n', 'Format.js': createFormatSource(method) });
      for (const command of ['count', 'records', 'audit']) {
        const { status, stderr } = runCli([command, 'in', '--format', path.join(cwd, 'Format.js')], { cwd });
        assert.equal(status, 2, command);
        assert.match(stderr, message);
      }
    });

    it(`is reported by name by the library: ${method}`, async () => {
      assert.throws(() => readRecords(createAsyncFormat(method), { files: { in: 'a\n' } }), message);
      await assert.rejects(audit(createAsyncFormat(method), { files: { in: 'a\n' } }), message);
    });
  }
});
