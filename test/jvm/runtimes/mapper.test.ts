import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ALL_RECORDS } from '../../../src/common/data/batch';
import type { Job, RuntimeOptions } from '../../../src/common/data/job';
import type {
  MapperCallOutput,
  MapBatch,
  MapTaskOptions,
  MapRequest,
} from '../../../src/common/mapreduce/map-task';
import type { PlannedJob, PlanOptions, Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { requireHadoop } from '../../support/hadoop';
import { CLI, createTempDirectory, ROOT } from '../../support/tools';

const [MAPREDUCE_MAPPERS_PATH, MAPRED_MAPPER_PATH] = ['MapreduceMappers', 'MapredMapper'].map((name) =>
  path.join(ROOT, `test/fixtures/mappers/${name}.java`),
);
const VIEW_REQUEST = { mode: 'view', limit: ALL_RECORDS, maxCellBytes: 100, maxPairs: 2 } as const;
const MAX_SPLIT_SIZE_KEY = 'mapreduce.input.fileinputformat.split.maxsize';
const formatPairs = (emitted?: MapperCallOutput) =>
  emitted?.pairs.map(({ key, value }) => `${key.bytes}=${value.bytes}`);

describe('A Mapper on the JVM', () => {
  let runtimeOptions: RuntimeOptions;
  let runtime: Runtime;

  const createJob = (mapper: string, text: string, overrides: Partial<Job> = {}): Job => ({
    paths: [path.join(createTempDirectory({ 'in.txt': text, 'kept.txt': 'kept' }), 'in.txt')],
    format: 'TextInputFormat',
    conf: {},
    project: MAPREDUCE_MAPPERS_PATH,
    mapper,
    ...overrides,
  });

  let plannedJob: PlannedJob;

  async function planJob(job: Job, options?: PlanOptions) {
    plannedJob?.dispose();
    plannedJob = await runtime.planJob(job, options);
  }

  /** Runs the map task of split `splitIndex` to completion, and returns its batches merged into one. */
  async function runMapTask(splitIndex = 0, request: MapRequest = VIEW_REQUEST, options?: MapTaskOptions) {
    const cursor = await plannedJob.openMapper(splitIndex, options);
    const batches: MapBatch[] = [];
    while (!batches.at(-1)?.done) batches.push(await cursor.read(request));
    await cursor.close();
    return {
      ...(Object.assign({}, ...batches) as MapBatch),
      views: batches.flatMap(({ views }) => views ?? []),
      failures: batches.flatMap(({ failures }) => failures ?? []),
      recordIndexes: batches.flatMap(({ recordIndexes }) => recordIndexes ?? []),
    };
  }

  before(async function () {
    runtimeOptions = { allowCode: true, timeoutSeconds: 5, classpath: (await requireHadoop(this)).jars };
    runtime = await createRuntime(createJob('Words', ''), runtimeOptions);
    await planJob(createJob('Words', ''));
  });

  after(() => runtime?.dispose());

  it('returns the pairs of setup, each record and cleanup with their values at the time of the write', async () => {
    await planJob(createJob('MapreduceMappers.Words', 'a b c\nd\n'));
    const { plan } = plannedJob;
    assert.deepEqual([plan.mapperClass, plan.sources], ['MapreduceMappers$Words', [MAPREDUCE_MAPPERS_PATH]]);
    const cursor = await plannedJob.openMapper(0);
    const firstBatch = await cursor.read({ ...VIEW_REQUEST, limit: 0 });
    assert.deepEqual([firstBatch.count, formatPairs(firstBatch.setup)], [0, ['file null=0']]);
    await cursor.close();
    const { views, cleanup } = await runMapTask();
    assert.deepEqual(views.map(formatPairs), [['a=0', 'b=1'], ['d=3']]);
    assert.deepEqual([views[0].pairCount, formatPairs(cleanup)], [3, ['words=4']]);
  });

  it('starts each split with new static state, and attributes console output to its record', async () => {
    await planJob(createJob('Numbers', '1\n2\n3\n4\n', { conf: { [MAX_SPLIT_SIZE_KEY]: '4' } }));
    assert.deepEqual((await runMapTask(0)).views.map(formatPairs), [['0=1'], ['1=2'], ['2=3']]);
    const { views } = await runMapTask(1);
    assert.deepEqual([views.map(formatPairs), views[0].output?.trim()], [[['0=4']], 'saw 4']);
  });

  it('attributes a failure to its record, even if cleanup also throws', async () => {
    const job = createJob('Numbers', '1\nx\n3\ny\n', { conf: { 'cleanup.throws': 'true' } });
    await planJob(job);
    const { failure, views } = await runMapTask();
    const { inMapper, split, record, path: file, offset, input, frames, message } = failure!;
    assert.deepEqual([inMapper, split, record, file, offset, input], ['map', 0, 1, job.paths[0], 2, 'x']);
    assert.match(message, /NumberFormatException/);
    assert.match(
      fs.readFileSync(MAPREDUCE_MAPPERS_PATH, 'utf8').split('\n')[frames![0].line - 1],
      /parseInt/,
    );
    assert.deepEqual(
      views.map((view) => view.failure),
      [undefined, failure],
    );
    const continuedResult = await runMapTask(
      0,
      { mode: 'skip', limit: ALL_RECORDS },
      { continuesOnError: true },
    );
    assert.deepEqual(
      continuedResult.failures.map((recordFailure) => [recordFailure.record, recordFailure.input]),
      [
        [1, 'x'],
        [3, 'y'],
      ],
    );
    assert.deepEqual(
      [continuedResult.failure?.inMapper, continuedResult.failure?.record],
      ['cleanup', undefined],
    );
  });

  it('distinguishes cleanup from the last record if the Mapper overrides run', async () => {
    await planJob(createJob('RecordPairs', 'a\nb\nc\nd\ne\n'));
    const { views, cleanup } = await runMapTask();
    assert.deepEqual(
      [views.map(formatPairs), formatPairs(cleanup)],
      [[[], ['a=b'], [], ['c=d']], ['end=(null)']],
    );
    await planJob(createJob('RecordPairs', 'a\nb\nbad1\nbad2\nc\n'));
    const failedResult = await runMapTask(0, { mode: 'text', limit: ALL_RECORDS });
    assert.deepEqual([failedResult.failure?.record, failedResult.recordIndexes], [2, [-1, 1]]);
    const continuedResult = await runMapTask(0, VIEW_REQUEST, { continuesOnError: true });
    assert.deepEqual(
      [continuedResult.failures.map(({ input }) => input), continuedResult.failure],
      [['bad1', 'bad2'], undefined],
    );
  });

  it('ends the thread of an abandoned task', async () => {
    await planJob(createJob('FaultInjecting', 'a\nb\n'));
    const [closedCursor, abandonedCursor] = [await plannedJob.openMapper(0), await plannedJob.openMapper(0)];
    await closedCursor.read({ ...VIEW_REQUEST, limit: 1 });
    assert.deepEqual(formatPairs((await abandonedCursor.read({ ...VIEW_REQUEST, limit: 1 })).views![0]), [
      '0=2',
    ]);
    await closedCursor.close();
    await planJob(createJob('FaultInjecting', 'a\n'));
    assert.deepEqual((await runMapTask()).views.map(formatPairs), [['0=1']]);
  });

  it("writes nothing through Hadoop's file systems", async () => {
    const job = createJob('Writes', 'a\n');
    const directory = path.dirname(job.paths[0]);
    await planJob({ ...job, conf: { 'mapreduce.output.fileoutputformat.outputdir': `${directory}/out` } });
    const { views, failure } = await runMapTask();
    assert.deepEqual([failure, views.map(formatPairs)], [undefined, [['0=a']]]);
    assert.deepEqual(fs.readdirSync(directory).sort(), ['in.txt', 'kept.txt']);
  });

  it("selects the built-in format that matches the Mapper's API", async () => {
    assert.equal((await runtime.planJob(createJob(MAPRED_MAPPER_PATH, 'a\n'))).plan.api, 'mapred');
    const format = 'org.apache.hadoop.mapred.TextInputFormat';
    await assert.rejects(runtime.planJob(createJob('Words', '', { format })), /uses the mapreduce API/);
  });

  it('reports why a Mapper cannot be run', async () => {
    await assert.rejects(
      runtime.planJob(createJob(MAPREDUCE_MAPPERS_PATH, '')),
      /several Mappers: Cached, FaultInjecting, Ids/,
    );
    await assert.rejects(runtime.planJob(createJob('Absent', '')), /Absent is not on the class path/);
    await assert.rejects(runtime.planJob(createJob('MapreduceMappers', '')), /not a concrete Mapper/);
    for (const format of ['spark.read.text', '/reader.ts'])
      await assert.rejects(
        createRuntime(createJob('Words', '', { format }), runtimeOptions),
        /cannot run on the JVM/,
      );
  });

  it('is recompiled after its source is saved', async () => {
    const generateMapperSource = (text: string) =>
      `public class M extends org.apache.hadoop.mapreduce.Mapper<Object, Object, Object, Object> {
        protected void map(Object k, Object v, Context c) throws java.io.IOException, InterruptedException { c.write(v, "${text}"); } }`;
    const file = path.join(createTempDirectory(), 'M.java');
    for (const text of ['old', 'new']) {
      fs.writeFileSync(file, generateMapperSource(text));
      await planJob(createJob(file, 'a\n', { project: undefined }), { reload: true });
      assert.deepEqual((await runMapTask()).views.map(formatPairs), [[`a=${text}`]]);
    }
  });

  for (const [defect, expectedMessage] of Object.entries({
    loop: /Mapper timed out/,
    emit: /Mapper emitted [\d,]+ key-value pairs/,
    print: /Mapper was terminated because its console output/,
    exit: /Mapper called System.exit/,
  }))
    it(`is stopped if map does not return: ${defect}`, async () => {
      await planJob(createJob('FaultInjecting', `a\n${defect}\n`));
      const { failure, views } = await runMapTask();
      assert.match(failure!.message, expectedMessage);
      assert.deepEqual(
        [failure!.kind === 'stopped', failure!.record, failure!.input, views.length],
        [true, 1, defect, 2],
      );
      assert.equal(failure!.frames![0].path, MAPREDUCE_MAPPERS_PATH);
    });

  describe('from the command line', () => {
    function runMapCommand(text: string, ...args: string[]) {
      const classpath = runtimeOptions.classpath!.join(path.delimiter);
      const cwd = createTempDirectory({ 'in.txt': text });
      return spawnSync(process.execPath, [CLI, 'map', 'in.txt', '--classpath', classpath, ...args], {
        cwd,
        encoding: 'utf8',
      });
    }

    it('prints JSON lines, and counters on standard error', () => {
      const { stdout, stderr, status } = runMapCommand(
        'a\n',
        '--mapper',
        `${MAPREDUCE_MAPPERS_PATH}#Words`,
        '--json',
      );
      assert.deepEqual(stdout.trim().split('\n'), [
        '{"split":0,"key":"file null","value":"0"}',
        '{"split":0,"record":0,"key":"a","value":"0"}',
        '{"split":0,"key":"words","value":"1"}',
      ]);
      assert.match(stderr, /MAP_OUTPUT_RECORDS=3\n/);
      assert.equal(status, 0);
    });

    it('lists the failures of every split', () => {
      const { stdout, status } = runMapCommand(
        'x\n1\n2\ny\n',
        '--mapper',
        `${MAPREDUCE_MAPPERS_PATH}#Numbers`,
        '--failures',
        '--json',
        '-D',
        `${MAX_SPLIT_SIZE_KEY}=4`,
      );
      const failures = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      assert.deepEqual(
        failures.map(({ split, offset, input }) => [split, offset, input]),
        [
          [0, 0, 'x'],
          [1, 6, 'y'],
        ],
      );
      assert.equal(status, 2);
    });

    it('uses the Mapper class in the configuration, and fails if none is specified', () => {
      const mapperFlags = [
        '-D',
        'mapred.mapper.class=org.apache.hadoop.mapred.lib.InverseMapper',
        '-D',
        'mapreduce.job.reduces=0',
      ];
      assert.equal(runMapCommand('a\nb\n', ...mapperFlags, '--limit', '1').stdout, 'a\t0\n');
      assert.match(runMapCommand('a\n').stderr, /No Mapper is specified/);
    });
  });
});
