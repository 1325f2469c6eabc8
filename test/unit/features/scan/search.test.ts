import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import type { SearchCriteria } from '../../../../src/common/data/search';
import { createDecoder } from '../../../../src/features/scan/fields';
import { createMatcher, toRegExp } from '../../../../src/features/scan/search/matcher';
import { createJobForContent, runJob, runCli } from '../../../support/jobs';
import { readOnCores } from '../../../support/pool';
import { createTempDirectory, INPUTS } from '../../../support/tools';

type KeyValueBytes = [key: Buffer, value: Buffer];

function packRecords(pairs: KeyValueBytes[]) {
  const ends: number[] = [];
  for (const field of pairs.flat()) ends.push((ends.at(-1) ?? -1) + 1 + field.length);
  const bytes = Buffer.concat(
    pairs.flatMap(([key, value]) => [key, Buffer.from('\t'), value, Buffer.from('\n')]),
  );
  return { count: pairs.length, bytes, fieldEnds: Int32Array.from(ends) };
}

function searchEachField(search: SearchCriteria, pairs: KeyValueBytes[]) {
  const [pattern, decodeField] = [toRegExp(search), createDecoder(search.charset)];
  return pairs.flatMap((pair, index) =>
    pair.some((field) => pattern.test(decodeField(field, 0, field.length))) ? [index] : [],
  );
}

/**
 * Returns the number of steps that the regex `${atom}+zzzz` takes on all the text that `runSearch` passes to
 * it. From each start position, the regex scans to the end of the run of characters that match `atom`.
 */
function countRegexSteps(atom: string, runSearch: () => unknown) {
  const { exec } = RegExp.prototype;
  const scannedTexts: string[] = [];
  RegExp.prototype.exec = function (input) {
    const startIndex = this.global ? this.lastIndex : 0;
    const match = exec.call(this, input);
    if (this.source.endsWith('+zzzz'))
      scannedTexts.push(input.slice(startIndex, match ? match.index + match[0].length : undefined));
    return match;
  };
  try {
    runSearch();
  } finally {
    RegExp.prototype.exec = exec;
  }
  const runs = scannedTexts.flatMap((input) => input.match(new RegExp(`${atom}+`, 'g')) ?? []);
  return runs.reduce((sum, { length }) => sum + (length * (length + 1)) / 2, 0);
}

describe('createMatcher', () => {
  it('takes no more regex steps than a per-field search, even if the pattern can match field separators', () => {
    const atoms = [
      '[\\t-~]',
      '[\\0-z]',
      '[^"]',
      '.',
      '[\\w \\t]',
      '\\w',
      '(.|\\cJ)',
      '(.|\\u000a)',
      '(.|\\12)',
      '(.|\\012)',
      '(.|\n)',
    ];
    for (const atom of atoms) {
      for (const lastValue of ['no hit', 'a zzzz', 'é zzzz']) {
        const values = [...Array<string>(50).fill('some plain words'), lastValue];
        const pairs = values.map((value, index): KeyValueBytes => [
          Buffer.from(`key${index}`),
          Buffer.from(value),
        ]);
        const search = { text: `${atom}+zzzz`, regex: true };
        const stepCount = countRegexSteps(atom, () => createMatcher(search)(packRecords(pairs)));
        const maxStepCount = countRegexSteps(atom, () => searchEachField(search, pairs));
        assert.ok(
          stepCount > 0 && stepCount <= maxStepCount,
          `${search.text} with last value "${lastValue}" took ${stepCount} steps; expected 1 to ${maxStepCount}`,
        );
      }
    }
  });

  it('returns the same records as a per-field search, for any letter case and charset', async () => {
    const letters = [...'aAbk1 \t\n\r.éÉßſ\u212a€’ÿ中😀\ufffd'];
    const invalidUtf8Hex = ['80', 'ff', 'e9', 'c9', 'd6d0', 'e4b8', 'eda080', 'f09f', '6100'];
    const fragments = [
      ...letters.map((letter) => Buffer.from(letter)),
      ...invalidUtf8Hex.map((hex) => Buffer.from(hex, 'hex')),
    ];
    const asciiFragments = fragments.filter((fragment) => fragment[0] < 0x80);
    const createBatchArbitrary = (sourceFragments: Buffer[]) => {
      const fieldArbitrary = fc
        .array(fc.constantFrom(...sourceFragments), { maxLength: 4 })
        .map((parts) => Buffer.concat(parts));
      return fc.array(fc.tuple(fieldArbitrary, fieldArbitrary), { minLength: 1, maxLength: 8 });
    };
    const atoms = [
      ...'aAbéÿ€中.\t\n',
      ...String.raw`\t \n \s \S \w \W \d \x09 \u000a \cI \11 [^a] [\t-~] [a-z] [^\n] [$^] (a|) (?:.|b) (.)\1`.split(
        ' ',
      ),
    ];
    const termArbitrary = fc.oneof(
      {
        weight: 4,
        arbitrary: fc
          .tuple(fc.constantFrom(...atoms), fc.constantFrom('', '', '*', '+', '?', '{2}'))
          .map((atomAndQuantifier) => atomAndQuantifier.join('')),
      },
      fc.constantFrom('^', '$', '|', '\\b', '\\B', '(?!.)', '(?<!\\s)', '(?=\\t)'),
    );
    const createStringArbitrary = (partArbitrary: fc.Arbitrary<string>, maxLength: number) =>
      fc.array(partArbitrary, { maxLength }).map((parts) => parts.join(''));
    const options = {
      ignoreCase: fc.boolean(),
      charset: fc.oneof(
        fc.constant(undefined),
        fc.constantFrom('utf-8', 'latin1', 'gbk', 'shift_jis', 'utf-16le'),
      ),
    };
    const searchArbitrary = fc.oneof(
      fc.record({ ...options, text: createStringArbitrary(fc.constantFrom(...letters, '\ud83d'), 2) }),
      fc.record({ ...options, text: createStringArbitrary(termArbitrary, 3), regex: fc.constant(true) }),
    );
    await fc.assert(
      fc.property(
        searchArbitrary,
        fc.oneof(createBatchArbitrary(fragments), createBatchArbitrary(asciiFragments)),
        (search, pairs) => {
          const records = packRecords(pairs);
          const matchRecords = createMatcher(search);
          const expected = searchEachField(search, pairs);
          assert.deepEqual([matchRecords(records), matchRecords(records)], [expected, expected]);
          assert.deepEqual(records, packRecords(pairs));
        },
      ),
      { seed: 1252, numRuns: 20_000 },
    );
  });

  it('matches a Java string field of a layout as UTF-8, regardless of --charset', () => {
    const layout = 'Fixtures$PhoneSale=name:UTF,price:double,customers:UTF';
    const args = ['--format', 'SequenceFileInputFormat', '--writable', layout, '--charset', 'gbk', '--json'];
    const hits = runCli(['records', 'phone-sales.seq', ...args, '--grep', 'iPhone 1 手機'], {
      cwd: INPUTS,
    }).parseJsonLines();
    assert.deepEqual(
      hits.map(({ key }) => key),
      ['iPhone 1'],
    );
  });

  it('decodes Latin-1 as windows-1252 for matching and printing', () => {
    const cwd = createTempDirectory({ a: Buffer.from('\xff first\n5 \x80 it\x92s\nM\xdcLLER\n', 'latin1') });
    const findValues = (...args: string[]) =>
      runCli(['records', 'a', '--json', '--charset', 'latin1', '--grep', ...args], { cwd })
        .parseJsonLines()
        .map(({ value }) => value);
    assert.deepEqual(
      [findValues('€'), findValues('^ÿ', '--regex'), findValues('müller', '-i')],
      [['5 € it’s'], ['ÿ first'], ['MÜLLER']],
    );
  });
});

