import type { FileInspection, FileRangeReader } from '../../common/data/inspection';
import type { ByteRange } from '../../common/data/records';
import type { InputFile } from '../../common/data/splits';
import type { RowGroup } from '../../common/data/table';

/** A split boundary, and the record of an earlier split that extends to or past that boundary. */
export interface BoundaryOverrun {
  /** The index of the split that starts at the boundary. */
  splitIndex: number;
  boundaryOffset: number;
  /** The index of the split that reads the record. */
  ownerSplitIndex: number;
  range: ByteRange;
}

/** Describes a file format. InputFormats that read the same file format share one descriptor. */
export interface FileFormatDescriptor {
  /**
   * Whether the records are the file's text unchanged, so that findings about the file's text apply to the
   * records.
   */
  readonly isText: boolean;
  /**
   * Whether the file format frames and compresses its records internally. If so, the file name suffix does
   * not select a codec, and framing bytes lie between records.
   */
  readonly isContainer: boolean;
  /** The name of the InputFormat that combines many such files into one split, if one exists. */
  readonly combineFormatName?: string;
  /** Returns whether a file with the name in `path` is splittable. */
  isSplittable(path: string): boolean;
  /**
   * Returns the names of the file format and of its InputFormat if `head`, the first bytes of a file, matches
   * this file format.
   */
  detectFormat?(head: Buffer): { name: string; format: string } | undefined;
  /**
   * Reads the metadata of a file that `detectFormat` matched. Returns undefined if the metadata is not valid
   * for this file format.
   */
  inspectFile?(file: InputFile, readBytes: FileRangeReader): Promise<FileInspection | undefined>;
  /**
   * Explains which split reads the record at a boundary, if this file format has a specific rule for
   * `overrun`.
   */
  explainBoundary?(overrun: BoundaryOverrun): string | undefined;
  /**
   * Explains why `group` belongs to the split that contains `group.ownershipOffset`. Defined only for Avro,
   * Parquet and ORC.
   */
  explainRowGroup?(group: RowGroup, ownerSplitIndex: number): string;
}

/** The properties that Avro, Parquet and ORC share. */
export const ROW_CONTAINER_PROPERTIES = {
  isText: false,
  isContainer: true,
  isSplittable: (): boolean => true,
};

/**
 * Whether `head` starts with `magic` and has a control byte. The control byte excludes a text file that
 * starts with the same letters.
 */
export function hasBinaryMagic(head: Buffer, magic: string): boolean {
  return head.toString('latin1', 0, magic.length) === magic && head.some((byte) => byte < 9 || byte === 0x15);
}
