import assert from 'node:assert/strict';
import path from 'node:path';
import { audit } from '../../../src/library';
import { createTempDirectory } from '../../support/tools';

const EXITING_FORMAT = `
  import { TextInputFormat } from 'inputformat-preview';
  export default class extends TextInputFormat {
    createRecordReader() { process.exit(7); }
  }`;

describe("The library's audit", () => {
  it('rejects with details.stopped if the reader exits its process', async () => {
    const format = path.join(createTempDirectory({ 'Exiting.js': EXITING_FORMAT }), 'Exiting.js');
    const error = await audit(format, { files: { input: 'a\n' } }).catch((rejection) => rejection);
    assert.deepEqual([error.details.kind, error.details.stopped], ['stopped', true]);
  });
});