describe('Search with the byte-level line prefilter', () => {
  const ATOMS = [
    'a',
    'A',
    'b',
    '1',
    '2',
    ' ',
    '\t',
    'é',
    'É',
    'σ',
    'Σ',
    'ς',
    'k',
    '\u212a',
    'ſ',
    's',
    '中',
    '😀',
    '@',
    '`',
  ];
  const wordArbitrary = fc
    .array(fc.constantFrom(...ATOMS), { minLength: 1, maxLength: 3 })
    .map((atoms) => atoms.join(''));
  const PATTERN_TEMPLATES = [
    'X',
    'XY',
    'X|Y',
    'X?Y',
    '(X)+Y',
    '(?:X)*Y',
    'X{0}Y',
    'X{2}',
    'X{1,2}Y',
    'X(?!Y)',
    '(?<=X)Y',
    '^X',
    'X$',
    '[X]Y',
    'X.Y',
    '(X|Y)a',
    '(X)\\1',
  ];

  it('returns the same hits as testing every record', async () => {
    const wordLists = await fc.sample(fc.array(wordArbitrary, { maxLength: 6 }), { seed: 5, numRuns: 3000 });
    const lines = wordLists.map((words) => words.join(''));
    for (const format of ['TextInputFormat', 'KeyValueTextInputFormat']) {
      const job = createJobForContent(lines.join('\n'), format);
      const pairs = (await runJob(job)).records.map(({ key, value }): KeyValueBytes => [
        Buffer.from(key),
        Buffer.from(value),
      ]);
      const searchArbitrary = fc.tuple(
        fc.constantFrom(...PATTERN_TEMPLATES),
        wordArbitrary,
        wordArbitrary,
        fc.boolean(),
        fc.boolean(),
      );
      await fc.assert(
        fc.property(searchArbitrary, async ([template, firstWord, secondWord, regex, ignoreCase]) => {
          const search = {
            text: regex ? template.replaceAll('X', firstWord).replaceAll('Y', secondWord) : firstWord,
            regex,
            ignoreCase,
          };
          const { hits } = await readOnCores(
            job,
            { scope: { search }, collectsHits: true, continuesOnError: true },
            1,
          );
          assert.deepEqual(
            hits.map(({ ordinal }) => ordinal),
            searchEachField(search, pairs),
          );
        }),
        { seed: 6, numRuns: 300 },
      );
    }
  });
});
