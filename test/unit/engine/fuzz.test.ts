// Reading corrupt input must return records or a failure that has a remedy.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../../src/common/data/job';
import type { Failure } from '../../../src/common/failure';
import { JobXmlParser } from '../../../src/engine/conf/job-xml';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { createMemorySource, readRange } from '../../../src/engine/io/fs-data-input-stream';
import { countSplit } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { encodeFrame, FrameDecoder, unpackBatch } from '../../../src/runtimes/process/frames';
import { corruptBytes, runFuzzRounds, watchAllocations } from '../../support/fuzz';
import { createJobForPaths, readAllRecords } from '../../support/jobs';
import type { Random } from '../../support/random';
import { createTempDirectory, INPUTS } from '../../support/tools';

/**
 * Asserts that `failure`, if defined, has a remedy. Only errors that this project throws deliberately have a
 * remedy.
 */
const assertHasHint = (failure: Failure | undefined) =>
  assert.ok(!failure || failure.remedy, failure?.message);

async function assertReadsOrFailsWithHint(job: Job) {
  const runtime = new BuiltinRuntime();
  const { failure, splits, plannedJob } = await readAllRecords(runtime, job);
  assertHasHint(failure);
  if (splits.length > 0) assertHasHint((await countSplit(plannedJob!, splits.length - 1)).failure);
}

describe('Fuzzing with corrupt input', () => {
  const directory = createTempDirectory();
  const listFixtures = (pattern: RegExp) =>
    fs
      .readdirSync(INPUTS)
      .filter((name) => pattern.test(name) && fs.statSync(path.join(INPUTS, name)).size < 25_000);
  const createCorruptJob = (name: string, random: Random, format: string) => {
    fs.writeFileSync(
      path.join(directory, name),
      corruptBytes(fs.readFileSync(path.join(INPUTS, name)), random),
    );
    return createJobForPaths(
      directory,
      [name],
      format,
      random.nextBooleanWithOdds(2) ? { [SPLIT_MAXSIZE]: random.nextIntInRange(2000, 9000) } : {},
    );
  };
  const generateTokenString = (random: Random, tokens: string[], maxTokenCount: number) =>
    random.generateArray(random.nextIntInRange(1, maxTokenCount), () => random.pick(tokens)).join('');
  const [sequenceFiles, writableFiles, compressedFiles] = [
    /^(?:block|record).*\.seq$/,
    /^(?:writable|phone)/,
    /\.(?:gz|deflate|bz2|snappy|lz4|zst|lzo|lzo_deflate)$/,
  ].map(listFixtures);
  const sequenceFormats = [
    'SequenceFileInputFormat',
    'CombineSequenceFileInputFormat',
    'SequenceFileAsBinaryInputFormat',
  ];

  it('tracks the allocations of readRange and of typed arrays', () => {
    const sizes: number[] = [];
    const source = createMemorySource(new Uint8Array(100));
    const stopWatching = watchAllocations((size) => sizes.push(size));
    readRange(source, 0, 70);
    new Int32Array(9).fill(0);
    stopWatching();
    assert.deepEqual(sizes, [70, 9]);
  });

  runFuzzRounds('reads or rejects corrupt SequenceFiles', (random) =>
    assertReadsOrFailsWithHint(
      createCorruptJob(random.pick(sequenceFiles), random, random.pick(sequenceFormats)),
    ),
  );
  runFuzzRounds('reads or rejects corrupt Writables', (random) =>
    assertReadsOrFailsWithHint(
      createCorruptJob(random.pick(writableFiles), random, 'SequenceFileInputFormat'),
    ),
  );
  runFuzzRounds('reads or rejects corrupt codec framing', (random) =>
    assertReadsOrFailsWithHint(
      createCorruptJob(
        random.pick(compressedFiles),
        random,
        random.pick(['TextInputFormat', 'TextInputFormat', 'CombineTextInputFormat']),
      ),
    ),
  );

  runFuzzRounds('applies or rejects random Writable layouts', (random) => {
    const types = [
      'UTF',
      'int',
      'String',
      'Text',
      'VLong',
      'MapWritable',
      'ObjectWritable',
      'EnumSetWritable',
      'ArrayPrimitiveWritable',
      'PhoneSale',
      'NullWritable',
      'bytes[0]',
    ];
    const generateType = (depth: number): string =>
      random.pick(
        [
          () => random.pick(types),
          () => `${generateType(depth + 1)}[]`,
          () => `vlist<${generateType(depth + 1)}>`,
          () => `{a:${generateType(depth + 1)}}`,
        ].slice(0, depth > 3 ? 1 : 4),
      )();
    const layout = random.nextBooleanWithOdds(3)
      ? generateTokenString(
          random,
          ['a:', ',', '{', '}', '[', ']', '<', '>', 'list', '999999999', ...types],
          200,
        )
      : random.generateArray(3, () => `a:${generateType(0)}`).join();
    return assertReadsOrFailsWithHint({
      ...createCorruptJob('phone-sales.seq', random, 'SequenceFileInputFormat'),
      layouts: { PhoneSale: layout },
    });
  });

  const globRoot = createTempDirectory({ 'a/b': '', 'a/[c]': '', 'a,b': '' });
  runFuzzRounds('expands or rejects random glob patterns', (random) =>
    assertReadsOrFailsWithHint({
      format: 'TextInputFormat',
      conf: {},
      paths: [`${globRoot}/${generateTokenString(random, [...'ab*?[]{},\\/!^-$\0😀', '{a,b}'], 12)}`],
    }),
  );

  const xml = Buffer.from(
    '<?xml version="1.0"?><!DOCTYPE c [<!ENTITY e "x">]><configuration xmlns:xi="http://www.w3.org/2001/XInclude"><property><name>a</name><value><![CDATA[b]]>&#9;</value><final>true</final></property><xi:include href="b"><xi:fallback/></xi:include></configuration>',
  );
  runFuzzRounds('parses or rejects corrupt job XML', (random) => {
    const createCorruptResource = (name: string) => ({
      path: name,
      text: corruptBytes(xml, random).toString(),
    });
    new JobXmlParser((href) =>
      random.nextBooleanWithOdds(2) ? createCorruptResource(href + random.nextInt(3)) : undefined,
    ).addResource(createCorruptResource('a'));
  });

  const frames = Buffer.concat([
    ...encodeFrame({}),
    ...encodeFrame({ result: { count: 1 } }, new Uint8Array(8), Buffer.from('a\tb\n')),
    ...encodeFrame({ failure: { message: 'no' } }),
  ]);
  runFuzzRounds('decodes or rejects corrupt bridge frames', (random) => {
    const bytes = corruptBytes(frames, random);
    const chunkBoundary = random.nextInt(bytes.length);
    const decoder = new FrameDecoder<{ result?: never }>();
    for (const chunk of [bytes.subarray(0, chunkBoundary), bytes.subarray(chunkBoundary)])
      for (const { header, payload } of decoder.push(chunk))
        if (header.result) unpackBatch(header.result, payload);
  });
});
