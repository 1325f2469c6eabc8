import { readRange } from '../../../io/fs-data-input-stream';
import { createCorruptionError } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { decodeAllChunks } from '../encodings/compression';
import { OrcStream, RowIndexPositions, type OrcFileContext } from '../encodings/stream';
import { ProtobufMessage } from './protobuf-message';
import type { OrcStripe } from './tail';
import { getZoneOffsetFunction, type ZoneOffsetFunction } from './time-zone';

export const STREAM_KINDS = { present: 0, data: 1, length: 2, dictionaryData: 3, secondary: 5, rowIndex: 6 };
type OrcStreamKind = keyof typeof STREAM_KINDS;

const STRIPE_FOOTER_FIELDS = { streams: 1, columns: 2, writerTimezone: 3 };
const STREAM_FIELDS = { kind: 1, column: 2, length: 3 };
const ENCODING_FIELDS = { kind: 1, dictionarySize: 2 };
const [INDEX_ENTRY_FIELD, ENTRY_POSITIONS_FIELD] = [1, 1];

export interface OrcColumnEncoding {
  version: 1 | 2;
  /** The number of dictionary entries. Set only for a dictionary-encoded column. */
  dictionarySize?: number;
}

/**
 * The contents of a stripe footer: the byte range of each stream, the encoding of each column and the
 * writer's time zone.
 */
export class StripeLayout {
  readonly getZoneOffset: ZoneOffsetFunction;
  private readonly streamRanges = new Map<string, [start: number, end: number]>();
  private readonly encodings: ProtobufMessage[];

  constructor(
    source: OrcFileContext,
    readonly stripe: OrcStripe,
  ) {
    const footerStart = stripe.start + stripe.length - stripe.footerLength;
    const footer = new ProtobufMessage(
      decodeAllChunks(readRange(source.file, footerStart, stripe.footerLength), source.compression),
    );
    let offset = stripe.start;
    for (const stream of footer.getMessages(STRIPE_FOOTER_FIELDS.streams)) {
      const [kind, columnId, length] = Object.values(STREAM_FIELDS).map(
        (fieldNumber) => stream.getNumber(fieldNumber) ?? 0,
      );
      this.streamRanges.set(`${columnId} ${kind}`, [offset, offset + length]);
      offset += length;
    }
    if (offset > footerStart)
      throw createCorruptionError(
        `the streams of a stripe end at offset ${offset}, past the stripe footer at offset ${footerStart}`,
      );
    this.encodings = footer.getMessages(STRIPE_FOOTER_FIELDS.columns);
    this.getZoneOffset = getZoneOffsetFunction(footer.getString(STRIPE_FOOTER_FIELDS.writerTimezone) ?? '');
  }

  /** The approximate memory usage in bytes. */
  get estimatedBytes(): number {
    return 500 * this.streamRanges.size;
  }

  getStreamRange(columnId: number, kind: OrcStreamKind): [start: number, end: number] | undefined {
    return this.streamRanges.get(`${columnId} ${STREAM_KINDS[kind]}`);
  }

  /** Returns the byte ranges of the column's streams, excluding the row index. */
  getValueRanges(columnId: number): [start: number, end: number][] {
    const kinds = (Object.keys(STREAM_KINDS) as OrcStreamKind[]).filter((kind) => kind !== 'rowIndex');
    return kinds.map((kind) => this.getStreamRange(columnId, kind)).filter((range) => range !== undefined);
  }

  getEncoding(columnId: number): OrcColumnEncoding {
    const encoding = this.encodings.at(columnId);
    const kind = encoding?.getNumber(ENCODING_FIELDS.kind) ?? 0;
    if (!encoding || kind > 3)
      throw createCorruptionError(`the encoding of column ${columnId} is missing or unknown`);
    const dictionarySize =
      kind % 2 === 1 ? (encoding.getNumber(ENCODING_FIELDS.dictionarySize) ?? 0) : undefined;
    return { version: kind < 2 ? 1 : 2, dictionarySize };
  }
}

/** The streams of one column. Open the streams in the order in which the row index lists their positions. */
export class OrcColumnStreams {
  readonly encoding: OrcColumnEncoding;
  readonly positions: RowIndexPositions;

  /** `entryIndex` selects the row index entry at which reading starts. */
  constructor(
    readonly source: OrcFileContext,
    readonly layout: StripeLayout,
    readonly columnId: number,
    private readonly entryIndex: number,
  ) {
    this.encoding = layout.getEncoding(columnId);
    this.positions = new RowIndexPositions(entryIndex > 0 ? this.readPositions() : undefined);
  }

  private readPositions(): number[] {
    const { file, cache, compression } = this.source;
    const [start, end] = this.layout.getStreamRange(this.columnId, 'rowIndex') ?? [0, 0];
    checkLimit('footerBytes', end - start);
    const readRowIndex = (): ProtobufMessage =>
      new ProtobufMessage(decodeAllChunks(readRange(file, start, end - start), compression));
    const entry = cache
      .getOrCompute(`index ${start}`, readRowIndex, () => 8 * (end - start))
      .getOccurrences(INDEX_ENTRY_FIELD)
      .at(this.entryIndex);
    if (!entry)
      throw createCorruptionError(`the row index of column ${this.columnId} has no entry ${this.entryIndex}`);
    return new ProtobufMessage(entry).getNumbers(ENTRY_POSITIONS_FIELD);
  }

  /** Opens the stream of `kind`. A missing stream is read as empty, because writers omit empty streams. */
  openStream(kind: OrcStreamKind, positions = this.positions): OrcStream {
    const [start, end] = this.layout.getStreamRange(this.columnId, kind) ?? [0, 0];
    return new OrcStream(this.source, `${this.columnId} ${kind}`, start, end, positions);
  }
}
