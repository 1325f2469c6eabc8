import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { TerminalTable } from '../../../src/cli/table';
import { BUILTIN_FORMATS, describeFormat } from '../../../src/engine/registry/formats';
import { runCli } from '../../support/jobs';
import { CLI, createTempDirectory, INPUTS, itOnUnix } from '../../support/tools';

const SPLIT_MAXSIZE_KEY = 'mapreduce.input.fileinputformat.split.maxsize';

describe('inputformat command', () => {
  const cwd = createTempDirectory({
    'a.txt': 'ab\ncd\nef\n',
    'gbk.txt': Buffer.from('d6d0cec40a', 'hex'),
    'job.xml': `<configuration><property><name>${SPLIT_MAXSIZE_KEY}</name><value>3</value></property></configuration>`,
  });
  const runCommandLine = (commandLine: string, ...extraArgs: string[]) =>
    runCli([...commandLine.split(' '), ...extraArgs], { cwd });

  it('prints splits, counts and records as JSON Lines', () => {
    assert.deepEqual(runCommandLine('splits a.txt --json').parseJsonLines(), [
      { split: 0, parts: [{ path: 'a.txt', start: 0, length: 9 }], hosts: ['localhost'] },
    ]);
    assert.deepEqual(
      runCommandLine(`count a.txt --json -D ${SPLIT_MAXSIZE_KEY}=3`)
        .parseJsonLines()
        .map(({ records }) => records),
      [2, 1, 0],
    );
    assert.deepEqual(runCommandLine('records a.txt --json --conf job.xml --split 1').parseJsonLines(), [
      { split: 1, path: 'a.txt', key: '6', value: 'ef' },
    ]);
  });

  it('gives -D properties precedence over the --conf XML file', () => {
    assert.equal(
      runCommandLine(`splits a.txt -D${SPLIT_MAXSIZE_KEY}=9 --conf job.xml`).stdout,
      '0\ta.txt\t0\t9\tlocalhost\n',
    );
  });

  it('writes undecoded bytes to a pipe unless --charset is specified', () => {
    assert.equal(
      spawnSync(process.execPath, [CLI, 'records', 'gbk.txt'], { cwd }).stdout.toString('hex'),
      '3009d6d0cec40a',
    );
    assert.equal(runCommandLine('records gbk.txt --charset GBK').stdout, '0\t中文\n');
  });

  it('applies --skip, --limit and --grep across splits', () => {
    const readValues = (flags: string) =>
      runCommandLine(`records a.txt --json --conf job.xml ${flags}`)
        .parseJsonLines()
        .map(({ value }) => value);
    assert.deepEqual(
      ['--skip 2', '--skip 1 --limit 1', '--grep 3', '--grep ^[AE] --regex -i --skip 1', '--grep 0\ta'].map(
        readValues,
      ),
      [['ef'], ['cd'], ['cd'], ['ef'], []],
    );
    assert.deepEqual(
      runCommandLine('count a.txt --json --conf job.xml --grep e')
        .parseJsonLines()
        .map(({ records }) => records),
      [0, 1, 0],
    );
  });

  it('prints the records before a read failure, then its file, split, offset and remedy', () => {
    const { status, stdout, stderr } = runCli(
      ['records', 'truncated.seq', '--format', 'SequenceFileInputFormat'],
      { cwd: INPUTS },
    );
    assert.deepEqual([status, stdout.length > 1000], [2, true]);
    assert.match(
      stderr,
      /^error: .*\n {2}where: truncated.seq, split 0, record \d+, offset \d+\n {2}remedy: /,
    );
  });

  it('stops counting at --limit without reading the truncated data after the limit', () => {
    const cwd = createTempDirectory({
      'truncated.gz': zlib
        .gzipSync(Array.from({ length: 50_000 }, (_, line) => line).join('\n'))
        .subarray(0, 60_000),
    });
    const runCount = (...args: string[]) => runCli(['count', 'truncated.gz', '--json', ...args], { cwd });
    assert.deepEqual(
      [runCount().status, runCount('--skip', '2', '--limit', '5').parseJsonLines()[0].records],
      [2, 5],
    );
  });

  it('reports invalid arguments with exit status 2', () => {
    const expectedErrors = {
      'record a.txt': /not a command/,
      records: /no input path/,
      'records a.txt --limt 1': /--limt/,
      'records a.txt --limit x': /non-negative integer/,
      'records a.txt -D x': /name=value/,
      'records a.txt --split 4': /Split 4 does not exist/,
      'records a.txt --format TextInputFromat': /Try TextInputFormat/,
      'records a.txt,': /extra comma/,
    };
    for (const [commandLine, expectedMessage] of Object.entries(expectedErrors)) {
      const { status, stderr } = runCommandLine(commandLine);
      assert.equal(status, 2, commandLine);
      assert.match(stderr, expectedMessage);
    }
  });

  it('sets the exit status from the audit verdict', () => {
    assert.deepEqual(
      [
        runCommandLine('audit a.txt --json').status,
        runCommandLine('audit a.txt --json').parseJsonLines()[0].verdict,
      ],
      [0, 'consistent'],
    );
    const inconsistentResult = runCli(
      ['audit', 'findings/pipes.txt', '--json', '-D', 'textinputformat.record.delimiter=||'],
      { cwd: INPUTS },
    );
    assert.deepEqual(
      [inconsistentResult.status, Object.keys(inconsistentResult.parseJsonLines()[0].counterexample.conf)],
      [1, [SPLIT_MAXSIZE_KEY]],
    );
  });

  describe('formats', () => {
    const formatKeys = new Set(
      BUILTIN_FORMATS.flatMap((format) => describeFormat(format).options.map(({ key }) => key)),
    );

    it('lists every built-in format and its configuration keys, with their defaults', () => {
      const { status, stdout, stderr } = runCommandLine('formats');
      assert.deepEqual([status, stderr], [0, '']);
      const listedNames = new Set(stdout.match(/(?<=^ +)[\w.]+/gm));
      for (const name of [...BUILTIN_FORMATS.map(({ id }) => id), ...formatKeys])
        assert.ok(listedNames.has(name), name);
      assert.match(
        stdout,
        /^ {2}NLineInputFormat: .*\n(?: {6}.*\n)* {6}mapreduce\.input\.lineinputformat\.linespermap \(1\)$/m,
      );
    });

    it('rejects a path or an option with exit status 2', () => {
      for (const commandLine of ['formats a.txt', 'formats --json', 'formats -D a=b', '--json formats']) {
        const { status, stdout, stderr } = runCommandLine(commandLine);
        assert.deepEqual([status, stdout], [2, ''], commandLine);
        assert.match(stderr, /formats command takes no paths or options/, commandLine);
      }
    });

    it('is named in --help, which does not list the configuration keys', () => {
      const { status, stdout } = runCommandLine('--help');
      assert.equal(status, 0);
      assert.match(stdout, /^ +inputformat formats$/m);
      // The example commands may set a key with -D.
      const textWithoutExamples = stdout.replace(/^ +inputformat .*/gm, '');
      assert.deepEqual(
        [...formatKeys].filter((key) => textWithoutExamples.includes(key)),
        [],
      );
    });
  });

  itOnUnix('exits with status 0 and no error when the stdout pipe is closed early', () => {
    // A 1 TiB sparse file, which would take minutes to read.
    const directory = createTempDirectory({ huge: 'line\n'.repeat(1_000_000) });
    fs.truncateSync(path.join(directory, 'huge'), 2 ** 40);
    const { stdout, stderr, status } = spawnSync(
      'bash',
      ['-c', 'set -o pipefail; "$0" "$1" records huge | head -1', process.execPath, CLI],
      { cwd: directory, encoding: 'utf8' },
    );
    assert.deepEqual([stdout, stderr, status], ['0\tline\n', '', 0]);
  });

  it('replaces control characters with visible symbols in terminal output', () => {
    assert.equal(
      new TerminalTable(['key', 'value'], []).formatRows([['中文', '\x1b]0;x\x07']]),
      'key   value\n中文  ␛]0;x␇\n',
    );
    assert.match(runCommandLine('records \x1b[2J').stderr, /␛/);
  });
});
