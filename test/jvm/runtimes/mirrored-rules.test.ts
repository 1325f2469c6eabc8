// Logic that the Java bridge duplicates. The TypeScript and Java implementations must return the same
// results.
import assert from 'node:assert/strict';
import { createScalar } from '../../../src/common/data/value';
import type { ExportFormat } from '../../../src/common/protocol/messages';
import { createEncoder } from '../../../src/features/export/encoders/create-encoder';
import { readRecordBatches } from '../../../src/features/scan/read-records';
import { withReader } from '../../../src/features/scan/split-reader';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { createJobForContent, RUNTIME_OPTIONS } from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';

describeForEachLanguage('Logic that the Java bridge duplicates', ({ getReaderPath, runtimeOptions }) => {
  const createJob = (key: string) =>
    createJobForContent('one\ntwo\n', getReaderPath('MixedTypeInputFormat'), { key });
  let runtime: Runtime;
  before(async () => {
    runtime = await createRuntime(createJob('long'), { ...RUNTIME_OPTIONS, ...runtimeOptions });
  });
  after(() => runtime?.dispose());

  const KINDS_BY_KEY_TYPE = {
    byte: 'number',
    short: 'number',
    int: 'number',
    long: 'number',
    vint: 'number',
    vlong: 'number',
    primitive: 'number',
    double: 'other',
    text: 'text',
    null: 'null',
  };
  for (const [key, kind] of Object.entries(KINDS_BY_KEY_TYPE)) {
    it(`classifies the key type "${key}" as ${kind}`, async () => {
      const plannedJob = await runtime.planJob(createJob(key));
      const { files } = plannedJob.plan;
      const { runs } = await withReader(plannedJob, 0, undefined, (cursor) =>
        cursor.read({ mode: 'text', limit: 2 }),
      );
      assert.deepEqual(runs, [{ startIndex: 0, path: files[0].path, key: kind, value: 'other' }]);
    });
  }

  it('preserves the bytes of a nested Text in JSON, and formats the value as Java does', async () => {
    const plannedJob = await runtime.planJob(
      createJobForContent(Buffer.from('M\xfcller', 'latin1'), getReaderPath('MixedTypeInputFormat')),
    );
    for await (const records of readRecordBatches(plannedJob, {}, 'text')) {
      const encodeRecords = (form: ExportFormat, charset?: string) =>
        Buffer.concat(
          Array.from(createEncoder(form, { charset }).encode(records), (chunk) => Buffer.from(chunk)),
        );
      const expectedPattern = /line=M\xfcller, sizes=\[1, 2], stock=\{a=3}/;
      assert.match(
        Buffer.from(JSON.parse(encodeRecords('jsonl').toString()).valueBase64, 'base64').toString('latin1'),
        expectedPattern,
      );
      assert.match(encodeRecords('tsv', 'latin1').toString(), expectedPattern);
      assert.ok(encodeRecords('tsv').includes('line=M\ufffdller,'));
      return;
    }
    assert.fail('readRecordBatches returned no batch.');
  });

  it('reports key increments only if all keys are increasing integers', async () => {
    const getKeyDeltas = async (key: string) => {
      const plannedJob = await runtime.planJob(createJob(key));
      return (await plannedJob.computeDigests({ selections: [{}] }))[0].keyDeltas;
    };
    assert.deepEqual(
      [
        await getKeyDeltas('offset'),
        await getKeyDeltas('long'),
        await getKeyDeltas('double'),
        await getKeyDeltas('null'),
      ],
      [{ max: 4, sum: 4, hasConsecutiveKeys: false }, undefined, undefined, undefined],
    );
  });

  it("returns a value's types and nesting, preserves 64-bit precision, and truncates a long list", async () => {
    const plannedJob = await runtime.planJob(createJob('long'));
    const [{ value }] = await withReader(plannedJob, 0, undefined, (cursor) => cursor.readViews(1, 20));
    const createIntegers = (...numbers: number[]) => numbers.map((number) => createScalar('integer', number));
    assert.deepEqual(value.structure, {
      type: 'struct',
      fields: [
        ['id', createScalar('integer', '9223372036854775807')],
        ['price', createScalar('float', 1.5)],
        ['sold', createScalar('boolean', true)],
        ['note', createScalar('null', null)],
        ['raw', createScalar('bytes', '01 ff')],
        ['line', createScalar('text', 'one')],
        ['sizes', { type: 'list', elements: createIntegers(1, 2) }],
        ['stock', { type: 'map', entries: [[createScalar('text', 'a'), createScalar('integer', 3)]] }],
        ['maker', { type: 'struct', fields: [['name', createScalar('text', 'x')]] }],
        [
          'many',
          { type: 'list', elements: createIntegers(...new Array(10).fill(7)), text: '[7, 7, 7, 7, 7, 7, 7' },
        ],
      ],
    });
  });
});
