// Injects each anomaly at a random position in a random file of the input directory, and checks the resulting
// finding.
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import type { Finding } from '../../../src/common/data/findings';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { requireHadoop } from '../../support/hadoop';
import { createJobForContent, createJobForPaths, runJob, runCli } from '../../support/jobs';
import { createPreview, getTargetRow } from '../../support/previews';
import { Random } from '../../support/random';
import { createTempDirectory } from '../../support/tools';

const ROUND_COUNT = Number(process.env.ANOMALY_ROUNDS ?? 6);
const WORDS = ['ant', 'bee', 'é', '中文', '😀', 'a longer run of words', '12.5', '[x]', '{y}'];

const encodeLatin1 = (text: string) => Buffer.from(text, 'latin1');
const toUtf8ByteString = (text: string) => Buffer.from(text).toString('latin1');
const pickWord = (random: Random) => toUtf8ByteString(random.pick(WORDS));

/** Generators of valid records, by file type. Each character of a generated string represents one byte. */
const RECORD_GENERATORS = {
  csv: (random: Random) =>
    random
      .generateArray(3, () =>
        random.pick([pickWord(random), `"${pickWord(random)}, ""${pickWord(random)}"""`, '6" nail', '']),
      )
      .join(),
  json: (random: Random) =>
    `{"a":"${pickWord(random)}${random.pick(['', '\\"', ',\\"x'])}","b":[${random.nextInt(9)}]}`,
  pairs: (random: Random) => `${pickWord(random)}\t${pickWord(random)}`,
  hive: (random: Random) => random.generateArray(4, () => pickWord(random)).join('\x01'),
  prose: (random: Random) =>
    random.pick(['"I will go', 'to town."', '[INFO] one,', '\x1b[1mbold', pickWord(random)]),
};

interface InjectedAnomaly {
  id: string;
  fileType: keyof typeof RECORD_GENERATORS;
  /** The injected text. Its first record contains `MARK`, and is the expected location of the finding. */
  text: string;
  recordCount?: number;
  format?: string;
  conf?: Record<string, string>;
  terminator?: string;
}

const longPadding = 'x'.repeat(300_000);
const INJECTED_ANOMALIES: InjectedAnomaly[] = [
  { id: 'not-utf8', fileType: 'csv', text: 'MARK,\xd6\xd0\xce\xc4,c' },
  { id: 'not-utf8', fileType: 'prose', text: `MARK${longPadding}\xe4\xb8${longPadding}` },
  { id: 'binary-data', fileType: 'json', text: 'MARK\0\0\0\0\0\0' },
  { id: 'stray-bom', fileType: 'csv', text: '\xef\xbb\xbfMARK,b,c' },
  { id: 'lone-cr', fileType: 'csv', text: 'MARK,b\rb,c' },
  { id: 'multiline-record', fileType: 'csv', text: 'MARK,"one\n\nsaid ""two""\nthree",c' },
  { id: 'multiline-record', fileType: 'json', text: '{"MARK": [\n  1\n]}' },
  { id: 'multiline-record', fileType: 'csv', text: 'MARK,"a 55\\" screen\nsaid \\"so\nand so",c' },
  { id: 'multiline-record', fileType: 'json', text: '{"MARK":"a \\"raw\nbreak"}' },
  { id: 'delimiter-mismatch', fileType: 'pairs', text: 'MARK\n'.repeat(150), terminator: '\r\n' },
  { id: 'hive-row-cut', fileType: 'hive', text: 'MARK\x01b\nb\x01c\x01d', recordCount: 2 },
  { id: 'separator-not-found', fileType: 'pairs', text: 'MARK alone', format: 'KeyValueTextInputFormat' },
  { id: 'lines-skipped', fileType: 'csv', text: 'x'.repeat(400), conf: { [keys.MAX_LINE_LENGTH]: '200' } },
  { id: 'delimiter-mismatch', fileType: 'csv', text: 'MARK\r', terminator: '\n' },
  { id: 'delimiter-overlaps', fileType: 'pairs', text: 'MARKa', terminator: 'aab' },
];

function createScenario(random: Random, { fileType, format, conf, terminator }: InjectedAnomaly) {
  const recordTerminator = terminator ?? random.pick(['\n', '\r\n']);
  const files = random.generateArray(random.nextIntInRange(6, 12), () =>
    random.generateArray(
      random.nextBooleanWithOdds(4) ? random.nextIntInRange(5000, 20_000) : random.nextIntInRange(30, 300),
      () => RECORD_GENERATORS[fileType](random) || 'x',
    ),
  );
  // With a line length limit or the delimiter `aab`, Hadoop's records depend on the split boundaries, which
  // this test does not cover.
  const canVarySplitSize = !conf && terminator !== 'aab';
  const jobConf = {
    ...conf,
    ...(terminator && { [keys.RECORD_DELIMITER]: terminator }),
    ...(canVarySplitSize && { [keys.SPLIT_MAXSIZE]: random.pick([1500, 9000, 100_000, 10_000_000]) }),
  };
  const suffix = random.nextBooleanWithOdds(3) ? '.gz' : '';
  const selectedFormat = format ?? random.pick(['TextInputFormat', 'CombineTextInputFormat']);
  const getFileName = (index: number) => `part-${String(index).padStart(2, '0')}${suffix}`;
  const writeInput = (transformContent = (content: Buffer, _index: number) => content) => {
    const contents = files.map((lines, index) => {
      const content = transformContent(encodeLatin1(lines.join(recordTerminator) + recordTerminator), index);
      return [getFileName(index), suffix ? zlib.gzipSync(content, { level: 1 }) : content] as const;
    });
    return createJobForPaths(
      createTempDirectory(Object.fromEntries(contents)),
      ['.'],
      selectedFormat,
      jobConf,
    );
  };
  return { files, getFileName, writeInput };
}

