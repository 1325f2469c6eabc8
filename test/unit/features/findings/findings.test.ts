import assert from 'node:assert/strict';
import fs from 'node:fs';
import { crc32, gzipSync } from 'node:zlib';
import * as keys from '../../../../src/engine/conf/keys';
import { createJobForContent, createJobForPaths, getFindingIds, runJob, runCli } from '../../../support/jobs';
import { createTempDirectory } from '../../../support/tools';

describe('Findings', () => {
  it('provides a fix that resolves the finding', async () => {
    const cases = [
      createJobForContent('a;b\nc;d\n', 'KeyValueTextInputFormat'),
      createJobForContent('a::b\n', 'KeyValueTextInputFormat', { [keys.KEY_VALUE_SEPARATOR]: '::' }),
      createJobForContent('a\x01b\n', 'KeyValueTextInputFormat', { [keys.KEY_VALUE_SEPARATOR]: '\\001' }),
      createJobForContent('a;\r\nb;\r\n', 'TextInputFormat', { [keys.RECORD_DELIMITER]: ';\n' }),
      createJobForContent('a\nb\n', 'TextInputFormat', {
        'mapreduce.input.fileinputformat.split.maxSize': 2,
      }),
      createJobForContent('a\nlong line\n', 'TextInputFormat', { [keys.MAX_LINE_LENGTH]: 4 }),
    ];
    for (const job of cases) {
      const { findings } = await runJob(job);
      assert.equal(findings.length, 1, JSON.stringify(job.conf));
      const conf = Object.fromEntries(
        Object.entries({ ...job.conf, ...findings[0].fix!.conf }).filter(
          (entry): entry is [string, string] => entry[1] !== null,
        ),
      );
      assert.deepEqual(getFindingIds(await runJob({ ...job, conf })), [], findings[0].id);
    }
  });

  it('reports no findings for unrelated configuration keys or for valid files of various kinds', async () => {
    const conf = {
      'mapreduce.job.tags': 'x',
      'mapreduce.job.maps': 2,
      [keys.LINES_PER_MAP]: 1,
      'mapreduce.output.fileoutputformat.outputdir': '/out',
    };
    const validContents = [
      '\ufeffa,b\r\n"c ""d""",e\r\n',
      'He is 6" tall\nand 2" wide\n',
      '{"a":"x,"}\n{"b":[1]}\n',
      '[INFO] one\n  two\n',
      'ORCHARD\nSEQUENCE\n',
      '中'.repeat(30_000),
      '1\ta\tx\n2\t"Weird Al\tx\n3\tVinyl 12"\tx\n',
      '8=FIX.4.4\x0135=D\x0111=1\x01\n8=FIX.4.4\x0135=0\x01\n',
      'void f()\n{\n  "text"[0];\n}\n',
      '1,"C:\\",x\n2,"D:\\"\n',
      'a\rb\rc\r',
    ];
    for (const content of validContents)
      assert.deepEqual(
        getFindingIds(await runJob(createJobForContent(content, 'TextInputFormat', conf))),
        [],
        content.slice(0, 20),
      );
  });

  it("suggests the configured input format, and reports a format class key that the job's API does not read", async () => {
    const keyValueFormatConf = {
      [keys.FORMAT_CLASS.mapreduce]: 'org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat',
    };
    const mapreduceResult = await runJob(
      createJobForContent('a;b\n', 'TextInputFormat', {
        ...keyValueFormatConf,
        [keys.KEY_VALUE_SEPARATOR]: ';',
      }),
    );
    assert.deepEqual(
      mapreduceResult.findings.map(({ fix }) => [fix?.format, fix?.conf]),
      [['KeyValueTextInputFormat', undefined]],
    );
    const mapredResult = await runJob(
      createJobForContent('a\n', 'org.apache.hadoop.mapred.TextInputFormat', {
        ...keyValueFormatConf,
        [keys.USE_NEW_API]: 'false',
      }),
    );
    assert.match(mapredResult.findings[0].message, /ignores mapreduce\.job\.inputformat\.class/);
  });

  it('accepts a single-byte separator above 0x7F for a Latin-1 file', async () => {
    assert.deepEqual(
      getFindingIds(
        await runJob(
          createJobForContent(Buffer.from('aþb\n', 'latin1'), 'KeyValueTextInputFormat', {
            [keys.KEY_VALUE_SEPARATOR]: 'þ',
          }),
        ),
      ),
      ['not-utf8'],
    );
  });

  it('reports one finding for all files with the same problem, regardless of their names', async () => {
    const [gzipBytes, utf16Bytes] = [gzipSync('a\n'), Buffer.from('\ufeffa\n', 'utf16le')];
    const { findings } = await runJob(
      createJobForPaths(createTempDirectory({ a: gzipBytes, e: gzipBytes, i: utf16Bytes, o: utf16Bytes }), [
        '.',
      ]),
    );
    assert.deepEqual(
      findings.map(({ id, touched }) => [id, touched!.files]),
      [
        ['format-mismatch', 2],
        ['utf16', 2],
      ],
    );
  });

  it('reports hive-row-cut when every Hive row contains a line break', async () => {
    const { findings } = await runJob(createJobForContent('1\x01a\nb\x01c\x01d\n'.repeat(50)));
    assert.deepEqual(
      findings.map(({ id, touched }) => [id, touched!.records]),
      [['hive-row-cut', 100]],
    );
  });

  it('suggests a charset only when one is probable, and never for binary data', async () => {
    const getSuggestedCharsets = async (bytes: Buffer) =>
      (await runJob(createJobForContent(bytes))).findings.map(({ id, fix }) => [id, fix?.charset]);
    for (const [hex, charset] of [
      ['d6d0cec4', 'gbk'],
      ['636166e9', 'windows-1252'],
      ['93fa967b8cea', undefined],
    ])
      assert.deepEqual(await getSuggestedCharsets(Buffer.from(`${hex}0a`, 'hex')), [['not-utf8', charset]]);
    const binaryData = gzipSync(Array.from({ length: 9000 }, (_, index) => index ** 2).join());
    assert.deepEqual(
      await getSuggestedCharsets(Buffer.concat([Buffer.from('line\n'.repeat(9000)), binaryData])),
      [['binary-data', undefined]],
    );
    assert.match(
      (await runJob(createJobForContent(Buffer.from('fffe0000610000000a000000', 'hex')))).findings[0].message,
      /UTF-32/,
    );
  });

  it('names the file that uses a different separator, and provides no fix that would break the other files', async () => {
    const { findings } = await runJob(
      createJobForPaths(
        createTempDirectory({ a: 'k\tv\nlone\n', b: 'k,v\n' }),
        ['.'],
        'KeyValueTextInputFormat',
      ),
    );
    assert.match(findings[0].message, /sample of b \(1 record\).*appears to use the separator ","/);
    assert.deepEqual(
      [findings[0].fix, findings[0].touched],
      [undefined, { files: 2, records: 2, complete: true }],
    );
  });

  it('suggests multiLine only for a single JSON value, because Spark then drops subsequent values', async () => {
    const getWarnings = async (text: string, conf = {}) =>
      (await runJob(createJobForContent(text, 'spark.read.json', conf))).findings.filter(
        ({ severity }) => severity === 'warning',
      );
    const value = '{\n  "a": 1\n}\n';
    const [{ fix }] = await getWarnings(value);
    assert.deepEqual(await getWarnings(value, fix!.conf), []);
    assert.equal((await getWarnings(value + value))[0].fix, undefined);
    assert.deepEqual(
      (await getWarnings(value + value, fix!.conf)).map(({ id }) => id),
      ['data-dropped'],
    );
  });

  it('reports the cause when the first record of a task starts in the middle of a row', () => {
    const cwd = createTempDirectory({ quoted: '1,a\n2,"x\ny",1\n3,c\n', cr: '1,a\n2,x\ry,1\n3,c\n' });
    const getWarningIds = (task: string) =>
      runCli(['records', '--task', task], { cwd }).stderr.match(/(?<=warning\[)[\w-]+/g);
    assert.deepEqual(['quoted:6+5', 'quoted:10+5', 'cr:5+5', 'cr:9+5'].map(getWarningIds), [
      ['multiline-record'],
      null,
      ['lone-cr'],
      null,
    ]);
  });

  it('reports stale-checksum only for a mismatched .crc file, and continues reading', async () => {
    const job = createJobForContent('as written\n');
    const checksums = Buffer.from('6372630000000200ffffffff', 'hex');
    checksums.writeUInt32BE(crc32('as written\n'), 8);
    fs.writeFileSync(job.paths[0].replace(/input$/, '.input.crc'), checksums);
    assert.deepEqual(getFindingIds(await runJob(job)), []);
    fs.writeFileSync(job.paths[0], 'now edited\n');
    const result = await runJob(job);
    assert.deepEqual([getFindingIds(result), result.records.length], [['stale-checksum'], 1]);
  });
});
