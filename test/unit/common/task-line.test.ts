import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import {
  findLastMatches,
  formatSplitParts,
  parseLoggedTasks,
} from '../../../src/common/parsing/task-log-line';

const parseSplitTexts = (text: string) => parseLoggedTasks(text).map(({ parts }) => formatSplitParts(parts));
const MAP_TASK_PREFIX =
  '2026-03-01 10:00:45,120 INFO [main] org.apache.hadoop.mapred.MapTask: Processing split: ';
const FILE_SCAN_PREFIX = '26/03/01 10:00:45 INFO FileScanRDD: Reading File path: ';

describe('The task log parser', () => {
  const cases: [string, string][] = [
    [
      `${MAP_TASK_PREFIX}hdfs://nn:8020/logs/a.txt:134217728+134217728`,
      'hdfs://nn:8020/logs/a.txt:134217728+134217728',
    ],
    [
      `${MAP_TASK_PREFIX}Paths:/a, b.txt:0+100,/c:d.txt:5+50 Locations:h1:h2:; `,
      '/a, b.txt:0+100,/c:d.txt:5+50',
    ],
    [
      `${MAP_TASK_PREFIX}Paths:/t/a:0+1,/t/b:0+2InputFormatClass: org.apache.hadoop.mapred.TextInputFormat\n`,
      '/t/a:0+1,/t/b:0+2',
    ],
    [`${MAP_TASK_PREFIX}Paths:\r\n/t/a:0+1,\r\n  /t/b:0+2`, '/t/a:0+1,/t/b:0+2'],
    [`${MAP_TASK_PREFIX}Paths:/F:/in/a.txt:0+71`, 'F:/in/a.txt:0+71'],
    [`${MAP_TASK_PREFIX}org.apache.hadoop.mapred.TextInputFormat:hdfs://nn/t/a:0+9`, 'hdfs://nn/t/a:0+9'],
    [
      'Processing split: TezGroupedSplit{wrappedSplits=[a.B:hdfs://nn/a:0+1, a.B:hdfs://nn/b:2+3], length=4}',
      'hdfs://nn/a:0+1,hdfs://nn/b:2+3',
    ],
    [
      'Input split: ParquetInputSplit{part: file:/a b.parquet start: 4 end: 10 length: 6 hosts: []}',
      '/a b.parquet:4+6',
    ],
    [
      'Processing split: OrcSplit [hdfs://nn/t/0_0, start=3, length=70, isOriginal=true]',
      'hdfs://nn/t/0_0:3+70',
    ],
    ['INFO HadoopRDD: Input split: file:/logs/100%25 {a}[1]*.txt:0+100', '/logs/100%25 {a}[1]*.txt:0+100'],
    ['Input split: file:///C:/logs/a.txt:0+100', 'C:/logs/a.txt:0+100'],
    ['Input split: hdfs:/logs/a.txt:0+100', 'hdfs:///logs/a.txt:0+100'],
    ['{"msg":"Input split: file:/a:0+100","context":{"input_split":"file:/a:0+100"}}', '/a:0+100'],
    [
      `${FILE_SCAN_PREFIX}s3a://lake/a%20b+c%25.csv, range: 100-250, partition values: [empty row]`,
      's3a://lake/a b+c%.csv:100+150',
    ],
    [`${FILE_SCAN_PREFIX}file:///100%.csv, range: 0-1, partition values: [1]`, '/100%.csv:0+1'],
    [`\x1b[32mINFO\x1b[0m Input split: \x1b[1mfile:/a\x1b[0m:0+1\x1b[m\r\n`, '/a:0+1'],
    [`  "my logs/a b.txt:0+100"\n`, 'my logs/a b.txt:0+100'],
    ['a:0+1,b:2+3', 'a:0+1,b:2+3'],
    [String.raw`'C:\my logs\a.txt:7+8'`, 'C:/my logs/a.txt:7+8'],
    ['2026-03-01T10:00:45+1000 failed on hdfs://nn/a:0+1.', 'hdfs://nn/a:0+1'],
    ['/odd:1+2/a:3+4', '/odd:1+2/a:3+4'],
  ];
  for (const [line, parts] of cases)
    it(`parses ${JSON.stringify(line.replace(MAP_TASK_PREFIX, '').replace(FILE_SCAN_PREFIX, ''))}`, () =>
      assert.deepEqual(parseSplitTexts(line), [parts]));

  it('returns no task for a line without a valid file range', () => {
    for (const line of [
      '',
      `${MAP_TASK_PREFIX}org.apache.hadoop.examples.terasort.TeraGen$RangeInputFormat$RangeInputSplit@10e9445b`,
      '2026-03-01T10:00:45+08:00 INFO done',
      '10:00:45+0800 INFO done',
      ':0+1',
      '/a:0+99999999999999999999',
      `${FILE_SCAN_PREFIX}/a, range: 9-3, partition values: []`,
    ])
      assert.deepEqual(parseSplitTexts(line), [], line);
  });

  it("extracts the reader's API, the InputFormat class and the partition column count", () => {
    const parseTaskMetadata = (line: string) => ({ ...parseLoggedTasks(line)[0], parts: undefined });
    assert.equal(parseTaskMetadata('INFO HadoopRDD: Input split: /a:0+1').reader, 'mapred');
    assert.equal(parseTaskMetadata('INFO NewHadoopRDD: Input split: /a:0+1').reader, undefined);
    assert.equal(parseTaskMetadata('Paths:/a:0+1InputFormatClass: a.b.C').format, 'a.b.C');
    assert.deepEqual(
      parseTaskMetadata(`${FILE_SCAN_PREFIX}/y=1/m=2/a, range: 0-1, partition values: [1,2]`),
      {
        parts: undefined,
        reader: 'dataframe',
        partitionColumns: 2,
      },
    );
  });

  it('deduplicates the tasks in a log, and orders them by their last occurrence', () => {
    const log = ['/b:0+1', '/a:0+1', '/b:0+1'].map(
      (split) => `${MAP_TASK_PREFIX}${split}\r\n\tat /c:1+2\r\n`,
    );
    assert.deepEqual(parseSplitTexts(log.join('')), ['/a:0+1', '/b:0+1']);
  });

  it("round-trips arbitrary parts in Hadoop's and Spark's log formats", async () => {
    const name = fc.string({ unit: fc.constantFrom(...'ab1 ,:+%=[]{}*?\'"é表'), minLength: 1, maxLength: 8 });
    const path = fc
      .array(name, { minLength: 1, maxLength: 3 })
      .map((names) => `/data/${names.join('/')}`)
      .filter((text) => !/:\d+\+\d/.test(text));
    const part = fc.record({ path, start: fc.nat(2 ** 31 - 1), length: fc.nat() }, { noNullPrototype: true });
    await fc.assert(
      fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (parts) => {
        const [firstPart] = parts;
        const parseParts = (line: string) => parseLoggedTasks(line)[0].parts;
        assert.deepEqual(
          parseParts(`${MAP_TASK_PREFIX}Paths:${formatSplitParts(parts)} Locations:h:; `),
          parts,
        );
        assert.deepEqual(parseParts(`${MAP_TASK_PREFIX}file:${formatSplitParts([firstPart])}`), [firstPart]);
        assert.deepEqual(parseParts(formatSplitParts(parts)), parts);
        const range = `${firstPart.start}-${firstPart.start + firstPart.length}`;
        assert.deepEqual(
          parseParts(
            `${FILE_SCAN_PREFIX}file://${encodeURI(firstPart.path)}, range: ${range}, partition values: []`,
          ),
          [firstPart],
        );
      }),
      { seed: 19, numRuns: 1000 },
    );
  });

  it('returns link ranges that cover only the split text', () => {
    const log = `x[i:0+1]\n${MAP_TASK_PREFIX}\x1b[1mfile:/a b:0+1\x1b[0m\r\nsee data/b.txt:2+3, then\n${FILE_SCAN_PREFIX}/c, range: 0-5, p`;
    const findLinkTexts = (maxCount: number) =>
      findLastMatches(log, maxCount).map(({ from, to }) => log.slice(from, to));
    assert.deepEqual(findLinkTexts(9), ['file:/a b:0+1', 'data/b.txt:2+3', '/c, range: 0-5']);
    assert.deepEqual(findLinkTexts(1), ['/c, range: 0-5']);
  });

  it('finds a task after megabytes of partial matches', () => {
    for (const fragment of [
      ':1',
      ' ',
      'a',
      'path: ',
      '\x1b[',
      'a:0+1,',
      ', range: 1-2',
      'org.apache.',
      '+1,\n',
    ])
      assert.equal(
        parseSplitTexts(`${fragment.repeat(100_000)}:0+1\n${MAP_TASK_PREFIX}/z:0+1`).at(-1),
        '/z:0+1',
        fragment,
      );
  });
});
