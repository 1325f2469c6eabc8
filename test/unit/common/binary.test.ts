import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parseFlags, toCommand } from '../../../src/cli/options';
import { runCommand } from '../../../src/cli/run';
import { getCellBinarySlice } from '../../../src/common/binary/cells';
import { createTextView } from '../../../src/common/binary/decode';
import type { Job } from '../../../src/common/data/job';
import type { BinaryKind } from '../../../src/common/data/records';
import type { SearchCriteria } from '../../../src/common/data/search';
import { getStreamingInput } from '../../../src/common/formatting/streaming';
import { createFindingContext } from '../../../src/features/findings/context';
import { findSerializedObjects } from '../../../src/features/findings/serialized-objects';
import { createJobForContent, createJobForPaths, runCli, withRuntime } from '../../support/jobs';
import { readOnCores } from '../../support/pool';
import { createPreviewQueries } from '../../support/previews';
import { Random } from '../../support/random';
import { createTempDirectory, EXAMPLES, ROOT } from '../../support/tools';
import {
  BYTES_WRITABLE,
  encodeInt,
  encodeSequenceFile,
  encodeValuesFile,
  prependLength,
  readMapperViews,
  TYPED_BYTES,
} from '../../support/values';

const FIXTURES = path.join(ROOT, 'test/fixtures/values');
const [FLUME_FILE_NAME, SEQUENCE_FORMAT] = ['FlumeData.1700000000000', 'SequenceFileInputFormat'];
const EVENT = '{"level":"ERROR","msg":"down"}';
const HBASE_BYTES_WRITABLE = 'org.apache.hadoop.hbase.io.ImmutableBytesWritable';
const GBK_BYTES = Buffer.from('b7d6c6acb4edcef3', 'hex');

/** The output of Python's `pickle.dumps` with protocols 2 to 5, in hex. */
const PICKLES = [
  '80025d7100287d710128580400000063697479710258040000004f736c6f710358010000006e71048a09000000000000000040757d71052868025806000000e58886e7898771066804473ff80000000000007563636f6c6c656374696f6e730a4f726465726564446963740a71072952710863636f6c6c656374696f6e730a64657175650a71092952710a635f636f646563730a656e636f64650a710b58080000007261772074657874710c58060000006c6174696e31710d86710e52710f635f5f6275696c74696e5f5f0a7365740a71105d7111284b014b0265857112527113652e',
  '80035d7100287d710128580400000063697479710258040000004f736c6f710358010000006e71048a09000000000000000040757d71052868025806000000e58886e7898771066804473ff80000000000007563636f6c6c656374696f6e730a4f726465726564446963740a71072952710863636f6c6c656374696f6e730a64657175650a71092952710a43087261772074657874710b636275696c74696e730a7365740a710c5d710d284b014b026585710e52710f652e',
  '8004958f000000000000005d94287d94288c0463697479948c044f736c6f948c016e948a09000000000000000040757d942868028c06e58886e78987946804473ff8000000000000758c0b636f6c6c656374696f6e73948c0b4f726465726564446963749493942952948c0b636f6c6c656374696f6e73948c05646571756594939429529443087261772074657874948f94284b014b0290652e',
  '8005958f000000000000005d94287d94288c0463697479948c044f736c6f948c016e948a09000000000000000040757d942868028c06e58886e78987946804473ff8000000000000758c0b636f6c6c656374696f6e73948c0b4f726465726564446963749493942952948c0b636f6c6c656374696f6e73948c05646571756594939429529443087261772074657874948f94284b014b0290652e',
];

const decodeBinary = (content: string | Buffer, kind: BinaryKind = 'bytes', className?: string) => {
  const bytes = typeof content === 'string' ? Buffer.from(content, 'latin1') : content;
  return createTextView({ kind, bytes, offset: 0, length: bytes.length, className });
};
const runRecordsCommand = (content: Buffer, ...args: string[]) =>
  runCli(['records', 'input', '--format', SEQUENCE_FORMAT, ...args], {
    cwd: createTempDirectory({ input: content }),
  });

