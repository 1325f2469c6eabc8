// Tests an S3 prefix in which one object can be listed but not read.
import assert from 'node:assert/strict';
import type { WorkerEvent } from '../../../../src/common/protocol/messages';
import { WorkerSupervisor } from '../../../../src/worker/supervisor';
import { encodeAvroFile } from '../../../support/avro';
import { RUNTIME_OPTIONS } from '../../../support/jobs';
import { sendError, startMockS3, stopS3Mocks } from '../../../support/mock-s3';
import { getCredentialsEnvironment } from '../../../support/s3';
import { waitUntil } from '../../../support/tools';

const OBJECT_NAMES = ['a', 'b', 'c'];
const createLines = (name: string) => [`${name}-first`, `${name}-second`];
const encodeText = (name: string) => `${createLines(name).join('\n')}\n`;
const encodeRows = (name: string) =>
  encodeAvroFile(
    { type: 'record', name: 'Line', fields: [{ name: 'line', type: 'string' }] },
    createLines(name).map((line) => ({ line })),
  );

describe('Preview of an S3 prefix with an access-denied object', () => {
  let worker: WorkerSupervisor;
  let events: WorkerEvent[];

  async function startServer(
    encodeObject: (name: string) => string | Buffer,
    deniedName: string,
    names = OBJECT_NAMES,
  ) {
    const server = await startMockS3(
      Object.fromEntries(names.map((name) => [`in/${name}`, encodeObject(name)])),
      ({ key }, response) => key.startsWith(`in/${deniedName}`) && sendError(response, 403, 'AccessDenied'),
    );
    events = [];
    worker = new WorkerSupervisor((event) => events.push(event), getCredentialsEnvironment(server.endpoint));
    return server;
  }
  const openJob = (format: string, { paths = ['s3://lake/in'], detect = false } = {}) => {
    const job = { paths, format, conf: { 'spark.sql.files.minPartitionNum': '1' } };
    return worker.call('open', {
      job,
      runtimeOptions: RUNTIME_OPTIONS,
      generation: 1,
      reload: false,
      detect,
    });
  };
  const runQuery = (name: string, ...args: unknown[]) => worker.call('query', 1, { name, args });
  const getCounts = () => events.findLast((event) => event.type === 'counts')?.counts;

  afterEach(() => {
    worker.dispose();
    stopS3Mocks();
  });

  const FORMATS = [
    ['TextInputFormat', encodeText, 3],
    ['CombineTextInputFormat', encodeText, 1],
    ['AvroKeyInputFormat', encodeRows, 3],
    ['spark.read.avro', encodeRows, 1],
  ] as const;
  for (const [format, encodeObject, splitCount] of FORMATS) {
    for (const deniedName of ['a', 'b']) {
      it(`shows the other splits and records of ${format} when in/${deniedName} is denied`, async () => {
        const deniedPath = `s3://lake/in/${deniedName}`;
        await startServer(encodeObject, deniedName);
        const { summary } = await openJob(format);
        const { rows } = summary.page;
        assert.deepEqual(
          rows
            .flatMap(({ record }) => JSON.stringify(record)?.match(/\w-(?:first|second)/)?.[0] ?? [])
            .sort(),
          OBJECT_NAMES.filter((name) => name !== deniedName).flatMap(createLines),
        );
        assert.deepEqual(
          rows.flatMap(({ failure }) => failure?.path ?? []),
          [deniedPath],
        );
        assert.equal((await runQuery('map', 0, splitCount)).length, splitCount);
        const splits = await runQuery('splits', 0, splitCount);
        const deniedSplit = splits.find(({ parts }) => parts.some(({ path }) => path === deniedPath));
        for (const { index, parts } of splits) {
          assert.equal((await runQuery('file', index)).path, parts[0].path);
          for (const part of parts.keys()) await runQuery('boundary', index, part);
        }
        const page = await runQuery('page', { path: deniedPath, byte: 0 }, 0, 10);
        assert.equal(page.rows[page.targetIndex].split, deniedSplit.index);

        await waitUntil('the count to finish', () => getCounts()?.isFinished);
        const { recordCount, unreachedRecordCount, footerRowCount, failure } = getCounts()!;
        assert.deepEqual(
          [recordCount + unreachedRecordCount!, footerRowCount, failure!.path],
          [4, undefined, deniedPath],
        );
        assert.match(failure!.message, /Access is denied/);
      });
    }
  }

  it('detects the format from the next readable object', async () => {
    const { runCli } = await startServer(encodeRows, 'a');
    const { detected } = await openJob('TextInputFormat', { detect: true });
    assert.deepEqual([detected?.format, detected?.sourceFile.path], ['AvroKeyInputFormat', 's3://lake/in/b']);
    const { status, stdout, stderr } = await runCli(['count', 's3://lake/in', '--json']);
    const counts = stdout.match(/(?<="records":)\d+/g)!.map(Number);
    assert.deepEqual([status, counts], [2, [0, 2, 2]]);
    assert.match(stderr, /Access is denied.*\n.*s3:\/\/lake\/in\/a/);
  });

  it('fails planning when job submission requires access to the denied object', async () => {
    await startServer(encodeText, 'b');
    const explicitPathOptions = { paths: OBJECT_NAMES.map((name) => `s3://lake/in/${name}`) };
    for (const openResult of [
      await openJob('NLineInputFormat'),
      await openJob('TextInputFormat', explicitPathOptions),
    ])
      assert.deepEqual(
        [openResult.failure.path, openResult.failure.hadoop],
        ['s3://lake/in/b', 'AccessDeniedException'],
      );
  });

  it('limits the requests for the remaining objects of a combined split until the user consents', async () => {
    const names = [...Array.from({ length: 300 }, (_, index) => `a${index}`), 'b'];
    const { requests } = await startServer(encodeText, 'a', names);
    const { summary } = await openJob('CombineTextInputFormat');
    assert.equal(summary.page.rows.length, 1);
    assert.ok(new Set(requests.map(({ key }) => key)).size < 100);
    await runQuery('download', {});
    const { rows } = await runQuery('page', { split: 0, ordinal: 0 }, 0, 10);
    assert.deepEqual(
      rows.flatMap(({ record }) => record?.value.bytes ?? []),
      createLines('b'),
    );
  });
});
