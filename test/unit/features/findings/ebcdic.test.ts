import assert from 'node:assert/strict';
import { createJobForContent, getFindingIds, runJob } from '../../../support/jobs';

// "CUSTOMER 00042 Smith, John" in code page 037, as Python's cp037 codec encodes it.
const RECORD = Buffer.from('c3e4e2e3d6d4c5d940f0f0f0f4f240e29489a3886b40d1968895', 'hex');
const repeatRecord = (suffix: Buffer) => Buffer.concat(Array(50).fill([RECORD, suffix]).flat());

describe('ebcdic finding', () => {
  const recordSuffixes = {
    NL: Buffer.of(0x15),
    LF: Buffer.of(0x25),
    padding: Buffer.alloc(54, 0x40),
    'a packed decimal': Buffer.of(0, 0x12, 0x34, 0x1c),
  };
  for (const [name, suffix] of Object.entries(recordSuffixes)) {
    it(`replaces the charset and binary findings when records end in ${name}`, async () => {
      assert.deepEqual(getFindingIds(await runJob(createJobForContent(repeatRecord(suffix)))), ['ebcdic']);
    });
  }

  it('is not reported for other encodings that use bytes above 0x7F', async () => {
    const gbk = Buffer.from('bfcdbba7d0d5c3fbb5d8d6b7b5e7bbb0b6a9b5a5bdf0b6ee'.repeat(20), 'hex');
    const windows1251 = Buffer.from('e8e2e0f3f2f1e8e220f1f2f3f0e8f7e50a'.repeat(20), 'hex');
    for (const content of [gbk, windows1251])
      assert.deepEqual(getFindingIds(await runJob(createJobForContent(content))), ['not-utf8']);
    assert.deepEqual(getFindingIds(await runJob(createJobForContent('руст,туфу,хурт'.repeat(20)))), []);
  });
});