/** Runs a command with a terminal as standard output, and returns the record rows that it prints. */
async function runInTerminal(args: string[]) {
  const { flags, positionals } = parseFlags(args);
  let output = '';
  await runCommand(await toCommand(flags, positionals), {
    writeOutput: (chunk) => {
      output += Buffer.from(chunk).toString();
    },
    writeError: () => undefined,
    isOutputTerminal: true,
    isErrorTerminal: false,
    isOutputPiped: false,
  });
  return output
    .split('\n')
    .slice(1, -1)
    .map((row) => row.trimStart());
}

describe('A binary value', () => {
  it('matches a text search in a Flume file, and stays hex in piped output and in the JSON value field', async () => {
    const args = [
      'records',
      path.join(FIXTURES, FLUME_FILE_NAME),
      '--format',
      SEQUENCE_FORMAT,
      '--grep',
      'ERROR',
    ];
    const hex = Buffer.from(EVENT)
      .toString('hex')
      .replace(/..(?!$)/g, '$& ');
    assert.equal(runCli(args).stdout, `1700000000001\t${hex}\n`);
    assert.deepEqual(
      runCli([...args, '--json'])
        .parseJsonLines()
        .map(({ value, valueText, valueHolds }) => [value, valueText, valueHolds]),
      [[hex, EVENT, 'text']],
    );
    assert.deepEqual(await runInTerminal(args), [`0  1700000000001  ‹as text› ${EVENT}`]);
    assert.deepEqual(await runInTerminal(args.with(3, 'SequenceFileAsBinaryInputFormat')), [
      `0  00 00 01 8b cf e5 68 01  ‹as text› ${EVENT}`,
    ]);
  });

  it('is identified as Java serialization or a PySpark pickle, and shows its embedded strings', async () => {
    const expected = [
      [
        'object-file.seq',
        'java.lang.String[] "id,city" "1,Oslo" "2,Lima"',
        /serialized Java objects.*sc\.objectFile/,
      ],
      [
        'pickle-file.seq',
        'byte[][] byte[] pickle "city" "Oslo" "n" "Lima" "分片"',
        /pickles.*sc\.pickleFile/,
      ],
    ] as const;
    for (const [name, text, messagePattern] of expected) {
      assert.deepEqual(
        await runInTerminal(['records', path.join(FIXTURES, name), '--format', SEQUENCE_FORMAT]),
        [`0  (null)  ‹Java serialization› ${text}`],
      );
      const job = createJobForPaths(FIXTURES, [name], SEQUENCE_FORMAT);
      const context = await withRuntime(job, async (runtime) =>
        createFindingContext(await runtime.planJob(job)),
      );
      const [{ message }] = findSerializedObjects(context);
      assert.match(message, messagePattern);
      assert.ok(message.endsWith(text));
    }
  });

  it('is identified as a pickle in protocols 2 to 5', () => {
    for (const hex of PICKLES) {
      const { contentType, text } = decodeBinary(Buffer.from(hex, 'hex'))!;
      assert.equal(contentType, 'pickle');
      assert.match(
        text,
        /^"city" "Oslo" "n" "city" "分片" "n" collections\.OrderedDict collections\.deque .*"raw text"/,
      );
    }
    assert.equal(decodeBinary('\x80\x02\xff\xfe.'), undefined);
  });

  it('shows the class name and the embedded strings or text of an unknown Writable', async () => {
    const [firstRow] = await runInTerminal([
      'records',
      path.join(EXAMPLES, 'data/phone-sales.seq'),
      '--limit',
      '1',
    ]);
    assert.equal(firstRow, '0  iPhone 8 Plus  ‹BuyPhoneBean: strings› "iPhone 8 Plus" "001,026,022"');
    const file = encodeSequenceFile(
      [HBASE_BYTES_WRITABLE, HBASE_BYTES_WRITABLE],
      [[prependLength('row-1'), prependLength(Buffer.of(1, 255))]],
    );
    assert.deepEqual(await runInTerminal(['records', path.join(createTempDirectory({ file }), 'file')]), [
      '0  ‹ImmutableBytesWritable: as text› row-1  ‹ImmutableBytesWritable› 00 00 00 02 01 ff',
    ]);
    assert.equal(
      runRecordsCommand(file, '--grep', '^row-\\d$', '--regex', '--json').parseJsonLines()[0].keyText,
      'row-1',
    );
  });

  it('keeps a first character that equals the value length, and omits length prefixes from the text', () => {
    const json = `{${'x'.repeat(122)}}`;
    assert.equal(decodeBinary(json)!.text, json);
    assert.equal(decodeBinary(`(${'y'.repeat(40)}`, 'serialized')!.text, 'y'.repeat(40));
    assert.equal(decodeBinary(`\x8e\x01\x2c${'y'.repeat(300)}`, 'serialized')!.text, 'y'.repeat(300));
    assert.equal(
      decodeBinary(`\0\x04Oslo@E\0\0\0\0\0\0\0!${'z'.repeat(33)}`, 'serialized', 'Sale')!.text,
      `"Oslo" "${'z'.repeat(33)}"`,
    );
  });

  it('is decoded as text despite separators, padding or a rare invalid byte, but not if it is numeric or random', () => {
    for (const text of ['1\x01Oslo\x012', 'Oslo\0\0\0\0', 'a\r\nb', `${'x'.repeat(60)}\xff`])
      assert.equal(decodeBinary(text)?.contentType, 'text', text);
    for (const bytes of ['', '\0\0\0A', 'A\0\0\0', '\x01\x02', '\xff'])
      assert.equal(decodeBinary(bytes), undefined);
    assert.equal(decodeBinary('\x08\x96\x01\x12\x04Oslo\x1a\x04Lima')!.text, '"Oslo" "Lima"');
    const random = new Random(1);
    const randomResults = random.generateArray(1000, () =>
      decodeBinary(
        Buffer.from(random.generateArray(random.nextIntInRange(16, 200), () => random.nextInt(256))),
      ),
    );
    assert.ok(randomResults.filter(Boolean).length < 10);
  });

  it('is decoded to at most 8 characters per byte when it is corrupt', () => {
    const random = new Random(2);
    const serializedBytes = fs.readFileSync(path.join(FIXTURES, 'pickle-file.seq')).subarray(107);
    for (let round = 0; round < 3000; round++) {
      const bytes = Buffer.from(
        random.nextBooleanWithOdds(2) ? serializedBytes : Buffer.from(random.pick(PICKLES), 'hex'),
      );
      random.generateArray(3, () =>
        bytes.writeUInt8(random.nextInt(256), random.nextIntInRange(4, bytes.length - 1)),
      );
      const prefix = bytes.subarray(0, random.nextIntInRange(1, bytes.length));
      const readable = createTextView({ kind: 'bytes', bytes: prefix, offset: 0, length: bytes.length });
      assert.ok((readable?.text.length ?? 0) <= 8 * prefix.length);
    }
  });

  it('is decoded and searched in the selected charset, also as a key', () => {
    const file = encodeSequenceFile(
      [BYTES_WRITABLE, BYTES_WRITABLE],
      [
        [prependLength(GBK_BYTES), prependLength('x')],
        [prependLength('k'), prependLength('v')],
      ],
    );
    const matches = runRecordsCommand(file, '--charset', 'gbk', '--grep', '错误', '--json').parseJsonLines();
    assert.deepEqual(
      matches.map(({ keyText }) => keyText),
      ['分片错误'],
    );
    assert.equal(runRecordsCommand(file, '--grep', '错误').stdout, '');
    assert.equal(runRecordsCommand(file, '--json').parseJsonLines()[0].keyText, undefined);
  });

  it('is decoded as text in a fixed-length record, also from a TypeScript reader', () => {
    const cwd = createTempDirectory({
      input: 'Oslo    Lima    ',
      'Reader.ts': `import { FixedLengthInputFormat } from 'inputformat-preview';
        export default class extends FixedLengthInputFormat {}`,
    });
    for (const format of ['FixedLengthInputFormat', './Reader.ts']) {
      const args = ['records', 'input', '--format', format, '-D', 'fixedlengthinputformat.record.length=8'];
      const matches = runCli([...args, '--grep', 'Lima', '--json'], { cwd }).parseJsonLines();
      assert.deepEqual(
        matches.map(({ valueText }) => valueText),
        ['Lima    '],
      );
    }
  });

  it('is truncated for display if it is large, but can be searched and paged to its end', async () => {
    const text = `${'é'.repeat(600_000)}the end`;
    const file = encodeValuesFile([text]);
    const [record] = runRecordsCommand(file, '--json', '--grep', 'the end').parseJsonLines();
    assert.deepEqual([record.valueText, record.valueTextClipped], [text.slice(0, 2 ** 19), true]);
    const [line] = await runInTerminal(['records', path.join(createTempDirectory({ file }), 'file')]);
    assert.equal(line, `0  0    ‹as text› ${text.slice(0, 2048)}… (1,200,007 bytes)`);

    const queries = await createPreviewQueries(
      createJobForContent(encodeValuesFile([text.slice(-9000)]), SEQUENCE_FORMAT),
    );
    let pagedText = '';
    for (let from = 0, length = 1; from < length;) {
      const { value } = (await queries.record({ split: 0, ordinal: 0 }, from))!;
      pagedText += createTextView(getCellBinarySlice(value, from)!)!.text;
      from += value.bytes.length;
      length = value.length;
    }
    assert.equal(pagedText, text.slice(-9000));
  });
});

