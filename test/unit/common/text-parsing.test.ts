import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { replaceInvisibleCharacters, escapeText, unescapeText } from '../../../src/common/formatting/escapes';
import { formatExactSize, parseCount, parseSize } from '../../../src/common/formatting/sizes';

describe('Text parsing and escaping', () => {
  it('parses sizes and counts in various notations', () => {
    for (const text of [
      '64 MB',
      '64m',
      '64MiB',
      ' 64 mb ',
      '65,536 KB',
      '67 108 864',
      '67_108_864',
      '0x4000000',
      '0.0625g',
      '６４ＭＢ',
      '67108864 bytes',
      '6.7108864e7',
    ]) {
      assert.equal(parseSize(text), '67108864', text);
    }
    assert.equal(parseSize('1,5 KB'), '1536');
    for (const text of ['', 'MB', '-1', '1.000', '12,34', '64 XB'])
      assert.equal(parseSize(text), undefined, text);
    assert.deepEqual(['1,000', '1e3', '1k'].map(parseCount), ['1000', '1000', undefined]);
  });

  it('unescapes a separator in various notations', () => {
    assert.deepEqual(['\\u0001', '\\x01', '\\001', '^A'].map(unescapeText), Array(4).fill('\x01'));
    assert.deepEqual(['\\r\\n', '\\\\t', '\\|'].map(unescapeText), ['\r\n', '\\t', '\\|']);
  });

  it('round-trips formatted sizes and escaped text', async () => {
    await fc.assert(
      fc.property(
        fc.maxSafeNat(),
        fc.nat(40),
        (size, shift) =>
          parseSize(formatExactSize(size - (size % 2 ** shift))) === String(size - (size % 2 ** shift)),
      ),
      { seed: 3 },
    );
    await fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom('\\', 't', '0', '^', 'A', '\t', '\0', '\ufeff') }),
        (text) => unescapeText(escapeText(text)) === text,
      ),
      { seed: 4, numRuns: 1000 },
    );
  });

  it('replaces control characters with visible symbols, so that a terminal does not interpret them', () => {
    assert.equal(replaceInvisibleCharacters('\x1b[2J\x9b\t\r\u202e'), '␛[2J‹009B›→␍‹202E›');
  });
});
