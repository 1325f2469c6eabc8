import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { FORMAT_CLASS, INPUT_DIR_RECURSIVE } from '../../../src/engine/conf/keys';
import { planJobOrDetectFormat } from '../../../src/features/detection/detect-format';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { CONTAINERS, readFixtureBytes } from '../../support/containers';
import { requireHadoop } from '../../support/hadoop';
import { createJobForPaths, runCli } from '../../support/jobs';
import { createTempDirectory, INPUTS } from '../../support/tools';
import {
  isReadRequest,
  runCommand,
  sendRemoteException,
  startMockWebHdfs,
  stopServers,
} from '../../support/webhdfs';

const MAP_FILE = path.join(INPUTS, 'mapfiles/part-r-00000');
const createMapFileEntries = (directory: string) =>
  Object.fromEntries(
    ['data', 'index'].map((name) => [`${directory}/${name}`, fs.readFileSync(path.join(MAP_FILE, name))]),
  );
const readRecordsAs = (format: string, file: string) => {
  const { status, stdout } = runCli(['records', file, '--format', format]);
  assert.ok(status === 0 && stdout.length > 0);
  return stdout;
};

describe('Format detection without --format', () => {
  afterEach(stopServers);

  for (const container of CONTAINERS) {
    const { suffix, format, file } = container;
    it(`reads a .${suffix} file as ${format}, regardless of its name and directory`, () => {
      const bytes = readFixtureBytes(container);
      const cwd = createTempDirectory({
        'a.txt': bytes,
        'a.snappy': bytes,
        'a.gz': bytes,
        'out/_SUCCESS': '',
        'out/part-0': bytes,
        'out/part-1': bytes,
        'table/day=0/_SUCCESS': '',
        'table/day=[1]/hour=0/part-0': bytes,
        'table/day=[2]/hour=0/part-0': bytes,
      });
      const expected = readRecordsAs(format, file);
      const fileCountsByInput = { 'a.txt': 1, 'a.snappy': 1, 'a.gz': 1, 'a.*': 3, out: 2, table: 2 };
      for (const [input, count] of Object.entries(fileCountsByInput)) {
        const { status, stdout, stderr } = runCli(['records', input], { cwd });
        assert.deepEqual([status, stdout], [0, expected.repeat(count)], `${input}: ${stderr}`);
        assert.match(stderr, new RegExp(`^note\\[format-detected\\].*--format ${format}`));
        assert.doesNotMatch(stderr, /warning/);
      }
    });

    it(`reads a .${suffix} file as text if TextInputFormat is specified, and suggests ${format}`, () => {
      const textFormatProperty = `${FORMAT_CLASS.mapreduce}=org.apache.hadoop.mapreduce.lib.input.TextInputFormat`;
      for (const args of [
        ['--format', 'TextInputFormat'],
        ['-D', textFormatProperty],
      ]) {
        const { stdout, stderr } = runCli(['records', file, ...args]);
        assert.ok(stdout.startsWith(`0\t${readFixtureBytes(container).toString('latin1', 0, 3)}`));
        assert.match(stderr, new RegExp(`^warning\\[format-mismatch\\].*Use ${format}`));
      }
    });
  }

  it('ignores an empty file when detecting the format of a directory', () => {
    const cwd = createTempDirectory({ 'part-0': '', 'part-1': readFixtureBytes(CONTAINERS[0]) });
    assert.match(runCli(['splits', '.'], { cwd }).stderr, /part-1 contains SequenceFile/);
  });

  it('reads the data files of MapFiles and not their index files, for any form of input path', () => {
    const cwd = createTempDirectory({
      ...createMapFileEntries('t/d=1/part-0'),
      ...createMapFileEntries('t/d=1/part-1'),
      ...createMapFileEntries('t/d=2/part-0'),
    });
    const expected = readRecordsAs('SequenceFileInputFormat', path.join(MAP_FILE, 'data'));
    for (const [input, count] of Object.entries({ 't/d=1/part-0': 1, 't/d=1': 2, 't/d=1/*': 2, t: 3 }))
      assert.equal(runCli(['records', input], { cwd }).stdout, expected.repeat(count), input);
  });

  it('uses the detected format in the worker threads of an audit and an export', () => {
    const [{ format, file }] = CONTAINERS;
    const cwd = createTempDirectory();
    runCli(['records', file, '--output', 'a.tsv'], { cwd });
    runCli(['records', file, '--output', 'b.tsv', '--format', format], { cwd });
    assert.deepEqual(
      ...(['a.tsv', 'b.tsv'].map((name) => fs.readFileSync(path.join(cwd, name))) as [Buffer, Buffer]),
    );
    assert.equal(runCli(['audit', file]).stdout, runCli(['audit', file, '--format', format]).stdout);
  });

  it("reads text as text, with unchanged errors, even if it starts with a container's magic bytes", () => {
    const cwd = createTempDirectory({
      'orc.orc': 'ORC\nORCHID\n',
      'seq.seq': 'SEQUENCE 1\nACGT\n',
      'par.parquet': 'PAR1,PAR2\n',
      'obj.avro': 'Object\n',
      'tree/a/b': 'x\n',
    });
    for (const input of ['orc.orc', 'seq.seq', 'par.parquet', 'obj.avro', 'tree', 'absent', 'z*']) {
      const [detectedResult, explicitResult] = [[], ['--format', 'TextInputFormat']].map((args) => {
        const { status, stdout, stderr } = runCli(['records', input, ...args], { cwd });
        return { status, stdout, stderr };
      });
      assert.deepEqual(detectedResult, explicitResult);
    }
  });

  it('does not override a property that disables recursive listing', () => {
    const cwd = createTempDirectory({ 'day=1/part-0': readFixtureBytes(CONTAINERS[0]) });
    assert.equal(runCli(['count', '.', '-D', `${INPUT_DIR_RECURSIVE}=false`], { cwd }).status, 2);
  });

  it('plans text input once, and limits the listings in a tree of empty directories', async () => {
    const successMarkers = Array.from({ length: 100 }, (_, index) => [`tree/${index}/_SUCCESS`, '']);
    const directory = createTempDirectory({ a: 'x\n', ...Object.fromEntries(successMarkers) });
    const countCalls = async (input: string) => {
      const runtime = new BuiltinRuntime();
      const planJob = mock.method(runtime, 'planJob');
      const inputFiles = runtime.openInputFiles(createJobForPaths(directory, [input]));
      const listFiles = mock.method(inputFiles, 'listFiles');
      runtime.openInputFiles = () => inputFiles;
      await planJobOrDetectFormat(runtime, createJobForPaths(directory, [input])).catch(() => undefined);
      return { plans: planJob.mock.callCount(), listings: listFiles.mock.callCount() };
    };
    assert.deepEqual(await countCalls('a'), { plans: 1, listings: 0 });
    assert.deepEqual(await countCalls('absent'), { plans: 1, listings: 0 });
    assert.deepEqual(await countCalls('tree'), { plans: 1, listings: 16 });
  });

  it('makes no additional listing or download request for remote text', async () => {
    const getRequestOperations = async (...args: string[]) => {
      const { root, requests } = await startMockWebHdfs();
      assert.equal((await runCommand(['count', `${root}/dir`, ...args])).status, 0);
      return requests.map((url) => url.searchParams.get('op')).sort();
    };
    const explicitFormatOperations = await getRequestOperations('--format', 'TextInputFormat');
    assert.deepEqual(await getRequestOperations(), [...explicitFormatOperations, 'GETFILESTATUS'].sort());
  });

  it('detects the format of a remote file', async () => {
    const [container] = CONTAINERS;
    const bytes = readFixtureBytes(container);
    const { root } = await startMockWebHdfs((url, response) => {
      const [offset, length] = ['offset', 'length'].map((name) => Number(url.searchParams.get(name)));
      if (isReadRequest(url)) return response.end(bytes.subarray(offset, offset + length));
      const FileStatus = { pathSuffix: '', type: 'FILE', length: bytes.length, blockSize: 2 ** 27 };
      return url.searchParams.get('op') === 'GETFILESTATUS' && response.end(JSON.stringify({ FileStatus }));
    });
    const { lines } = await runCommand(['records', `${root}/small`]);
    assert.equal(`${lines.join('\n')}\n`, readRecordsAs(container.format, container.file));
  });

  it('fails instead of assuming text if a remote file is temporarily unreadable', async () => {
    const { root } = await startMockWebHdfs(
      (url, response) => isReadRequest(url) && sendRemoteException(response, 503, 'IOException'),
    );
    const { status, lines } = await runCommand(['splits', `${root}/small`]);
    assert.deepEqual([status, lines], [2, []]);
  });

  it('selects the same format on the JVM runtime', async function () {
    const classpath = (await requireHadoop(this)).jars.join(path.delimiter);
    const cwd = createTempDirectory({
      ...createMapFileEntries('maps/part-0'),
      'table/day=1/part-0': readFixtureBytes(CONTAINERS[0]),
    });
    for (const input of ['maps', 'table']) {
      const { status, stdout } = runCli(['records', input, '--jvm', '--classpath', classpath], { cwd });
      assert.deepEqual([status, stdout], [0, runCli(['records', input], { cwd }).stdout]);
    }
  });
});

