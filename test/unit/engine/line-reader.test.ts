import assert from 'node:assert/strict';
import { createDetachedConfiguration } from '../../../src/engine/conf/configuration';
import { BUFFER_SIZE } from '../../../src/engine/conf/keys';
import { createMemorySource, FSDataInputStream } from '../../../src/engine/io/fs-data-input-stream';
import { LineReader, Text } from '../../../src/library';

describe('LineReader', () => {
  const CONTENT = 'a|b\nc|d';
  const conf = createDetachedConfiguration({ [BUFFER_SIZE]: '5' });
  const cases: [string, (stream: FSDataInputStream) => LineReader, string, number][] = [
    ['no other argument', (stream) => new LineReader(stream), 'a|b', CONTENT.length],
    ['a delimiter', (stream) => new LineReader(stream, '|'), 'a', CONTENT.length],
    ['a delimiter and a buffer size', (stream) => new LineReader(stream, '|', 3), 'a', 3],
    ['a buffer size', (stream) => new LineReader(stream, 4), 'a|b', 4],
    ['a buffer size and a delimiter', (stream) => new LineReader(stream, 3, Buffer.from('|')), 'a', 3],
    ['a configuration', (stream) => new LineReader(stream, conf), 'a|b', 5],
    ['a configuration and a delimiter', (stream) => new LineReader(stream, conf, Buffer.from('|')), 'a', 5],
  ];
  for (const [description, createReader, expectedLine, expectedPosition] of cases) {
    it(`reads the first line and one buffer when constructed with ${description}`, () => {
      const stream = new FSDataInputStream(createMemorySource(Buffer.from(CONTENT)));
      const [reader, line] = [createReader(stream), new Text()];
      reader.readLine(line);
      assert.deepEqual([line.toString(), stream.getPos()], [expectedLine, expectedPosition]);
      reader.close();
    });
  }
});
