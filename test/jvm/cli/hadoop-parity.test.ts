// Compares the command line with real Hadoop, on both the built-in runtime and the JVM runtime.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { FILTER_FREQUENCY } from '../../../src/engine/conf/keys';
import {
  getClassName,
  type HadoopToolchain,
  HadoopOracle,
  QUIET_JVM_FLAGS,
  requireHadoop,
} from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory, itOnUnix } from '../../support/tools';

const SEQUENCE_FILE_FORMAT = 'SequenceFileInputFormat';

/**
 * Writes a file and its `.crc` checksum file, and returns the file's path. The test validates the checksums
 * by reading the file with Hadoop.
 */
function writeFileWithChecksum(directory: string, name: string, bytes: Buffer) {
  const checksums = Buffer.alloc(8 + 4 * Math.ceil(bytes.length / 512));
  checksums.write('6372630000000200', 'hex');
  for (let offset = 0; offset < bytes.length; offset += 512)
    checksums.writeUInt32BE(crc32(bytes.subarray(offset, offset + 512)), 8 + offset / 128);
  fs.writeFileSync(path.join(directory, `.${name}.crc`), checksums);
  fs.writeFileSync(path.join(directory, name), bytes);
  return path.join(directory, name);
}

describe('The command line, compared with Hadoop', () => {
  const directory = createTempDirectory();
  let hadoop: HadoopToolchain;
  let oracle: HadoopOracle;
  const getRuntimeFlags = () => [[], ['--jvm', '--classpath', hadoop.jars.join(path.delimiter)]];
  before(async function () {
    hadoop = await requireHadoop(this);
    oracle = new HadoopOracle(hadoop);
  });
  after(() => oracle?.close());

  // On Windows a directory has length 0, so getSplits plans an empty split instead of throwing.
  itOnUnix('names the subdirectory on which getSplits throws, and the property that lists it', () => {
    const cwd = createTempDirectory({ 'in/day=1/a.txt': 'one\n' });
    for (const flags of getRuntimeFlags()) {
      const { status, stderr } = runCli(['splits', 'in', '--format', 'TextInputFormat', ...flags], { cwd });
      assert.equal(status, 2);
      assert.match(stderr, /subdirectory[^]*in.day=1[^]*dir\.recursive to true[^]*NullPointerException/);
    }
  });

  for (const [key, value] of [
    ['NullWritable', 'IntWritable'],
    ['LongWritable', 'NullWritable'],
    ['NullWritable', 'NullWritable'],
  ]) {
    it(`writes the same output to a pipe as TextOutputFormat for ${key} and ${value}`, async () => {
      const file = await oracle.writeFile(path.join(directory, 'nulls'), {
        compression: 'NONE',
        key,
        value,
        records: 20,
        syncEvery: 5,
      });
      const job = JSON.stringify({ paths: [file], format: getClassName(SEQUENCE_FILE_FORMAT) });
      const expected = execFileSync(
        hadoop.java,
        [...QUIET_JVM_FLAGS, '-cp', hadoop.classpath, 'HadoopOracle', 'textoutput', job],
        {
          stdio: 'pipe',
        },
      );
      for (const flags of getRuntimeFlags())
        assert.equal(
          runCli(['records', file, '--format', SEQUENCE_FILE_FORMAT, ...flags]).stdout,
          expected.toString(),
        );
    });
  }

  it('prints a Text value that equals "(null)"', () => {
    assert.equal(
      runCli(['records', 'in'], { cwd: createTempDirectory({ in: '(null)\n' }) }).stdout,
      '0\t(null)\n',
    );
  });

  it('fails on a corrupt value in count and in records --skip', async () => {
    const from = path.join(createTempDirectory({ text: 'a line of text\n'.repeat(100) }), 'text');
    const file = await oracle.writeFile(path.join(directory, 'corrupt'), { from, compression: 'RECORD' });
    const bytes = fs.readFileSync(file);
    bytes[bytes.indexOf(Buffer.from('789c', 'hex'), bytes.length >> 1) + 8] ^= 0x55;
    fs.writeFileSync(file, bytes);
    assert.ok((await oracle.runJob({ paths: [file], format: SEQUENCE_FILE_FORMAT })).error);
    for (const args of [['count'], ['records', '--skip', '99']])
      assert.equal(runCli([...args, file, '--format', SEQUENCE_FILE_FORMAT]).status, 2);

    // The old API's SequenceFileInputFilter never decompresses the value of a record that it rejects.
    const format = 'org.apache.hadoop.mapred.SequenceFileInputFilter';
    const filteredResult = await oracle.readLines({
      paths: [file],
      format,
      conf: { [FILTER_FREQUENCY]: '90' },
    });
    const { status, stdout } = runCli(['records', file, '--format', format, '-D', `${FILTER_FREQUENCY}=90`]);
    assert.deepEqual([status, stdout, filteredResult.error], [0, filteredResult.lines.join(''), undefined]);
  });

  it('fails in count on keys that SequenceFileAsTextInputFormat does not support', async () => {
    const [format, request] = [
      'SequenceFileAsTextInputFormat',
      { compression: 'NONE', key: 'MapWritable', records: 2, syncEvery: 5 },
    ];
    const file = await oracle.writeFile(path.join(directory, 'maps'), request);
    assert.match((await oracle.runJob({ paths: [file], format })).error!, /ClassCastException/);
    assert.equal(runCli(['count', file, '--format', format]).status, 2);
  });

  it('verifies the .crc checksums of all bytes that are read, and does not move the corrupt file', async () => {
    const bytes = Buffer.from('0123456789abcde\n'.repeat(100_001));
    const file = writeFileWithChecksum(directory, 'checked', bytes);
    const fixedLengthFlags = [
      '--format',
      'FixedLengthInputFormat',
      '-D',
      'fixedlengthinputformat.record.length=16',
    ];
    const commands = [
      ['count', '-D', 'dfs.blocksize=300001'],
      ['count', ...fixedLengthFlags],
      ['records', '--grep', 'absent'],
      ['audit'],
    ];
    assert.equal((await oracle.runJob({ paths: [file], format: 'TextInputFormat' })).error, undefined);
    for (const args of commands) assert.equal(runCli([...args, file]).stderr, '');

    for (const offset of [1_000_003, bytes.length - 2]) {
      fs.writeFileSync(file, Buffer.from(bytes).fill('x', offset, offset + 1));
      const warning = new RegExp(`^warning\\[stale-checksum].* offset ${offset - (offset % 512)}\\)\\n$`);
      for (const args of commands) assert.match(runCli([...args, file]).stderr, warning);
      const { stdout, stderr } = runCli(['count', file, ...getRuntimeFlags()[1]]);
      assert.match(stderr, warning);
      assert.match(stdout, /\t100001\n$/);
    }
    assert.ok(fs.existsSync(file));
  });
});

describe('records --json', () => {
  it('prints the file of each record in a combined split of compressed files, on the built-in and JVM runtimes', async function () {
    const { jars } = await requireHadoop(this);
    const specialCharacterPath = process.platform === 'win32' ? 'in/é c' : 'in/é "c"';
    const cwd = createTempDirectory({
      'in/a': 'one\n',
      'in/b.gz': gzipSync('two\nthree\n'),
      [specialCharacterPath]: 'four\n',
    });
    for (const format of ['CombineTextInputFormat', 'org.apache.hadoop.mapred.lib.CombineTextInputFormat']) {
      for (const flags of [[], ['--jvm', '--classpath', jars.join(path.delimiter)]]) {
        const lines = runCli(['records', 'in', '--json', '--format', format, ...flags], {
          cwd,
        }).parseJsonLines();
        assert.deepEqual(
          lines.map((line) => `${line.path}: ${line.value}`),
          ['in/a: one', 'in/b.gz: two', 'in/b.gz: three', `${specialCharacterPath}: four`],
        );
      }
    }
  });
});
