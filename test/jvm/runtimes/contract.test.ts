// The contract of every runtime that runs user code.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { toFailure } from '../../../src/common/errors';
import { getCompileErrors } from '../../../src/common/failure';
import { getCellFields } from '../../../src/common/formatting/values';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { MapTaskStepper } from '../../../src/features/preview/stepper';
import { countSplit, withReader } from '../../../src/features/scan/split-reader';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import {
  createJobForContent,
  getFindingIds,
  getValues,
  readAllRecords,
  runCli,
  RUNTIME_OPTIONS,
  withRuntime,
} from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { findDescendants, listProcesses } from '../../support/processes';
import { CLI, createTempDirectory, itOnUnix, waitUntil } from '../../support/tools';

const INPUT = 'first line\nsecond\nboom\nlast\n';
const VALUES_BEFORE_FAILURE = ['{line=first line, length=10}', '{line=second, length=6}'];

describeForEachLanguage('A custom reader', ({ name, getReaderPath, runtimeOptions }) => {
  const sourcePath = getReaderPath('FaultInjectingInputFormat');
  const createJob = (defect: string, conf = {}) =>
    createJobForContent(INPUT, sourcePath, { fault: defect, ...conf });
  const getFormatFlags = () => [
    '--format',
    sourcePath,
    ...(runtimeOptions.classpath ? ['--classpath', runtimeOptions.classpath.join(path.delimiter)] : []),
  ];
  // The time to exhaust the heap depends on the machine, so only the hang test uses the short timeout.
  let runtime: Runtime;
  let shortTimeoutRuntime: Runtime;
  before(async () => {
    runtime = await createRuntime(createJob(''), {
      ...RUNTIME_OPTIONS,
      ...runtimeOptions,
      timeoutSeconds: 50,
    });
    shortTimeoutRuntime = await createRuntime(createJob(''), {
      ...RUNTIME_OPTIONS,
      ...runtimeOptions,
      timeoutSeconds: 3,
    });
  });
  after(() => runtime?.dispose());
  after(() => shortTimeoutRuntime?.dispose());

  it('returns its splits and records, which are captured before the objects are reused', async () => {
    const result = await readAllRecords(runtime, createJob('', { [SPLIT_MAXSIZE]: 15 }));
    assert.deepEqual(
      result.splits.map(({ parts: [{ start, length }], hosts }) => [start, length, hosts]),
      [
        [0, 15, ['localhost']],
        [15, 13, ['localhost']],
      ],
    );
    assert.deepEqual(
      result.records.map(({ split, key }) => [split, key]),
      [
        [0, '0'],
        [0, '11'],
        [1, '18'],
        [1, '23'],
      ],
    );
    assert.deepEqual(getValues(result).slice(0, 2), VALUES_BEFORE_FAILURE);
    assert.deepEqual(getFindingIds(result), []);
  });

  it('supports skipping, and reports fields, byte ranges and progress', async () => {
    const plannedJob = await runtime.planJob(createJob(''));
    const [{ value, range, progress }] = await withReader(plannedJob, 0, undefined, (cursor) =>
      cursor.skipToRecord(1).then(() => cursor.readViews(1, 100)),
    );
    assert.deepEqual(getCellFields(value), [
      ['line', 'second'],
      ['length', '6'],
    ]);
    assert.deepEqual([range?.start, range?.end, Number(progress).toFixed(3)], [11, 18, (18 / 28).toFixed(3)]);
  });

  it('can be stepped through, with console output attributed to the call that printed it', async () => {
    const plannedJob = await runtime.planJob(createJob('print'));
    const steps = await new MapTaskStepper(plannedJob).runSteps(0, 100, true);
    const expected = [
      ['initialize', 'initializing'],
      ...['first line', 'second', 'boom', 'last'].map((line) => ['nextKeyValue', `read ${line}`]),
      ['nextKeyValue', undefined],
      ['close', undefined],
    ];
    assert.deepEqual(
      steps.map(({ call, output }) => [call, output?.trim()]),
      expected,
    );
  });

  it('has an exception reported with its split, record, input and source line, after the preceding records', async () => {
    const result = await readAllRecords(runtime, createJob('throw'));
    const { message, split, record, offset, input, frames } = result.failure!;
    assert.deepEqual(getValues(result), VALUES_BEFORE_FAILURE);
    assert.match(message, /injected fault/);
    assert.deepEqual([split, record, offset, input, frames![0].path], [0, 2, 18, 'boom\n', sourcePath]);
    assert.match(fs.readFileSync(sourcePath, 'utf8').split('\n')[frames![0].line - 1], /injected fault/);
    assert.equal((await countSplit(result.plannedJob!, 0)).recordCount, 2);
  });

  const messagesByDefect = {
    hang: /timed out after 3 s without progress/,
    exit: /exited: \w+\.exit/,
    kill: /exited/,
    oom: /out of memory/,
    flood: /console output exceeded 16 MiB/,
  };
  for (const [defect, expectedMessage] of Object.entries(messagesByDefect)) {
    it(`is stopped after the preceding records on the "${defect}" defect, and can be run again`, async () => {
      const testedRuntime = defect === 'hang' ? shortTimeoutRuntime : runtime;
      const result = await readAllRecords(testedRuntime, createJob(defect));
      assert.deepEqual(getValues(result), VALUES_BEFORE_FAILURE);
      assert.match(result.failure!.message, expectedMessage);
      assert.deepEqual(
        [result.failure!.split, result.failure!.record, result.failure!.kind === 'stopped'],
        [0, 2, true],
      );
      if (defect === 'hang') {
        const { path: file, line } = result.failure!.frames![0];
        assert.match(fs.readFileSync(file, 'utf8').split('\n')[line - 1], /hang/);
      }
      assert.equal((await readAllRecords(testedRuntime, createJob(''))).records.length, 4);
    });
  }

  const findingIdsByDefect = {
    stale: 'stale-record',
    tail: 'stale-bytes',
    leak: 'stream-leaked',
    gap: 'split-gap',
    progress: 'bad-progress',
    'no-records': 'no-records',
  };
  for (const [defect, id] of Object.entries(findingIdsByDefect)) {
    it(`produces the finding ${id}`, async () =>
      assert.deepEqual(getFindingIds(await readAllRecords(runtime, createJob(defect))), [id]));
  }

  it('produces no finding for input with repeated content', async () => {
    assert.deepEqual(
      getFindingIds(
        await readAllRecords(
          runtime,
          createJobForContent('the same tail\nthe same tail\nsame tail\ntail\n', sourcePath, {
            fault: 'stale',
          }),
        ),
      ),
      [],
    );
  });

  it('is reloaded after a save, with compile errors reported at their source lines', async () => {
    const copyPath = path.join(createTempDirectory(), path.basename(sourcePath));
    const originalSource = fs.readFileSync(sourcePath, 'utf8');
    const job = createJobForContent(INPUT, copyPath, { fault: 'throw' });
    fs.writeFileSync(copyPath, originalSource);
    const reloadReader = async (reloadingRuntime: Runtime, text: string) => {
      fs.writeFileSync(copyPath, text);
      return reloadingRuntime
        .planJob(job, { reload: true })
        .then(async (plannedJob) => (await countSplit(plannedJob, 0)).failure!, toFailure);
    };
    await withRuntime(
      job,
      async (reloadingRuntime) => {
        assert.equal((await reloadReader(reloadingRuntime, originalSource)).record, 2);
        const compileErrors = getCompileErrors(
          await reloadReader(
            reloadingRuntime,
            originalSource.replace('lineReader.close()', 'lineReader.close())'),
          ),
        );
        assert.deepEqual(
          [compileErrors![0].path, compileErrors![0].line],
          [copyPath, originalSource.split('\n').findIndex((line) => line.includes('lineReader.close()')) + 1],
        );
        assert.equal(
          (await reloadReader(reloadingRuntime, originalSource.replaceAll('boom', 'last'))).record,
          3,
        );
      },
      runtimeOptions,
    );
  });

  it('prints to standard error only', () => {
    const { stdout, stderr } = runCli([
      'records',
      createJob('').paths[0],
      ...getFormatFlags(),
      '-D',
      'fault=print',
    ]);
    assert.equal(stdout.split('\n').length, 5);
    assert.equal(stderr, 'initializing\nread first line\nread second\nread boom\nread last\n');
  });

  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    itOnUnix(`does not outlive a command that receives ${signal}`, async () => {
      const command = spawn(process.execPath, [
        CLI,
        'records',
        createJob('').paths[0],
        ...getFormatFlags(),
        '-D',
        'fault=hang',
        '--timeout',
        '4',
      ]);
      const { pid } = (await waitUntil(`the ${name} process`, () =>
        findDescendants(command.pid!).find((child) => /reader-host|bridge\.Bridge/.test(child.command)),
      ))!;
      await new Promise((resolve) => setTimeout(resolve, 1500));
      command.kill(signal);
      await waitUntil(
        'the reader process to exit',
        () => !listProcesses().some((processInfo) => processInfo.pid === pid),
        6000,
      );
    });
  }

  it('does not run if allowCode is false', async () => {
    await assert.rejects(
      createRuntime(createJob(''), { ...RUNTIME_OPTIONS, allowCode: false }),
      /untrusted workspace/,
    );
  });
});
