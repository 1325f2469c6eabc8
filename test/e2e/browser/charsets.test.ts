// The panel decodes text in Chromium, while search and export decode it in Node. Both must return the same
// text.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Browser } from 'playwright-core';
import { createDecoder } from '../../../src/features/scan/fields';
import { BROWSER_TOOLS, findBrowserTools, launchChromium } from '../../support/code-server';
import { Random } from '../../support/random';
import { ROOT, skipUnlessAvailable } from '../../support/tools';

const [, CHARSET_LIST_SOURCE] = /CHARSETS = \[(.*?)\]/s.exec(
  fs.readFileSync(path.join(ROOT, 'src/webview/views/options/more-options.tsx'), 'utf8'),
)!;
/** The panel's charsets except UTF-8, whose decoder matches Java's instead of Chromium's. */
const PANEL_CHARSETS = Array.from(CHARSET_LIST_SOURCE.matchAll(/'(.*?)'/g), ([, name]) => name).filter(
  (name) => name !== 'utf-8',
);

/**
 * Returns byte sequences as Latin-1 strings: every single byte, every pair that starts with a non-ASCII byte,
 * and random sequences of 3, 4 and 6 bytes.
 */
function generateByteSequences() {
  const random = new Random(1);
  const [nextHighByte, nextDigitByte] = [
    () => random.nextIntInRange(0x81, 0xfe),
    () => random.nextIntInRange(0x30, 0x39),
  ];
  return [
    ...random.generateArray(256, (byte) => [byte]),
    ...random.generateArray(2 ** 15, (pair) => [0x80 + (pair >> 8), pair & 0xff]),
    ...random.generateArray(3000, () => [0x8f, nextHighByte(), nextHighByte()]),
    ...random.generateArray(3000, () => [
      random.pick([0x81, 0x82, 0x84, 0x90, nextHighByte()]),
      nextDigitByte(),
      nextHighByte(),
      nextDigitByte(),
    ]),
    ...random.generateArray(3000, () => random.generateArray(6, () => random.nextInt(256))),
  ].map((bytes) => String.fromCharCode(...bytes));
}

/**
 * The four Big5 byte pairs that the Encoding Standard decodes to a letter and a combining accent. Chromium
 * returns a lone surrogate for them.
 */
const BIG5_COMBINING_PAIR = /\x88[\x62\x64\xa3\xa5]/;

describe('createDecoder compared with Chromium', () => {
  const inputs = generateByteSequences().filter((bytes) => !BIG5_COMBINING_PAIR.test(bytes));
  let browser: Browser | undefined;

  before(async function () {
    skipUnlessAvailable(this, findBrowserTools(), BROWSER_TOOLS);
    browser = await launchChromium();
  });
  after(() => browser?.close());

  for (const charset of [...PANEL_CHARSETS, 'latin1']) {
    it(`decodes ${charset} as Chromium does`, async () => {
      const page = await browser!.newPage();
      const decodedJson = await page.evaluate(
        ([label, json]) =>
          JSON.stringify(
            JSON.parse(json).map((bytes: string) =>
              new TextDecoder(label, { ignoreBOM: true }).decode(
                Uint8Array.from(bytes, (char) => char.charCodeAt(0)),
              ),
            ),
          ),
        [charset, JSON.stringify(inputs)],
      );
      const expected: string[] = JSON.parse(decodedJson);
      const decode = createDecoder(charset);
      const mismatches = inputs
        .map((bytes) => Buffer.from(bytes, 'latin1'))
        .map((bytes, index) => ({
          bytes: bytes.toString('hex'),
          actual: decode(bytes, 0, bytes.length),
          chromium: expected[index],
        }))
        .filter(({ actual, chromium }) => actual !== chromium);
      assert.equal(
        mismatches.length,
        0,
        `${mismatches.length} byte sequences decode differently, such as ${JSON.stringify(mismatches.slice(0, 5))}`,
      );
    });
  }
});
