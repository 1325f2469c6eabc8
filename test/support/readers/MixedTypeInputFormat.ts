// Returns mixed-type values, with keys of the class that property `key` selects. Same as the Java class.
import * as api from 'inputformat-preview';

const KEY_FACTORIES: Record<string, (isFirst: boolean) => unknown> = {
  byte: () => new api.ByteWritable(1),
  short: () => new api.ShortWritable(1),
  int: () => new api.IntWritable(1),
  long: () => new api.LongWritable(1),
  vint: () => new api.VIntWritable(1),
  vlong: () => new api.VLongWritable(1),
  primitive: () => 1.5,
  double: () => new api.DoubleWritable(1),
  text: () => new api.Text('1'),
  null: () => api.NullWritable.get(),
  offset: (isFirst) => (isFirst ? new api.IntWritable(0) : new api.Text('4')),
};

export default class MixedTypeInputFormat extends api.FileInputFormat<unknown, unknown> {
  createRecordReader(_split: api.InputSplit, context: api.TaskAttemptContext) {
    const lineReader = new api.LineRecordReader();
    const createKey = KEY_FACTORIES[context.getConfiguration().get('key', 'long')];
    return {
      initialize: lineReader.initialize.bind(lineReader),
      nextKeyValue: () => lineReader.nextKeyValue(),
      getProgress: () => lineReader.getProgress(),
      close: () => lineReader.close(),
      getCurrentKey: () => createKey(lineReader.getCurrentKey().get() === 0),
      getCurrentValue: () => ({
        id: 2n ** 63n - 1n,
        price: 1.5,
        sold: true,
        note: null,
        raw: Uint8Array.of(1, 255),
        line: lineReader.getCurrentValue(),
        sizes: [1, 2],
        stock: new Map([['a', new api.IntWritable(3)]]),
        maker: { name: 'x' },
        many: Array.from({ length: 1000 }, () => 7),
      }),
    };
  }
}
