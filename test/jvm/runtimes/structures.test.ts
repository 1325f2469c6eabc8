// Export of a reader's structured values as JSON Lines and CSV. The Java bridge has a separate traversal,
// which must produce the same output.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parseCsv } from '../../support/csv';
import { runCli } from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { createTempDirectory } from '../../support/tools';

describeForEachLanguage("Export of a reader's structured values", ({ getReaderPath, runtimeOptions }) => {
  function runRecordsCommand(readerName: string, input: string | Buffer, ...args: string[]) {
    const cwd = createTempDirectory({ in: input });
    const classpathFlags = runtimeOptions.classpath
      ? ['--classpath', runtimeOptions.classpath.join(path.delimiter)]
      : [];
    const result = runCli(
      ['records', 'in', '--format', getReaderPath(readerName), ...classpathFlags, ...args],
      { cwd },
    );
    return { ...result, readCsv: () => parseCsv(fs.readFileSync(path.join(cwd, 'out.csv'), 'latin1')) };
  }
  const longListJson = `[${new Array(1000).fill(7)}]`;

  it('writes both the text and a structured row in JSON Lines', () => {
    const { stdout, parseJsonLines } = runRecordsCommand('MixedTypeInputFormat', 'a\x7f"\n', '--json');
    assert.match(parseJsonLines()[0].value, /^\{id=9223372036854775807, price=1.5,/);
    assert.equal(
      stdout.slice(stdout.indexOf(',"row":')),
      ',"row":{"id":9223372036854775807,"price":1.5,"sold":true,"note":null,"raw":"Af8=","line":"a\\u007f\\"",' +
        `"sizes":[1,2],"stock":{"a":3},"maker":{"name":"x"},"many":${longListJson}}}\n`,
    );
  });

  it('writes one CSV column per field, and preserves the bytes of a Text', () => {
    assert.deepEqual(
      runRecordsCommand(
        'MixedTypeInputFormat',
        Buffer.from('M\xfcller', 'latin1'),
        '--output',
        'out.csv',
      ).readCsv(),
      [
        'split key id price sold note raw line sizes stock maker many'.split(' '),
        [
          '0',
          '1',
          '9223372036854775807',
          '1.5',
          'true',
          null,
          'Af8=',
          'M\xfcller',
          '[1,2]',
          '{"a":3}',
          '{"name":"x"}',
          longListJson,
        ],
      ],
    );
  });

  it("decodes each Text before escaping it, since a multi-byte character can end in a backslash's byte", () => {
    const [{ row }] = runRecordsCommand(
      'MixedTypeInputFormat',
      Buffer.of(0x95, 0x5c),
      '--json',
      '--charset',
      'shift_jis',
    ).parseJsonLines();
    assert.equal(row.line, '表');
  });

  it('writes values without truncation, and replaces a circular reference with a marker', () => {
    const createLinkedList = (length: number): unknown =>
      length === 0 ? null : { next: createLinkedList(length - 1) };
    const expectedRowsByShape = {
      plain: undefined,
      deep: createLinkedList(40),
      loop: { next: { next: '(circular)' } },
      shared: [createLinkedList(1), createLinkedList(1)],
      floats: ['NaN', '-Infinity', 0.1, 0.1],
      pairs: [[1, ['AP8=']]],
      times: ['2026-12-25T13:05:00.25Z', '2026-12-25T13:05:00Z'],
      long: new Array(5000).fill(0),
    };
    const jsonLines = runRecordsCommand(
      'NestedValueInputFormat',
      Object.keys(expectedRowsByShape).join('\n'),
      '--json',
    ).parseJsonLines();
    assert.deepEqual(
      jsonLines.map(({ row }) => row),
      Object.values(expectedRowsByShape),
    );
  });

  it('writes a value that has no fields to the value column', () => {
    assert.deepEqual(
      runRecordsCommand('NestedValueInputFormat', 'plain\nloop\npairs\n', '--output', 'out.csv').readCsv(),
      [
        ['split', 'key', 'value', 'next'],
        ['0', '0', 'text', null],
        ['0', '6', null, '{"next":"(circular)"}'],
        ['0', '11', '[[1,["AP8="]]]', null],
      ],
    );
  });

  it('fails after the preceding records if a value exceeds the depth or size limit, except in TSV', () => {
    for (const shape of ['too-deep', 'too-long']) {
      const { status, parseJsonLines, stderr } = runRecordsCommand(
        'NestedValueInputFormat',
        `loop\n${shape}\n`,
        '--json',
      );
      assert.deepEqual([status, parseJsonLines().length], [2, 1]);
      assert.match(stderr, /limit of .* or 256 nesting levels.*split 0, record 1.*as TSV/s);
    }
    assert.equal(runRecordsCommand('NestedValueInputFormat', 'too-deep\n').stdout, '0\tlist node\n');
  });
});
