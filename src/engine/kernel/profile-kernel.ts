import { createKernel } from './kernel';

const EVENT_KINDS = [
  'byte',
  'context',
  'gap',
  'shape',
  'shortest',
  'line-start',
  'triple',
  'repeat',
] as const;

/** The first occurrence of a value in the text, a new longest gap, a new shortest line or a repeated line. */
export interface ProfileEvent {
  /**
   * A `context` is the byte classes of four consecutive bytes. A `shape` is the sequence of byte classes in a
   * line, with consecutive duplicates removed.
   */
  kind: (typeof EVENT_KINDS)[number];
  value: number;
  offset: number;
  /** The index of the line in which the event occurs. */
  lineIndex: number;
  /** The length in bytes of the line, or of the gap that ends at `offset`. */
  length: number;
}

export const CLASS_BITS = 6;
/** The count at which an occurrence counter saturates. A value with this count is considered common. */
export const MAX_OCCURRENCE_COUNT = 255;
export const PROFILE_CHUNK_BYTES = 2 ** 20;

// The kernel's state: the indexes of its 32-bit cells, followed by the addresses of its tables.
const [
  POSITION_CELL,
  LINE_CELL,
  LINE_START_CELL,
  CONTEXT_CELL,
  SHAPE_CELL,
  SHORTEST_LINE_CELL,
  LOG_END_CELL,
] = [0, 1, 2, 3, 4, 5, 6];
const CLASSES_ADDRESS = 256;
const LAST_POSITIONS_ADDRESS = 512;
const COUNT_TABLE_ADDRESSES = {
  byte: 1024,
  'line-start': 1280,
  shape: 0x100000,
  context: 0x500000,
  triple: 0x1500000,
};
const LOG_ADDRESS = 4096;
const INPUT_ADDRESS = COUNT_TABLE_ADDRESSES.triple + 2 ** 24;

/**
 * Maps each byte to a class. Digits, lowercase letters, uppercase letters and each kind of UTF-8 byte form
 * one class each. Every other printable byte has a separate class.
 */
function buildByteClasses(): Uint8Array {
  const classPatterns = [
    /\d/,
    /[a-z]/,
    /[A-Z]/,
    /[\x80-\xbf]/,
    /[\xc0-\xdf]/,
    /[\xe0-\xef]/,
    /[\xf0-\xff]/,
    /[^ -~\0\t\n\r]/,
  ];
  let classCount = classPatterns.length;
  return Uint8Array.from({ length: 256 }, (_, byte) => {
    const classIndex = classPatterns.findIndex((pattern) => pattern.test(String.fromCharCode(byte)));
    return classIndex < 0 ? classCount++ : classIndex;
  });
}

/** Runs the kernel's `profileText` over a text in chunks. Accepts up to 4 GiB between calls to `restart`. */
export class ProfileKernel {
  private readonly kernel = createKernel(INPUT_ADDRESS + PROFILE_CHUNK_BYTES + 1);
  private readonly cells = new Uint32Array(this.kernel.memory.buffer);
  private baseOffset = 0;

  constructor() {
    this.kernel.memory.set(buildByteClasses(), CLASSES_ADDRESS);
    this.cells[SHORTEST_LINE_CELL] = -1;
  }

  getByteClass(byte: number): number {
    return this.kernel.memory[CLASSES_ADDRESS + byte];
  }

  /** Returns the number of occurrences of `value`, up to `MAX_OCCURRENCE_COUNT`. */
  getOccurrenceCount(kind: keyof typeof COUNT_TABLE_ADDRESSES, value: number): number {
    return this.kernel.memory[COUNT_TABLE_ADDRESSES[kind] + value];
  }

  /** The number of bytes since the last line terminator. */
  get currentLineLength(): number {
    return this.cells[POSITION_CELL] - this.cells[LINE_START_CELL];
  }

  /**
   * Resets the position to `offset`. Call at the start of a file, and before a chunk that is not contiguous
   * with the previous chunk.
   */
  restart(offset: number): void {
    this.baseOffset = offset;
    for (const cell of [POSITION_CELL, LINE_CELL, LINE_START_CELL, SHAPE_CELL]) this.cells[cell] = 0;
    this.cells[CONTEXT_CELL] = this.getByteClass(10);
    this.cells.fill(0, LAST_POSITIONS_ADDRESS / 4, LAST_POSITIONS_ADDRESS / 4 + 2 ** CLASS_BITS);
  }

  addChunk(chunk: Uint8Array, onEvent: (sighting: ProfileEvent) => void): void {
    const { cells, kernel } = this;
    kernel.memory.set(chunk, INPUT_ADDRESS);
    for (let address = INPUT_ADDRESS; address < INPUT_ADDRESS + chunk.length;) {
      address = kernel.exports.profileText(
        address,
        INPUT_ADDRESS + chunk.length,
        LOG_ADDRESS,
        COUNT_TABLE_ADDRESSES.shape,
      );
      for (let entryCell = LOG_ADDRESS / 4; entryCell < cells[LOG_END_CELL] / 4; entryCell += 4) {
        const [kindAndValue, position, lineIndex, length] = cells.subarray(entryCell, entryCell + 4);
        onEvent({
          kind: EVENT_KINDS[kindAndValue >>> 24],
          value: kindAndValue & 0xffffff,
          offset: this.baseOffset + position,
          lineIndex,
          length,
        });
      }
    }
  }
}
