// File metadata and samples, which do not depend on the runtime.
import type { NameValuePair } from './records';
import type { InputFile } from './splits';
import type { RowGroup, TableMetadata } from './table';

/** The positions in a file at which a reader can start, such as sync markers. */
export interface SyncPoints {
  label: string;
  /** Returns the offsets of the sync points within the `length` bytes from `start`. */
  listOffsets(start: number, length: number): Promise<number[]>;
  /** For a row format, returns the row groups that overlap the `length` bytes from `start`. */
  getRowGroups?(start: number, length: number): Promise<RowGroup[]>;
}

/** Information about a file, from its own metadata or from its name. */
export interface FileInspection {
  attributes: NameValuePair[];
  metadata: NameValuePair[];
  /** The Java classes of the file's keys and values, if the file declares them. */
  classes?: [string, string];
  syncPoints?: SyncPoints;
  table?: TableMetadata;
}

/** The first bytes of a file. */
export interface FileSample {
  file: InputFile;
  /** The format that reads the file. */
  format: string;
  /** The file's first bytes, as stored. */
  head: Buffer;
  /** The first bytes that a reader receives, after decompression. */
  content: Buffer;
  /** Whether `content` is the entire file. */
  isComplete: boolean;
  /** The offset at which the file's first bytes, or its length, do not match its `.crc` file. */
  checksumMismatchOffset?: number;
}

/**
 * Reads `length` bytes of `path` from `start`. Returns fewer bytes at the end of the file, and an empty
 * buffer if the file does not exist.
 */
export type FileRangeReader = (path: string, start: number, length: number) => Promise<Buffer>;
