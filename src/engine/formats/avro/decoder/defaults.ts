// Encodes a field's default value in Avro's binary encoding, so that the default is decoded like any other
// value.
import { MAX_SCHEMA_DEPTH } from '../../../validation/limits';
import type { AvroType } from './schema';

/** The prefix of a string that replaces an integer which `JSON.parse` would round. */
const LONG_PREFIX = '\0long';

/** Parses `json`, converting each integer of 16 or more digits to a string that starts with `LONG_PREFIX`. */
export function parseJsonPreservingLongs(json: string): unknown {
  const quotedPrefix = JSON.stringify(LONG_PREFIX).slice(0, -1);
  const tokenPattern = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(
    json.replace(tokenPattern, (token) => (/^-?\d{16,}$/.test(token) ? `${quotedPrefix}${token}"` : token)),
  );
}

function encodeLong(value: bigint | number): Buffer {
  const bytes: number[] = [];
  let remainingBits = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  for (; remainingBits >= 0x80; remainingBits >>= 7n) bytes.push(Number(remainingBits & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(remainingBits)]);
}

const prependLength = (bytes: Buffer): Buffer => Buffer.concat([encodeLong(bytes.length), bytes]);

function concatIfAllDefined(parts: (Buffer | undefined)[]): Buffer | undefined {
  return parts.every((part) => part !== undefined) ? Buffer.concat(parts) : undefined;
}

function encodeNumber(kind: string, value: number | bigint): Buffer | undefined {
  const bytes = Buffer.alloc(8);
  if (kind === 'float') return bytes.subarray(0, bytes.writeFloatLE(Number(value)));
  if (kind === 'double') return bytes.subarray(0, bytes.writeDoubleLE(Number(value)));
  const bitWidth = { int: 32, long: 64 }[kind];
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  return bitWidth && isInteger && BigInt.asIntN(bitWidth, BigInt(value)) === BigInt(value)
    ? encodeLong(value)
    : undefined;
}

function encodeText({ kind, symbols, size }: AvroType, text: string): Buffer | undefined {
  if (text.startsWith(LONG_PREFIX)) return encodeNumber(kind, BigInt(text.slice(LONG_PREFIX.length)));
  if (kind === 'string' || kind === 'bytes')
    return prependLength(Buffer.from(text, kind === 'bytes' ? 'latin1' : 'utf8'));
  if (kind === 'fixed') return Buffer.concat([Buffer.from(text, 'latin1')], size);
  if (/^(?:NaN|-?Infinity)$/.test(text) && kind !== 'enum') return encodeNumber(kind, Number(text));
  return symbols.includes(text) ? encodeLong(symbols.indexOf(text)) : undefined;
}

/** Returns the binary encoding of `value`, or undefined if `value` is not valid for `type`. */
export function encodeDefaultValue(type: AvroType, value: unknown, depth = 0): Buffer | undefined {
  const { kind, childTypes, fields } = type;
  const encodeChild = (childType: AvroType, childValue: unknown): Buffer | undefined =>
    encodeDefaultValue(childType, childValue, depth + 1);
  if (value === undefined || depth > MAX_SCHEMA_DEPTH) return undefined;
  if (kind === 'union')
    return childTypes
      .map((member, index) => concatIfAllDefined([encodeLong(index), encodeChild(member, value)]))
      .find(Boolean);
  if (value === null) return kind === 'null' ? Buffer.alloc(0) : undefined;
  if (typeof value === 'boolean') return kind === 'boolean' ? Buffer.of(Number(value)) : undefined;
  if (typeof value === 'number') return encodeNumber(kind, value);
  if (typeof value === 'string') return encodeText(type, value);
  const members = new Map(Object.entries(value));
  if (kind === 'record' && !Array.isArray(value))
    return concatIfAllDefined(
      fields.map((field) =>
        encodeChild(field.type, members.has(field.name) ? members.get(field.name) : field.default),
      ),
    );
  if (kind !== (Array.isArray(value) ? 'array' : 'map')) return undefined;
  const items = [...members].flatMap(([key, itemValue]) => [
    ...(kind === 'map' ? [prependLength(Buffer.from(key))] : []),
    encodeChild(childTypes[0], itemValue),
  ]);
  return concatIfAllDefined([
    ...(members.size > 0 ? [encodeLong(members.size)] : []),
    ...items,
    encodeLong(0),
  ]);
}
