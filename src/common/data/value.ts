// The structure of a key or value, with its types and nesting, as plain JSON.

/** A primitive value. `text` is Java's string form, so a 64-bit integer keeps all its digits. */
export interface ScalarValue {
  type: 'null' | 'boolean' | 'integer' | 'float' | 'bytes' | 'text';
  text: string;
  /** The original bytes as a byte string. Set if they are not valid UTF-8, so that `text` is lossy. */
  bytes?: string;
}

/**
 * A list, struct or map. `text` is set if its string form is not built from its members. `omittedCount` is
 * the number of members that were truncated.
 */
export type ContainerValue = { text?: string; omittedCount?: number } & (
  | { type: 'list'; elements: StructuredValue[] }
  | { type: 'struct'; fields: [name: string, value: StructuredValue][] }
  | { type: 'map'; entries: [key: StructuredValue, value: StructuredValue][] }
);

export type StructuredValue = ScalarValue | ContainerValue;

export function createScalar(
  type: ScalarValue['type'],
  content: string | number | bigint | boolean | null | undefined,
): ScalarValue {
  return { type, text: String(content) };
}