describe('--columns', () => {
  for (const { suffix, format, file } of CONTAINERS.slice(1)) {
    it(`returns only the selected columns of a .${suffix} file, with or without --format`, () => {
      const fullRows = runCli(['records', file]).parseJsonLines();
      const [firstColumn, , thirdColumn] = Object.keys(fullRows[0]);
      const expected = fullRows.map((row) => ({
        [firstColumn]: row[firstColumn],
        [thirdColumn]: row[thirdColumn],
      }));
      for (const args of [[], ['--format', format]])
        assert.deepEqual(
          runCli(['records', file, '--columns', `${firstColumn},${thirdColumn}`, ...args]).parseJsonLines(),
          expected,
        );
      for (const command of ['splits', 'count', 'audit'])
        assert.equal(runCli([command, file, '--columns', firstColumn]).status, 0, command);
    });
  }

  it('is rejected if the format or runtime does not support column selection', () => {
    const [sequence, avro] = CONTAINERS;
    for (const args of [
      [path.join(INPUTS, 'lf.txt')],
      [sequence.file],
      [avro.file, '--format', 'TextInputFormat'],
      [avro.file, '--format', avro.format, '--jvm'],
    ]) {
      const { status, stdout, stderr } = runCli(['records', ...args, '--columns', 'id']);
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, /does not support column selection.*\n.*Remove --columns.*ParquetInputFormat/);
    }
  });
});
