import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { createTextView } from '../../../src/common/binary/decode';
import type { Job } from '../../../src/common/data/job';
import { getStreamingInput } from '../../../src/common/formatting/streaming';
import { DataInput } from '../../../src/engine/io/data-input';
import { TypedBytesWritable, UnprintableError } from '../../../src/engine/writables/typed-bytes';
import { createEncoder } from '../../../src/features/export/encoders/create-encoder';
import { readRecordBatches } from '../../../src/features/scan/read-records';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { fetchJars } from '../../../src/runtimes/jvm/classpath/maven-central';
import { compileJava, getClassName, HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForContent, createJobForPaths, withRuntime } from '../../support/jobs';
import { Random } from '../../support/random';
import { createTempDirectory, ROOT } from '../../support/tools';
import {
  encodeInt,
  encodeValuesFile,
  prependLength,
  readMapperViews,
  TYPED_BYTES,
} from '../../support/values';

const STREAMING_ARTIFACT = [
  'org.apache.hadoop:hadoop-streaming:3.4.2',
  '4965003390b1ab133a3fe70a446f9cd29273b1554f9b58c9cf3ad6616782fd6d',
] as const;
const ROUND_MULTIPLIER = Number(process.env.VALUE_ROUNDS ?? 1);
const [MAPRED_PACKAGE, MAX_SPLIT_SIZE_KEY] = [
  'org.apache.hadoop.mapred.',
  'mapreduce.input.fileinputformat.split.maxsize',
];
const DELIMITER_KEY = 'textinputformat.record.delimiter';

const pickFormatClass = (random: Random, formatName: string) =>
  random.nextBooleanWithOdds(2)
    ? formatName
    : `${MAPRED_PACKAGE}${/^(?:NLine|Combine)/.test(formatName) ? 'lib.' : ''}${formatName}`;

function generateLines(random: Random, delimiter: string | undefined) {
  const lines = random.generateArray(random.nextIntInRange(1, 25), (index) => {
    const length = random.nextInt(random.nextBooleanWithOdds(5) ? 8 + 6 * index : 12);
    const text = random.generateArray(length, () => random.pick([...'abcdefghijklmnop\té|'])).join('');
    return text + (delimiter ?? random.pick(['\n', '\n', '\r\n', '\r']));
  });
  return (
    (random.nextBooleanWithOdds(5) ? '\ufeff' : '') +
    lines.join('') +
    (random.nextBooleanWithOdds(2) ? 'last' : '')
  );
}

/**
 * Returns a random, valid TypedBytes value with the type code `code`. Most keys of a map have the same type.
 */
function generateTypedBytes(
  random: Random,
  depth = 0,
  code = random.pick([0, 1, 2, 3, 4, 5, 6, 7, 7, 50, 100, 200, ...(depth < 3 ? [8, 9, 10, 8, 9, 10] : [])]),
): Buffer {
  const generateBytes = (byteCount: number) =>
    Buffer.from(
      random.generateArray(byteCount, () =>
        random.pick([0, 0, 1, 0x7f, 0x80, 0xff, 0xf0, random.nextInt(256)]),
      ),
    );
  const generateElements = (generateElement: () => Buffer[]) =>
    random.generateArray(random.nextInt(5), () => Buffer.concat(generateElement()));
  const generateNestedValue = (nestedCode?: number) => generateTypedBytes(random, depth + 1, nestedCode);
  const keyCode = random.nextInt(8);
  const generateBody = () => {
    if (code >= 1 && code <= 6) return [generateBytes([1, 1, 4, 8, 4, 8][code - 1])];
    if (code === 7)
      return [
        prependLength(
          random.nextBooleanWithOdds(6)
            ? generateBytes(3)
            : random.pick(['', 'a', 'B', 'ab', '分', '😀', '\uff5e']),
        ),
      ];
    if (code === 9) return [...generateElements(() => [generateNestedValue()]), Buffer.of(255)];
    if (code !== 8 && code !== 10) return [prependLength(generateBytes(random.nextInt(4)))];
    const elements = generateElements(() =>
      code === 8
        ? [generateNestedValue()]
        : [generateNestedValue(random.nextBooleanWithOdds(30) ? undefined : keyCode), generateNestedValue()],
    );
    return [encodeInt(elements.length), ...elements];
  };
  return Buffer.concat([Buffer.of(code), ...generateBody()]);
}

