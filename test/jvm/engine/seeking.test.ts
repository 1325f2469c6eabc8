import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import * as keys from '../../../src/engine/conf/keys';
import { countSplit, withReader } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { LocalFileSystem } from '../../../src/storage/local/local-file-system';
import { HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForPaths, readAllRecords } from '../../support/jobs';
import { Random } from '../../support/random';
import { createTempDirectory } from '../../support/tools';

const random = new Random(3);
const TEXT = random
  .generateArray(
    60_000,
    (index) =>
      `${index}\t${random
        .nextInt(2 ** 30)
        .toString(36)
        .repeat(random.nextInt(20))}${random.pick(['\n', '\r\n'])}`,
  )
  .join('');

describe('skipTo', () => {
  const directory = createTempDirectory({
    plain: TEXT,
    'a.gz': Buffer.concat(Array(2).fill(zlib.gzipSync(TEXT))),
    'long.gz': Buffer.concat(Array(10).fill(zlib.gzipSync(TEXT))),
  });
  const resolvePath = (name: string) => path.join(directory, name);

  before(async function () {
    const oracle = new HadoopOracle(await requireHadoop(this));
    for (const [name, codec] of [
      ['a.bz2', 'BZip2Codec'],
      ['a.snappy', 'SnappyCodec'],
      ['a.lz4', 'Lz4Codec'],
    ])
      await oracle.writeFile(resolvePath(name), { from: resolvePath('plain'), codec });
    for (const compression of ['NONE', 'RECORD', 'BLOCK'])
      await oracle.writeFile(resolvePath(compression), { from: resolvePath('plain'), compression });
    await oracle.writeFile(resolvePath('maps'), {
      compression: 'BLOCK',
      value: 'MapWritable',
      records: 6000,
      syncEvery: 500,
    });
    oracle.close();
  });

  const jobs: [string, string, Record<string, string | number>?][] = [
    ...['plain', 'a.gz', 'a.bz2', 'a.snappy', 'a.lz4'].map((name): [string, string] => [
      name,
      'KeyValueTextInputFormat',
    ]),
    ['plain', 'TextInputFormat', { [keys.RECORD_DELIMITER]: '11\t', [keys.BUFFER_SIZE]: 100 }],
    ['plain', 'TextInputFormat', { [keys.MAX_LINE_LENGTH]: 100 }],
    ['plain,a.gz,a.lz4', 'CombineTextInputFormat'],
    ['plain', 'FixedLengthInputFormat', { [keys.FIXED_RECORD_LENGTH]: 97, [keys.SPLIT_MAXSIZE]: 2_000_000 }],
    ...['NONE', 'RECORD', 'BLOCK', 'maps'].map((name): [string, string] => [name, 'SequenceFileInputFormat']),
  ];
  for (const [input, format, conf] of jobs) {
    it(`returns the same records from a checkpoint as a sequential read: ${input} as ${format}`, async () => {
      const runtime = new BuiltinRuntime();
      const result = await readAllRecords(runtime, createJobForPaths(directory, [input], format, conf), {
        findings: false,
      });
      const plannedJob = result.plannedJob!;
      const lines = result.records
        .filter(({ split }) => split === 0)
        .map(({ line }) => line.toString('latin1'));
      assert.equal((await countSplit(plannedJob, 0)).recordCount, lines.length);
      for (const recordIndex of [
        lines.length - 2,
        4096 % lines.length,
        ...random.generateArray(8, () => random.nextInt(lines.length)),
      ]) {
        const views = await withReader(plannedJob, 0, undefined, async (reader) => {
          await reader.skipToRecord(recordIndex);
          return reader.readViews(3, 10 ** 7);
        });
        assert.deepEqual(
          views.map(({ key, value }) => `${key.bytes}\t${value.bytes}\n`),
          lines.slice(recordIndex, recordIndex + 3),
        );
      }
    });
  }

  it('reads only a small part of a gzip file on the second seek', async () => {
    const runtime = new BuiltinRuntime();
    const { openSource } = LocalFileSystem.prototype;
    let bytesRead = 0;
    LocalFileSystem.prototype.openSource = function (file) {
      const source = openSource.call(this, file);
      return {
        ...source,
        read: (...args) => {
          bytesRead += args[3];
          return source.read(...args);
        },
      };
    };
    try {
      const plannedJob = await runtime.planJob(createJobForPaths(directory, ['long.gz']));
      await countSplit(plannedJob, 0);
      const skipToRecord = (recordIndex: number) =>
        withReader(plannedJob, 0, undefined, (reader) => reader.skipToRecord(recordIndex));
      await skipToRecord(599_000);
      bytesRead = 0;
      await skipToRecord(510_000);
      assert.ok(
        bytesRead > 0 && bytesRead < fs.statSync(resolvePath('long.gz')).size / 4,
        `${bytesRead} bytes`,
      );
    } finally {
      LocalFileSystem.prototype.openSource = openSource;
    }
  });
});
