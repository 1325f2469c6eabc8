// Extracts the names and strings of a Python pickle by scanning its opcodes. No opcode is executed.
import { decodeUtf8, readUnsigned, toBytes, type BinaryToken } from './strings';

const PROTO = 0x80;
const MAX_REPEATED_CHARACTERS = 100;
const [STOP, GLOBAL, STACK_GLOBAL, MEMOIZE] = ['.', 'c', '\x93', '\x94'];
const [PUT_OPCODES, GET_OPCODES] = ['qr', 'hj'];

const createOpcodeTable = (rows: [opcodes: string, size: number][]): Map<string, number> =>
  new Map(rows.flatMap(([opcodes, size]) => [...opcodes].map((opcode) => [opcode, size] as const)));

/** The argument's byte size, for each opcode with a fixed-size argument. */
const FIXED_ARGUMENT_SIZES = createOpcodeTable([
  ['(012NQRabdel)ost]u}\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94\x97\x98', 0],
  ['Khq\x80\x82', 1],
  ['M\x83', 2],
  ['Jjr\x84', 4],
  ['G\x95', 8],
]);
/** The byte size of the length prefix, for each opcode with a length-prefixed argument. */
const LENGTH_PREFIX_SIZES = createOpcodeTable([
  ['CU\x8a\x8c', 1],
  ['BTX\x8b', 4],
  ['\x8d\x8e\x96', 8],
]);
/**
 * The argument's line count, for each opcode with a text argument. Python 2 writes a large int as text in
 * every protocol.
 */
const ARGUMENT_LINE_COUNTS = createOpcodeTable([
  ['FILPSVgp', 1],
  ['ci', 2],
]);
const STRING_OPCODES = 'X\x8c\x8d';
/**
 * The opcodes for Python 2's `str` and Python 3's `bytes`, whose values are listed only if they contain text.
 */
const BYTES_OPCODES = 'BCTU\x8e\x96';

/** Returns whether `bytes` starts with the header of pickle protocol 2 to 5. */
export const isPickle = (bytes: ArrayLike<number>): boolean =>
  bytes[0] === PROTO && bytes[1] >= 2 && bytes[1] <= 5;

/**
 * Returns the argument range of the opcode at `offset`, or undefined for an unknown opcode. The range may
 * extend past the end of `bytes`.
 */
function getArgumentRange(bytes: string, offset: number): [start: number, end: number] | undefined {
  const opcode = bytes[offset];
  const fixedSize = FIXED_ARGUMENT_SIZES.get(opcode);
  if (fixedSize !== undefined) return [offset + 1, offset + 1 + fixedSize];
  const prefixSize = LENGTH_PREFIX_SIZES.get(opcode);
  if (prefixSize !== undefined)
    return [
      offset + 1 + prefixSize,
      offset + 1 + prefixSize + (readUnsigned(bytes, offset + 1, prefixSize, true) || 0),
    ];
  const lineCount = ARGUMENT_LINE_COUNTS.get(opcode);
  if (lineCount === undefined) return undefined;
  let end = offset + 1;
  for (let line = 0; line < lineCount; line++) end = bytes.indexOf('\n', end) + 1 || bytes.length;
  return [offset + 1, end];
}

/** Returns the names and strings in the byte string `bytes`, or undefined if it is not a valid pickle. */
export function extractPickleTokens(bytes: string, isTruncated: boolean): BinaryToken[] | undefined {
  const tokens: BinaryToken[] = [];
  /** The pickle memo. A repeated string is stored as a reference to its first occurrence. */
  const memo = new Map<number, string | undefined>();
  let stackTop: string | undefined;
  for (let offset = 0; offset < bytes.length;) {
    const opcode = bytes[offset];
    if (opcode === STOP) return tokens;
    const argumentRange = getArgumentRange(bytes, offset);
    if (!argumentRange) return undefined;
    const argument = bytes.slice(...argumentRange);
    const readMemoIndex = (): number => readUnsigned(argument, 0, argument.length, true);
    offset = argumentRange[1];
    if (opcode === MEMOIZE || PUT_OPCODES.includes(opcode)) {
      memo.set(opcode === MEMOIZE ? memo.size : readMemoIndex(), stackTop);
      continue;
    }
    stackTop = GET_OPCODES.includes(opcode) ? memo.get(readMemoIndex()) : decodeString(opcode, argument);
    // Truncate memo references, so that many references to a long string cannot inflate the output.
    if (stackTop !== undefined)
      tokens.push({ string: GET_OPCODES.includes(opcode) ? truncateText(stackTop) : stackTop });
    else if (opcode === GLOBAL)
      tokens.push({ name: formatQualifiedName(argument.split('\n', 2).map(decodeByteString)) });
    else if (opcode === STACK_GLOBAL)
      tokens.push({ name: formatQualifiedName(tokens.splice(-2).map(getTokenText)) });
  }
  return isTruncated ? tokens : undefined;
}

const decodeByteString = (bytes: string): string => decodeUtf8(toBytes(bytes));
const getTokenText = (token: BinaryToken): string => ('name' in token ? token.name : token.string);
const truncateText = (text: string): string =>
  text.length > MAX_REPEATED_CHARACTERS ? `${text.slice(0, MAX_REPEATED_CHARACTERS)}…` : text;
const formatQualifiedName = (parts: string[]): string => parts.map(truncateText).join('.');

function decodeString(opcode: string, argument: string): string | undefined {
  if (STRING_OPCODES.includes(opcode)) return decodeByteString(argument);
  const text = BYTES_OPCODES.includes(opcode) ? decodeByteString(argument) : '';
  return text === '' || /[^\P{Cc}\t\n\r]|\ufffd/u.test(text) ? undefined : text;
}