describe('A search of binary values', () => {
  const file = encodeValuesFile(['all is well', 'an ERROR here', Buffer.of(0xca, 0xfe), 'error']);

  it("matches either Hadoop's hex string or the decoded bytes", () => {
    const findKeys = (...args: string[]) =>
      runRecordsCommand(file, '--json', '--grep', ...args)
        .parseJsonLines()
        .map(({ key }) => key)
        .join();
    assert.deepEqual(
      [
        findKeys('ERROR'),
        findKeys('error', '--ignore-case'),
        findKeys('^(all|error)', '--regex'),
        findKeys('ca fe'),
        findKeys('wellan'),
      ],
      ['1', '1,3', '0,3', '2', ''],
    );
  });

  it('filters a count, and an export in every output format', () => {
    const cwd = createTempDirectory({ file });
    const runSearch = (...args: string[]) => runCli([...args, 'file', '--grep', 'ERROR'], { cwd });
    assert.equal(runSearch('count', '--json').parseJsonLines()[0].records, 1);
    for (const extension of ['tsv', 'csv', 'jsonl']) {
      runSearch('records', '--output', `out.${extension}`);
      assert.deepEqual(
        fs
          .readFileSync(path.join(cwd, `out.${extension}`), 'utf8')
          .match(/\b(?:\w\w ){3,}/g)
          ?.map((hex) => hex.slice(0, 11)),
        ['61 6e 20 45'],
      );
    }
    runSearch('records', '--output', 'out.seq');
    assert.deepEqual(
      runCli(['records', 'out.seq', '--json'], { cwd })
        .parseJsonLines()
        .map(({ valueText }) => valueText),
      ['an ERROR here'],
    );
  });

  it('returns an excerpt of the representation that matched, on any number of cores', async () => {
    const findExcerpts = async (job: Job, search: SearchCriteria, coreCount = 1) =>
      (await readOnCores(job, { scope: { search }, collectsHits: true }, coreCount)).hits.map(
        ({ excerpt }) => excerpt,
      );
    assert.deepEqual(await findExcerpts(createJobForContent(file, SEQUENCE_FORMAT), { text: 'ERROR' }), [
      '‹as text› 1\tan ERROR here',
    ]);
    assert.deepEqual(await findExcerpts(createJobForContent(file, SEQUENCE_FORMAT), { text: '65 72 72' }), [
      '3\t65 72 72 6f 72',
    ]);
    const lines = Array.from(
      { length: 60_000 },
      (_, index) => `${index % 9000 ? 'INFO' : 'ERROR'} ${'-'.repeat(150)}`,
    );
    const largeJob = createJobForContent(encodeValuesFile(lines), SEQUENCE_FORMAT);
    const singleCoreExcerpts = await findExcerpts(largeJob, { text: 'ERROR' });
    assert.equal(singleCoreExcerpts.length, 7);
    assert.deepEqual(await findExcerpts(largeJob, { text: 'ERROR' }, 3), singleCoreExcerpts);
  });
});