async function countInPreview(job: Job) {
  const preview = await createPreview(job);
  let findings: Finding[] = [];
  await preview.countRecordsAndReportFindings((event) => {
    if (event.type === 'findings') findings = event.findings;
  });
  return { findings, queries: preview.queries };
}

const filterWarnings = (findings: Finding[]) =>
  findings.filter(({ id, severity }) => severity === 'warning' && id !== 'not-splittable');

describe('Anomaly detection', () => {
  for (const [index, anomaly] of INJECTED_ANOMALIES.entries()) {
    it(`detects, counts and locates ${anomaly.id} in ${anomaly.fileType} input`, async () => {
      for (let round = 0; round < ROUND_COUNT; round++) {
        const random = new Random(1000 * index + round);
        const { files, getFileName, writeInput } = createScenario(random, anomaly);
        if (round % 3 === 0)
          assert.deepEqual(
            filterWarnings((await runJob(writeInput())).findings),
            [],
            `Input without an anomaly, round ${round}`,
          );

        const affectedFileIndexes = [
          ...new Set(random.generateArray(random.nextIntInRange(1, 2), () => random.nextInt(files.length))),
        ].sort((a, b) => a - b);
        for (const fileIndex of affectedFileIndexes)
          files[fileIndex].splice(random.nextIntInRange(1, files[fileIndex].length), 0, anomaly.text);
        const job = writeInput();
        const previewResult = await countInPreview(job);
        for (const findings of [(await runJob(job)).findings, previewResult.findings]) {
          const assertionMessage = `Round ${round}: ${JSON.stringify(job.conf)} ${job.format}`;
          assert.deepEqual(
            filterWarnings(findings).map(({ id }) => id),
            [anomaly.id],
            assertionMessage,
          );
          const [{ touched, places }] = filterWarnings(findings);
          const recordCount = affectedFileIndexes.length * (anomaly.recordCount ?? 1);
          assert.deepEqual(
            touched,
            { files: affectedFileIndexes.length, records: recordCount, complete: true },
            assertionMessage,
          );
          const firstLocations = places!.filter(({ count }) => count !== undefined);
          assert.deepEqual(
            firstLocations.map((location) => path.basename(location.path)).sort(),
            affectedFileIndexes.map(getFileName),
            assertionMessage,
          );
          for (const { path: file, offset, split, record } of anomaly.text.includes('MARK')
            ? firstLocations
            : []) {
            const locator =
              offset === undefined ? { split: split!, ordinal: record! } : { path: file, byte: offset };
            const { key, value } = getTargetRow((await previewResult.queries.page(locator, 0, 1))!).record!;
            assert.match(key.bytes + value.bytes, /MARK/, assertionMessage);
          }
        }
      }
    });
  }

  it('detects a file-level anomaly in any file, with no other warning about its content', async () => {
    const fileTransforms: [string, (content: Buffer) => Buffer][] = [
      ['format-mismatch', (content) => zlib.gzipSync(content)],
      ['utf16', (content) => Buffer.from(`\ufeff${content.toString()}`, 'utf16le')],
      ['binary-data', (content) => zlib.deflateRawSync(content)],
    ];
    for (let round = 0; round < 3 * ROUND_COUNT; round++) {
      const random = new Random(round);
      const [id, transformFile] = fileTransforms[round % fileTransforms.length];
      const { files, getFileName, writeInput } = createScenario(random, INJECTED_ANOMALIES[0]);
      const affectedFileIndex = random.nextInt(files.length);
      const job = writeInput((content, index) =>
        index === affectedFileIndex ? transformFile(content) : content,
      );
      const warnings = filterWarnings((await countInPreview(job)).findings);
      assert.deepEqual(
        warnings.map((finding) => [finding.id, path.basename(finding.path!)]),
        [[id, getFileName(affectedFileIndex)]],
        `Round ${round}`,
      );
    }
  });

  it('detects an anomaly that spans a split boundary or a buffer boundary', async () => {
    for (const { id, fileType, text, format, recordCount = 1 } of INJECTED_ANOMALIES.filter(
      (anomaly) => !anomaly.conf && !anomaly.terminator && anomaly.text.length < 99,
    )) {
      const random = new Random(1);
      const lines = random.generateArray(8, () => RECORD_GENERATORS[fileType](random) || 'x');
      const content = encodeLatin1([...lines, text, ...lines].join('\n'));
      for (const size of [1, 2, 3, 7, 20]) {
        const { findings } = await runJob(
          createJobForContent(content, format, { [keys.SPLIT_MAXSIZE]: size, 'io.file.buffer.size': size }),
        );
        assert.deepEqual(
          filterWarnings(findings).map((finding) => [finding.id, finding.touched?.records]),
          [[id, recordCount]],
          `${text} with a split size and buffer size of ${size}`,
        );
      }
    }
  });

  it('counts exactly the lines that Node rejects as invalid UTF-8', async () => {
    const random = new Random(7);
    const boundaryByteValues = [
      0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xf0, 0xf1, 0xf4,
      0xf5,
    ];
    const lines = random.generateArray(40_000, () =>
      Buffer.from(random.generateArray(random.nextIntInRange(1, 4), () => random.pick(boundaryByteValues))),
    );
    const { findings } = await runJob(
      createJobForContent(Buffer.concat(lines.flatMap((line) => [line, encodeLatin1('\n')]))),
    );
    assert.equal(findings[0].touched!.records, lines.filter((line) => !isUtf8(line)).length);
  });

  it('counts each anomaly once if the preview reads pages before it counts the records', async () => {
    const lines = Array.from({ length: 100_000 }, (_, index) => (index % 1000 === 999 ? 'caf\xe9' : 'valid'));
    const preview = await createPreview(createJobForContent(encodeLatin1(lines.join('\n'))));
    for (const recordIndex of [70_000, 40_000, 90_000])
      await preview.queries.page({ split: 0, ordinal: recordIndex }, 0, 2000);
    let findings: Finding[] = [];
    await preview.countRecordsAndReportFindings((event) => {
      if (event.type === 'findings') findings = event.findings;
    });
    assert.deepEqual(findings[0].touched, { files: 1, records: 100, complete: true });
    assert.deepEqual(
      findings[0].places!.map(({ record }) => record),
      lines.flatMap((line, index) => (line === 'valid' ? [] : index)),
    );
  });

  it('reports the same count and locations in counts, searches and exports on several cores', () => {
    const lines = Array.from(
      { length: 600_000 },
      (_, index) => `${index}\t${index % 200_000 === 199_999 ? '\xe9' : 'e'} ${'x'.repeat(20)}`,
    );
    const cwd = createTempDirectory({ text: encodeLatin1(lines.join('\n')) });
    const options = { cwd, env: { INPUTFORMAT_CORES: '3' } };
    const offsets = [1, 2, 3].map(
      (anomalyNumber) => lines.slice(0, 200_000 * anomalyNumber - 1).join('\n').length + 1,
    );
    for (const args of [['count'], ['records', '--grep', 'absent'], ['records', '--output', 'out.seq']]) {
      const { stderr } = runCli([...args, 'text'], options);
      assert.match(stderr, /This affects 3 records in 1 file/);
      // The first anomaly in each range is reported at the offset of the invalid byte, and the others at the
      // offsets of their lines.
      const reportedOffsets = Array.from(stderr.matchAll(/; offset (\d+)/g), ([, offset]) => Number(offset));
      assert.deepEqual(
        reportedOffsets.map((offset, index) => [0, 7].includes(offset - offsets[index])),
        [true, true, true],
      );
    }
    assert.ok(fs.statSync(path.join(cwd, 'out.seq')).size > 16 * 2 ** 20);
    assert.match(
      runCli(['count', 'out.seq'], options).stderr,
      /3 records; split 0, record 199999; split 0, record 399999; split 0, record 599999\n/,
    );
  });

  it('detects anomalies in the Text values of a custom reader and on the JVM runtime', async function () {
    const { jars } = await requireHadoop(this);
    const lines = Array.from({ length: 9000 }, (_, index) => toUtf8ByteString(`${index} 中文`));
    lines[7000] = 'cut \xe4\xb8';
    lines[8000] = 'raw \x06\xff';
    const job = createJobForContent(encodeLatin1(lines.join('\n')));
    const script = `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
      export default class extends TextInputFormat { createRecordReader() { return new LineRecordReader(); } }`;
    for (const jobOverrides of [
      {},
      { jvm: true },
      { format: path.join(createTempDirectory({ 'Custom.ts': script }), 'Custom.ts') },
    ]) {
      const { findings } = await runJob({ ...job, ...jobOverrides }, { classpath: jars });
      assert.deepEqual(
        findings.map(({ id, places }) => [id, places!.map(({ record }) => record)]),
        [
          ['binary-data', [8000]],
          ['not-utf8', [7000]],
        ],
      );
    }
  });

  it('omits the charset suggestion if a charset is specified', () => {
    const cwd = createTempDirectory({ text: encodeLatin1('caf\xe9\n') });
    assert.match(runCli(['records', 'text'], { cwd }).stderr, /not-utf8.*--charset: it may be windows-1252/);
    // The finding still advises decoding with the correct charset in the job.
    assert.doesNotMatch(
      runCli(['records', 'text', '--charset', 'latin1'], { cwd }).stderr,
      /charset(?! in the job)/i,
    );
  });
});
