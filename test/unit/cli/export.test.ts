import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { SPLIT_MAXSIZE as MAX } from '../../../src/engine/conf/keys';
import { parseCsv } from '../../support/csv';
import { runCli } from '../../support/jobs';
import { CLI, createTempDirectory, EXAMPLES, INPUTS, itOnUnix } from '../../support/tools';

describe('inputformat records --output', () => {
  const createExportFixture = (files: Record<string, string | Buffer>) => {
    const cwd = createTempDirectory(files);
    return {
      cwd,
      runRecords: (...args: string[]) => runCli(['records', ...args], { cwd }),
      readFile: (name: string) => fs.readFileSync(path.join(cwd, name), 'utf8'),
    };
  };

  it('writes CSV, TSV and JSON Lines, and escapes CSV formulas', () => {
    const { runRecords, readFile } = createExportFixture({ in: '=1+1\n-2.5\n@x,"y"\n' });
    for (const name of ['out.csv', 'out.TSV', 'out.jsonl']) runRecords('in', '--output', name);
    assert.equal(readFile('out.csv'), 'split,key,value\r\n0,0,\'=1+1\r\n0,5,-2.5\r\n0,10,"\'@x,""y"""\r\n');
    assert.deepEqual(
      [readFile('out.TSV'), readFile('out.jsonl')],
      [runRecords('in').stdout, runRecords('in', '--json').stdout],
    );
  });

  it('writes search hits as a splittable SequenceFile', () => {
    const { runRecords } = createExportFixture({
      in: Array.from({ length: 90_000 }, (_, index) => `line ${index}\n`).join(''),
    });
    runRecords('in', '--grep', '7', '--output', 'out.seq');
    const exportedRecords = runRecords(
      'out.seq',
      '--format',
      'SequenceFileInputFormat',
      '-D',
      `${MAX}=1`,
      '--json',
    ).parseJsonLines();
    assert.equal(
      exportedRecords.map(({ key, value }) => `${key}\t${value}\n`).join(''),
      runRecords('in', '--grep', '7').stdout,
    );
    assert.ok(exportedRecords.at(-1).split > 3);
  });

  it('writes JavaScript numbers as longs, or as doubles if any exported value is fractional', () => {
    const integerLines = '10\n'.repeat(100_000);
    const { runRecords, readFile } = createExportFixture({
      'Price.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
        class Reader extends LineRecordReader {
          getCurrentValue() { return Number(super.getCurrentValue().toString()); }
        }
        export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
      integers: '10\n9\n',
      second: '10\n9.5\n',
      between: '10\n9.5\n10\n',
      first: '9.5\n10\n',
      late: `${integerLines}9.5\n`,
    });
    const exportAndReadValues = (...args: string[]) => {
      assert.equal(runRecords(...args, '--format', 'Price.ts', '--output', 'out.seq').status, 0);
      return runRecords('out.seq', '--format', 'SequenceFileInputFormat').stdout.replace(/^\d+\t/gm, '');
    };
    assert.equal(exportAndReadValues('integers'), '10\n9\n');
    assert.match(readFile('out.seq'), /LongWritable.*LongWritable/s);
    assert.equal(exportAndReadValues('second'), '10.0\n9.5\n');
    assert.equal(exportAndReadValues('between', '--grep', '10'), '10\n10\n');
    assert.equal(exportAndReadValues('first', '-D', `${MAX}=2`), '9.5\n10.0\n');
    assert.equal(
      exportAndReadValues('late', '-D', `${MAX}=100000`),
      `${integerLines.replaceAll('10', '10.0')}9.5\n`,
    );
  });

  itOnUnix('rejects an output path that is an input file or a symbolic link to an input file', () => {
    const { cwd, runRecords, readFile } = createExportFixture({ 'in.tsv': 'original\n' });
    fs.symlinkSync('in.tsv', path.join(cwd, 'alias.tsv'));
    for (const outputPath of ['in.tsv', 'alias.tsv'])
      assert.match(runRecords('in.tsv', '--output', outputPath).stderr, /cannot be overwritten/);
    assert.equal(readFile('in.tsv'), 'original\n');
  });

  it('preserves the existing output file after a read failure, and writes the records read to a partial file', () => {
    const { cwd, runRecords, readFile } = createExportFixture({
      'in.gz': fs.readFileSync(path.join(INPUTS, 'truncated.gz')),
      'out.tsv': 'previous',
    });
    assert.match(runRecords('in.gz', '--output', 'out.tsv').stderr, /out\.partial\.tsv/);
    assert.deepEqual(
      [readFile('out.tsv'), readFile('out.partial.tsv')],
      ['previous', runRecords('in.gz').stdout],
    );
    assert.deepEqual(fs.readdirSync(cwd).sort(), ['in.gz', 'out.partial.tsv', 'out.tsv']);
  });

  it('preserves invalid UTF-8 bytes in CSV and JSON Lines unless --charset is specified', () => {
    const { cwd, runRecords, readFile } = createExportFixture({
      in: Buffer.from('M\xfcller\nM\xf6ller\nplain\n', 'latin1'),
    });
    for (const name of ['out.csv', 'out.jsonl']) runRecords('in', '--output', name);
    assert.equal(
      fs.readFileSync(path.join(cwd, 'out.csv'), 'latin1'),
      'split,key,value\r\n0,0,M\xfcller\r\n0,7,M\xf6ller\r\n0,14,plain\r\n',
    );
    assert.deepEqual(
      readFile('out.jsonl')
        .split('\n')
        .slice(1, 3)
        .map((line) => JSON.parse(line)),
      [
        { split: 0, path: 'in', key: '7', value: 'M\ufffdller', valueBase64: 'TfZsbGVy' },
        { split: 0, path: 'in', key: '14', value: 'plain' },
      ],
    );
    assert.deepEqual(runRecords('in', '--json', '--charset', 'latin1').parseJsonLines()[1], {
      split: 0,
      path: 'in',
      key: '7',
      value: 'Möller',
    });
  });

  it('applies --charset only to Text fields', () => {
    const { runRecords } = createExportFixture({ in: Buffer.from('中文', 'utf16le') });
    assert.deepEqual(runRecords('in', '--json', '--charset', 'utf-16le').parseJsonLines(), [
      { split: 0, path: 'in', key: '0', value: '中文' },
    ]);
    assert.equal(runRecords('in', '--grep', '0', '--charset', 'utf-16le').stdout, '0\t中文\n');
  });

  itOnUnix('writes through a symbolic link, including a dangling link, and preserves the file mode', () => {
    const { cwd, runRecords, readFile } = createExportFixture({ in: 'a\n', 'real/old.tsv': 'previous' });
    fs.chmodSync(path.join(cwd, 'real/old.tsv'), 0o666);
    for (const name of ['old.tsv', 'new.tsv']) {
      fs.symlinkSync(`real/${name}`, path.join(cwd, name));
      runRecords('in', '--output', name);
      assert.deepEqual(
        [fs.lstatSync(path.join(cwd, name)).isSymbolicLink(), readFile(`real/${name}`)],
        [true, '0\ta\n'],
      );
    }
    assert.equal(fs.statSync(path.join(cwd, 'real/old.tsv')).mode & 0o777, 0o666);
  });

  itOnUnix('writes into a named pipe', async () => {
    const { cwd } = createExportFixture({ in: 'a\n' });
    execFileSync('mkfifo', ['out.tsv'], { cwd });
    const pipeReadPromise = promisify(execFile)('cat', ['out.tsv'], { cwd, timeout: 10_000 });
    await promisify(execFile)(process.execPath, [CLI, 'records', 'in', '--output', 'out.tsv'], { cwd });
    assert.deepEqual(
      [fs.lstatSync(path.join(cwd, 'out.tsv')).isFIFO(), (await pipeReadPromise).stdout],
      [true, '0\ta\n'],
    );
  });

  itOnUnix('appends through a symbolic link to /dev/stdout when the shell redirects with >>', () => {
    const { cwd, readFile } = createExportFixture({ in: 'a\n', log: 'before\n' });
    fs.symlinkSync('/dev/stdout', path.join(cwd, 'out.tsv'));
    execFileSync(
      'sh',
      ['-c', '{ "$0" "$1" records in --output out.tsv; echo after; } >> log', process.execPath, CLI],
      { cwd },
    );
    assert.equal(readFile('log'), 'before\n0\ta\nafter\n');
  });

  it('removes the .crc file of a replaced output file, and accepts a 255-character file name', () => {
    const { cwd, runRecords } = createExportFixture({
      in: 'a\n',
      'out.seq': 'previous',
      '.out.seq.crc': 'crc',
    });
    const longName = `${'n'.repeat(251)}.tsv`;
    for (const name of ['out.seq', longName]) runRecords('in', '--output', name);
    assert.deepEqual(fs.readdirSync(cwd).sort(), ['in', longName, 'out.seq']);
  });

  it('rejects a read-only output file', () => {
    const { cwd, runRecords, readFile } = createExportFixture({ in: 'a\n', 'out.tsv': 'original' });
    fs.chmodSync(path.join(cwd, 'out.tsv'), 0o444);
    assert.match(runRecords('in', '--output', 'out.tsv').stderr, /read-only/);
    assert.equal(readFile('out.tsv'), 'original');
  });

  it("writes the job's key and value classes to the header of an empty SequenceFile", () => {
    const { runRecords, readFile } = createExportFixture({ in: 'a\n', empty: '' });
    const exportAndReadClassNames = (...args: string[]) => {
      assert.equal(runRecords(...args, '--grep', 'absent', '--output', 'out.seq').status, 0);
      return readFile('out.seq')
        .match(/(?<=\.)[A-Z][a-zA-Z]+/g)
        ?.slice(0, 2);
    };
    assert.deepEqual(exportAndReadClassNames('empty'), ['LongWritable', 'Text']);
    assert.deepEqual(
      exportAndReadClassNames(
        path.join(EXAMPLES, 'data/phone-sales.seq'),
        '--format',
        'SequenceFileInputFormat',
      ),
      ['Text', 'BuyPhoneBean'],
    );
    assert.deepEqual(
      exportAndReadClassNames('in', '--format', path.join(EXAMPLES, 'typescript/WholeFileInputFormat.ts')),
      ['Text', 'Text'],
    );
  });

  it('exports the fields of a Writable layout as typed columns', () => {
    const bytes = Buffer.from('\0\x02a,\xff\xff\xff\xff\xff\xff\xff\xfe\0\0\0\x01\x01', 'latin1');
    const { runRecords, readFile } = createExportFixture({
      in: 'a\n',
      'Bean.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
        const bean = { javaClass: 'Bean', write: (out) => out.write(Uint8Array.of(${[...bytes]})) };
        class Reader extends LineRecordReader { getCurrentValue() { return bean; } }
        export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
    });
    runRecords('in', '--format', 'Bean.ts', '--output', 'in.seq');
    const jobArgs = [
      'in.seq',
      '--format',
      'SequenceFileInputFormat',
      '--writable',
      'Bean=name:UTF,a:{n:long,b:boolean[]}',
    ];
    runRecords(...jobArgs, '--output', 'out.csv');
    assert.equal(readFile('out.csv'), 'split,key,name,a\r\n0,0,"a,","{""n"":-2,""b"":[true]}"\r\n');
    assert.deepEqual(runRecords(...jobArgs, '--json').parseJsonLines(), [
      {
        split: 0,
        path: 'in.seq',
        key: '0',
        value: '{name=a,, a={n=-2, b=[true]}}',
        row: { name: 'a,', a: { n: -2, b: [true] } },
      },
    ]);
  });

  describe('with objects that have different fields', () => {
    const uniformLines = '{"a":1}\n'.repeat(40_000);
    const files = {
      'Json.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
        class Reader extends LineRecordReader {
          getCurrentValue() {
            const line = super.getCurrentValue().toString();
            if (super.getCurrentKey().get() === 0) console.log('first');
            return JSON.parse(line);
          }
        }
        export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
      late: `${uniformLines}{"b":2,"a":3}\n`,
      malformed: `${uniformLines}{"b":2}\n{\n{"c":3}\n`,
      plainFirst: `${'1\n'.repeat(40_000)}{"b":2}\n`,
    };
    const parseHeadAndTailRows = (text: string) =>
      parseCsv(text).filter((_, index, rows) => index < 2 || index === rows.length - 1);
    const EXPECTED_LATE_FIELD_ROWS = [
      ['split', 'key', 'a', 'b'],
      ['0', '0', '1', null],
      ['0', '320000', '3', '2'],
    ];

    it("adds a column for a field that first occurs in the last record, and prints the reader's console output once", () => {
      const { runRecords, readFile } = createExportFixture(files);
      assert.equal(runRecords('late', '--format', 'Json.ts', '--output', 'out.csv').stderr, 'first\n');
      assert.deepEqual(parseHeadAndTailRows(readFile('out.csv')), EXPECTED_LATE_FIELD_ROWS);
      runRecords('late', '--format', 'Json.ts', '--limit', '40000', '--output', 'out.csv');
      assert.match(readFile('out.csv'), /^split,key,a\r/);
    });

    it('writes the records before a read failure to the correct columns of the partial file', () => {
      const { runRecords, readFile } = createExportFixture(files);
      assert.match(
        runRecords('malformed', '--format', 'Json.ts', '--output', 'out.csv').stderr,
        /record 40001/,
      );
      assert.deepEqual(parseHeadAndTailRows(readFile('out.partial.csv')), [
        ...EXPECTED_LATE_FIELD_ROWS.slice(0, 2),
        ['0', '320000', null, '2'],
      ]);
    });

    itOnUnix(
      'collects the columns before writing to a pipe, and fails if a column is found after the header is written',
      async () => {
        const { cwd } = createExportFixture(files);
        execFileSync('mkfifo', ['out.csv'], { cwd });
        const exportToPipe = (input: string) =>
          Promise.all([
            promisify(execFile)('cat', ['out.csv'], { cwd, timeout: 30_000 }),
            promisify(execFile)(
              process.execPath,
              [CLI, 'records', input, '--format', 'Json.ts', '--output', 'out.csv'],
              { cwd },
            ),
          ]);
        assert.deepEqual(
          parseHeadAndTailRows((await exportToPipe('late'))[0].stdout),
          EXPECTED_LATE_FIELD_ROWS,
        );
        await assert.rejects(
          exportToPipe('plainFirst'),
          /header, which has already been written.*plainFirst, split 0.*regular file/s,
        );
      },
    );
  });

  it('adds a second apostrophe to a formula cell that already starts with an apostrophe', () => {
    const { runRecords, readFile } = createExportFixture({ in: "=1\n'=1\n'tis\n" });
    runRecords('in', '--output', 'out.csv');
    assert.equal(readFile('out.csv'), "split,key,value\r\n0,0,'=1\r\n0,3,''=1\r\n0,7,'tis\r\n");
  });
});