describe('A TypedBytesWritable', () => {
  const encodeString = (text: string) => Buffer.concat([Buffer.of(7), prependLength(text)]);
  const map = Buffer.concat([
    Buffer.of(10),
    encodeInt(2),
    encodeString('b'),
    Buffer.of(3),
    encodeInt(1),
    encodeString('a'),
    Buffer.of(9, 2, 1, 255),
  ]);

  it('keeps its structure in JSON, and identifies an embedded pickle', () => {
    const pickleValue = Buffer.concat([Buffer.of(100), prependLength(Buffer.from(PICKLES[0], 'hex'))]);
    const [first, second] = runRecordsCommand(
      encodeValuesFile([map, pickleValue], TYPED_BYTES),
      '--json',
    ).parseJsonLines();
    assert.deepEqual([first.value, first.row], ['{a=[true], b=1}', { a: [true], b: 1 }]);
    assert.deepEqual([second.value, second.valueHolds], [PICKLES[0], 'pickle']);
  });

  it('is counted despite an invalid type code, and fails with the offset and a remedy when it is printed', () => {
    const file = encodeValuesFile([map, Buffer.of(11)], TYPED_BYTES);
    assert.equal(
      runCli(['count', 'file', '--json'], { cwd: createTempDirectory({ file }) }).parseJsonLines()[0].records,
      2,
    );
    const { status, stdout, stderr } = runRecordsCommand(file);
    assert.deepEqual([status, stdout], [2, '0\t{a=[true], b=1}\n']);
    assert.match(
      stderr,
      new RegExp(`11 is not a valid type code.*record 1, offset ${file.length - 17}\n.*AsBinary`, 's'),
    );
  });
});