function corruptBytes(random: Random, validBytes: Buffer) {
  if (random.nextBooleanWithOdds(2)) return validBytes.subarray(0, random.nextInt(validBytes.length));
  const copy = Buffer.from(validBytes);
  copy[random.nextInt(copy.length)] = random.pick([0, 9, 11, 49, 201, 255]);
  return copy;
}

describe('Record values, compared with Hadoop and Hadoop Streaming', () => {
  let oracle: HadoopOracle;
  let classpath: string[];
  before(async function () {
    const hadoop = await requireHadoop(this);
    const [streamingJar] = await fetchJars([STREAMING_ARTIFACT]);
    const hadoopWithStreaming = { ...hadoop, classpath: hadoop.classpath + path.delimiter + streamingJar };
    classpath = [...hadoop.jars, streamingJar];
    oracle = new HadoopOracle(
      { ...hadoopWithStreaming, main: 'ValuesOracle' },
      compileJava(hadoopWithStreaming, [path.join(__dirname, 'ValuesOracle.java')]),
    );
  });
  after(() => oracle?.close());

  const queryOracle = (job: Job, extraFields = {}) =>
    oracle.send({ ...job, format: getClassName(job.format), ...extraFields });

  /**
   * Asserts that the bytes past `getLength()` in each key and value match Hadoop's. Returns the number of
   * tails that contain stale bytes of an earlier record.
   */
  async function compareTails(job: Job) {
    const expected: (string | null)[][][] = await queryOracle(job);
    const actual = await withRuntime(job, (runtime) => readMapperViews(runtime, job));
    const toExcerpt = (tail: string | null) =>
      tail === null ? undefined : { bytes: tail.slice(0, 1024), length: tail.length };
    assert.deepEqual(
      actual.map((views) => views.map(({ mapper }) => [mapper!.key.tail, mapper!.value.tail])),
      expected.map((records) => records.map((tails) => tails.map(toExcerpt))),
      JSON.stringify(job),
    );
    return expected.flat(2).filter((tail) => tail?.replaceAll('\0', '')).length;
  }

  it('have the same stale bytes in getBytes() for lines, with any split size, buffer size, delimiter and codec', async () => {
    let staleTailCount = 0;
    for (let seed = 0; seed < 100 * ROUND_MULTIPLIER; seed++) {
      const random = new Random(seed);
      const name = random.pick(['Text', 'Text', 'KeyValueText', 'NLine', 'CombineText']);
      const delimiter = random.pick([undefined, undefined, '|', '||', '|a|']);
      const suffix = name === 'NLine' ? '' : random.pick(['', '', '', '', '.gz', '.bz2']);
      const directory = createTempDirectory();
      for (const file of ['a', 'b']) {
        const [text, target] = [
          generateLines(random, /NLine|KeyValue/.test(name) ? undefined : delimiter),
          path.join(directory, file + suffix),
        ];
        fs.writeFileSync(target, suffix === '.gz' ? gzipSync(text) : text);
        if (suffix === '.bz2')
          await oracle.writeFile(target, {
            from: path.join(createTempDirectory({ text }), 'text'),
            codec: 'BZip2Codec',
          });
      }
      const conf = {
        'io.file.buffer.size': random.pick([
          4096,
          random.nextIntInRange(2, 9),
          random.nextIntInRange(10, 80),
        ]),
        [MAX_SPLIT_SIZE_KEY]: random.nextIntInRange(40, 600),
        'mapreduce.job.maps': random.nextIntInRange(1, 6),
        'mapreduce.input.lineinputformat.linespermap': random.nextIntInRange(2, 12),
        ...(delimiter && { [DELIMITER_KEY]: delimiter }),
        ...(random.nextBooleanWithOdds(4) && {
          'mapreduce.input.linerecordreader.line.maxlength': random.nextIntInRange(5, 40),
        }),
      };
      staleTailCount += await compareTails(
        createJobForPaths(directory, ['.'], pickFormatClass(random, `${name}InputFormat`), conf),
      );
    }
    assert.ok(staleTailCount > 500, String(staleTailCount));
  });

  it('have the same stale bytes in getBytes() for SequenceFile records', async () => {
    let staleTailCount = 0;
    for (let seed = 0; seed < 30 * ROUND_MULTIPLIER; seed++) {
      const random = new Random(seed);
      const directory = createTempDirectory();
      const [key, value] = random.generateArray(2, () =>
        random.pick(['Text', 'BytesWritable', 'Text', 'BytesWritable', 'IntWritable']),
      );
      const compression = random.pick(['NONE', 'RECORD', 'BLOCK']);
      for (const [index, file] of ['a', 'b'].entries())
        await oracle.writeFile(path.join(directory, file), {
          key,
          value,
          compression,
          seed: 2 * seed + index,
          records: 25,
          syncEvery: 8,
        });
      const name = random.pick([
        'SequenceFileInputFormat',
        'SequenceFileAsBinaryInputFormat',
        'SequenceFileAsTextInputFormat',
        'SequenceFileInputFilter',
        'CombineSequenceFileInputFormat',
      ]);
      const conf = {
        [MAX_SPLIT_SIZE_KEY]: random.nextIntInRange(300, 5000),
        'mapreduce.input.sequencefileinputfilter.frequency': 3,
      };
      staleTailCount += await compareTails(
        createJobForPaths(directory, ['.'], pickFormatClass(random, name), conf),
      );
    }
    assert.ok(staleTailCount > 250, String(staleTailCount));
  });

  it('have no trailing bytes in getBytes() for fixed-length records', async () => {
    for (const packagePrefix of ['', MAPRED_PACKAGE])
      await compareTails(
        createJobForContent('abcdefghi', `${packagePrefix}FixedLengthInputFormat`, {
          'fixedlengthinputformat.record.length': 3,
        }),
      );
  });

  it('produce the same standard input for a Streaming mapper', async () => {
    const text = Buffer.from('a\tb\r\nno tab\n\xff\t\n|two\nlines|', 'latin1');
    const inputs: [string, Buffer, Record<string, string>?][] = [
      ['TextInputFormat', text],
      ['TextInputFormat', text, { [DELIMITER_KEY]: '|' }],
      ['KeyValueTextInputFormat', text],
      ['lib.NLineInputFormat', text],
      ['lib.CombineTextInputFormat', text],
      ['SequenceFileInputFormat', encodeValuesFile(['one', 'two\nlines', Buffer.of(0, 255)])],
      ['SequenceFileAsTextInputFormat', encodeValuesFile(['one'])],
      ['SequenceFileAsBinaryInputFormat', encodeValuesFile(['one'])],
      ['SequenceFileInputFormat', encodeValuesFile([Buffer.of(3, 0, 0, 0, 65)], TYPED_BYTES)],
      ['SequenceFileInputFormat', fs.readFileSync(path.join(ROOT, 'test/fixtures/values/object-file.seq'))],
    ];
    const streamingConfs: Record<string, string>[] = [
      {},
      { 'stream.map.input.ignoreKey': ' TRUE' },
      { 'stream.map.input.ignoreKey': 'false', 'stream.map.input.field.separator': '§,' },
      { 'stream.map.input.ignoreKey': 'no', 'stream.map.input.field.separator': '' },
      { 'stream.map.input': 'KeyOnlyText' },
    ];
    for (const [format, content, inputConf] of inputs)
      for (const conf of streamingConfs) {
        const job = createJobForContent(content, MAPRED_PACKAGE + format, { ...inputConf, ...conf });
        const [expected] = await queryOracle(job, { stream: path.join(createTempDirectory(), 'stdin') });
        const views = (await withRuntime(job, (runtime) => readMapperViews(runtime, job))).flat();
        const actual = views
          .map(({ mapper }) => getStreamingInput(job, mapper!))
          .filter((streamingInput) => streamingInput.kind === 'lines');
        assert.equal(actual.map(({ bytes }) => bytes).join(''), expected, JSON.stringify(job));
        assert.equal(
          actual.reduce((sum, { lineCount }) => sum + lineCount, 0),
          expected.split('\n').length - 1,
        );
      }
  });

  it('are formatted as Hadoop formats TypedBytes, and throw where Hadoop throws', async () => {
    const resultCounts = { printed: 0, thrown: 0 };
    for (let seed = 0; seed < 100 * ROUND_MULTIPLIER; seed++) {
      const random = new Random(seed);
      const values = random.generateArray(30, () =>
        prependLength(
          random.nextBooleanWithOdds(4)
            ? corruptBytes(random, generateTypedBytes(random))
            : generateTypedBytes(random),
        ),
      );
      const expected: (string | null)[] = await oracle.send({
        print: values.map((value) => value.toString('hex')),
      });
      const writable = new TypedBytesWritable();
      for (const [index, value] of values.entries()) {
        writable.readFields(new DataInput().wrap(value));
        // A corrupt element count can cause Java to print millions of nulls, which exceeds the preview's
        // output limit.
        if (expected[index] === null || expected[index].length > 6e6)
          assert.throws(() => writable.toString(), UnprintableError, value.toString('hex'));
        else assert.equal(writable.toString(), expected[index], value.toString('hex'));
        resultCounts[expected[index] === null ? 'thrown' : 'printed']++;
      }
    }
    assert.ok(resultCounts.printed > 2000 && resultCounts.thrown > 200, JSON.stringify(resultCounts));
  });

  it('are rendered as class names and strings if ObjectOutputStream wrote them', async () => {
    const bytes = Buffer.from((await oracle.send({ serialize: true }))[0], 'latin1');
    const { contentType, text } = createTextView({ kind: 'bytes', bytes, offset: 0, length: bytes.length })!;
    assert.equal(contentType, 'java-serialization');
    assert.equal(
      text.replace('x'.repeat(70_000), 'long'),
      'ValuesOracle$Sale[] ValuesOracle$Sale "Oslo 😀" "long" java.util.ArrayList "new" java.lang.Integer java.lang.Number "分片"',
    );
  });

  it('are identical on the built-in runtime and the JVM runtime', async () => {
    const typedValues = [
      Buffer.concat([Buffer.of(100), prependLength('an ERROR')]),
      Buffer.concat([Buffer.of(7), prependLength('ERROR')]),
    ];
    const jobs = [
      createJobForContent('a long line\r\nb\rc\nd'),
      createJobForContent('a long line||b||c|', `${MAPRED_PACKAGE}TextInputFormat`, {
        [DELIMITER_KEY]: '||',
      }),
      createJobForContent('key\tvalue\r\nk\n', 'KeyValueTextInputFormat'),
      createJobForContent(encodeValuesFile(['all is well', 'an ERROR']), 'SequenceFileInputFormat'),
      createJobForContent(encodeValuesFile(['all is well', 'an ERROR']), 'SequenceFileAsBinaryInputFormat'),
      createJobForContent(
        encodeValuesFile(['all is well', 'an ERROR']),
        `${MAPRED_PACKAGE}SequenceFileAsBinaryInputFormat`,
      ),
      createJobForContent(encodeValuesFile(typedValues, TYPED_BYTES), 'SequenceFileInputFormat'),
    ];
    const readViewsAndMatches = async (runtime: Runtime, job: Job) => {
      const views = (await readMapperViews(runtime, job)).flat();
      const matchingLines: string[] = [];
      for await (const records of readRecordBatches(
        await runtime.planJob(job),
        { search: { text: 'ERROR' } },
        'text',
      ))
        matchingLines.push(...Array.from(createEncoder('jsonl').encode(records), String));
      const cells = views.map(({ value, mapper }) => [value.bytes, value.binary, value.raw, mapper]);
      return JSON.parse(JSON.stringify([cells, matchingLines.join('')]));
    };
    await withRuntime(
      { ...jobs[0], jvm: true },
      async (jvmRuntime) => {
        for (const job of jobs)
          assert.deepEqual(
            await readViewsAndMatches(jvmRuntime, { ...job, jvm: true }),
            await readViewsAndMatches(new BuiltinRuntime(), job),
          );
      },
      { classpath },
    );
  });
});
