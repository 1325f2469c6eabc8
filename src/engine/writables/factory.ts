import { t } from '@vscode/l10n';
import { createScalar } from '../../common/data/value';
import { InputError } from '../../common/errors';
import { DecodedWritable, type WritableDecoder } from './decoded-writable';
import { hashBytes } from './java-hash';
import { parseLayout } from './layout';
import { createSortedMapDecoder, type WritableProvider, createMapDecoder } from './map-writable';
import { createEnumSetDecoder, createObjectDecoder, decodePrimitiveArray } from './object-writable';
import * as primitives from './primitives';
import { BytesWritable, Text } from './text';
import { TypedBytesWritable } from './typed-bytes';
import { type BuiltinWritable, HADOOP_IO_PACKAGE_PREFIX } from './writable';

const WRITABLE_CLASSES = new Map<string, new () => BuiltinWritable>(
  [
    Text,
    BytesWritable,
    TypedBytesWritable,
    primitives.NullWritable,
    primitives.BooleanWritable,
    primitives.FloatWritable,
    primitives.DoubleWritable,
    primitives.ByteWritable,
    primitives.ShortWritable,
    primitives.IntWritable,
    primitives.LongWritable,
    primitives.VIntWritable,
    primitives.VLongWritable,
  ].map((WritableClass) => [new WritableClass().javaClass, WritableClass]),
);

const decodeMd5: WritableDecoder = (input) => {
  const digest = input.readView(16);
  return { value: createScalar('text', digest.toString('hex')), hash: digest.readInt32BE() };
};

const decodeUtf8: WritableDecoder = (input) => {
  const start = input.position;
  return {
    value: createScalar('text', input.readUTF()),
    hash: hashBytes(input.buffer.subarray(start + 2, input.position)),
  };
};

const DECODERS = new Map<string, (createWritable: WritableProvider) => WritableDecoder>([
  [`${HADOOP_IO_PACKAGE_PREFIX}MD5Hash`, (): WritableDecoder => decodeMd5],
  [`${HADOOP_IO_PACKAGE_PREFIX}UTF8`, (): WritableDecoder => decodeUtf8],
  [`${HADOOP_IO_PACKAGE_PREFIX}ArrayPrimitiveWritable`, (): WritableDecoder => decodePrimitiveArray],
  [`${HADOOP_IO_PACKAGE_PREFIX}MapWritable`, createMapDecoder],
  [`${HADOOP_IO_PACKAGE_PREFIX}SortedMapWritable`, createSortedMapDecoder],
  [`${HADOOP_IO_PACKAGE_PREFIX}ObjectWritable`, createObjectDecoder],
  [`${HADOOP_IO_PACKAGE_PREFIX}EnumSetWritable`, createEnumSetDecoder],
]);

/** The class name aliases that the oldest SequenceFiles use. */
const LEGACY_CLASS_NAMES = new Map([
  ['null', 'NullWritable'],
  ['long', 'LongWritable'],
  ['UTF8', 'UTF8'],
  ['MD5Hash', 'MD5Hash'],
]);

/**
 * Thrown for an unknown class inside a MapWritable or ObjectWritable. The serialized length of such a class
 * is unknown, so the enclosing value cannot be decoded.
 */
export class UnknownClassError extends InputError {
  constructor(readonly className: string) {
    super(t('The class {0} is not built in.', className), {
      remedy: t('Specify the field layout of the class.'),
    });
  }
}

/** Creates Writables by class name, for Hadoop's standard classes and for classes that have a layout. */
export class WritableFactory {
  private readonly layoutDecoders = new Map<string, WritableDecoder>();

  constructor(private readonly layouts: Readonly<Record<string, string>> = {}) {}

  /**
   * Returns the name under which the layout of `className` is registered: the qualified or the simple class
   * name.
   */
  findLayoutName(className: string): string | undefined {
    return [className, className.replace(/.*\./, ''), className.replace(/.*[.$]/, '')].find((name) =>
      Object.hasOwn(this.layouts, name),
    );
  }

  findFactory(className: string): (() => BuiltinWritable) | undefined {
    const layoutName = this.findLayoutName(className);
    if (layoutName !== undefined) return () => new DecodedWritable(className, this.parseLayout(layoutName));
    const name = LEGACY_CLASS_NAMES.has(className)
      ? HADOOP_IO_PACKAGE_PREFIX + LEGACY_CLASS_NAMES.get(className)!
      : className;
    const WritableClass = WRITABLE_CLASSES.get(name);
    if (WritableClass) return () => new WritableClass();
    const createDecoder = DECODERS.get(name);
    return (
      createDecoder && ((): BuiltinWritable => new DecodedWritable(name, createDecoder(this.createWritable)))
    );
  }

  private readonly createWritable: WritableProvider = (className) => {
    const factory = this.findFactory(className);
    if (!factory) throw new UnknownClassError(className);
    return factory();
  };

  parseLayout(name: string): WritableDecoder {
    const decoder =
      this.layoutDecoders.get(name) ??
      parseLayout(
        name,
        this.layouts[name],
        (type) => this.findFactory(type) ?? this.findFactory(HADOOP_IO_PACKAGE_PREFIX + type),
      );
    this.layoutDecoders.set(name, decoder);
    return decoder;
  }
}