describe("A record's Mapper view", () => {
  const readViews = async (job: Job) =>
    (await withRuntime(job, (runtime) => readMapperViews(runtime, job))).flat();

  it("includes the line's terminator", async () => {
    const readTerminators = async (job: Job) =>
      (await readViews(job)).map(({ mapper }) => mapper!.terminator);
    assert.deepEqual(await readTerminators(createJobForContent('a\r\nb\rc\nd')), ['\r\n', '\r', '\n', '']);
    assert.deepEqual(
      await readTerminators(
        createJobForContent('a||b', undefined, { 'textinputformat.record.delimiter': '||' }),
      ),
      ['||', ''],
    );
    assert.deepEqual(await readTerminators(createJobForContent(encodeValuesFile(['a']), SEQUENCE_FORMAT)), [
      undefined,
    ]);
  });

  it('is computed only for the selected record, also after a checkpoint', async () => {
    const queries = await createPreviewQueries(
      createJobForContent(`the first line\n${'ab\n'.repeat(40_000)}`),
    );
    assert.equal((await queries.page({ record: 39_000 }, 0, 1))!.rows[0].record!.mapper, undefined);
    const { mapper } = (await queries.record({ split: 0, ordinal: 39_000 }, 0))!;
    assert.deepEqual(mapper!.value.tail, { bytes: 'e first line', length: 12 });
  });

  it('reports unknown values for an unknown Writable or a script reader', async () => {
    const salesJob = createJobForPaths(EXAMPLES, ['data/phone-sales.seq'], SEQUENCE_FORMAT);
    const layouts = { BuyPhoneBean: 'name:UTF,price:double,customers:UTF' };
    for (const job of [salesJob, { ...salesJob, layouts }])
      assert.deepEqual(getStreamingInput(job, (await readViews(job))[0].mapper!), { kind: 'unknown' });
    const scriptJob = createJobForContent(
      'a\n',
      path.join(ROOT, 'test/support/readers/MixedTypeInputFormat.ts'),
      {
        key: 'text',
      },
    );
    const [{ mapper }] = await readViews(scriptJob);
    assert.deepEqual(
      [mapper!.tailUncertainty, mapper!.key.tail, mapper!.terminator],
      ['script', undefined, '\n'],
    );
  });

  it("omits the reused buffer's stale bytes after a timeout", async () => {
    const queries = await createPreviewQueries(createJobForContent('a\nb\n'));
    const { now } = Date;
    let timeMs = now();
    Date.now = () => {
      timeMs += 600;
      return timeMs;
    };
    const record = await queries.record({ split: 0, ordinal: 1 }, 0).finally(() => {
      Date.now = now;
    });
    assert.deepEqual([record!.mapper!.tailUncertainty, record!.mapper!.value.tail], ['timeout', undefined]);
  });
});

describe('Latin-1 text in a BytesWritable', () => {
  it('is shown as text', () => {
    const bytes = Buffer.from('ERROR café fermé', 'latin1');
    assert.deepEqual(createTextView({ kind: 'bytes', bytes, offset: 0, length: bytes.length }), {
      contentType: 'text',
      text: 'ERROR caf\ufffd ferm\ufffd',
    });
  });
});
