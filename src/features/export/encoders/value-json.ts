// Serializes a structured value as JSON in the same format as a row: only `"`, `\` and bytes below 0x20 are
// escaped.
import type { ScalarValue, StructuredValue } from '../../../common/data/value';
import { decodeText } from '../../../engine/writables/text';
import type { FieldDecoder } from '../../scan/fields';

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;
// eslint-disable-next-line no-control-regex -- these are what JSON escapes
const CHARACTERS_TO_ESCAPE = /["\\\x00-\x1f]/g;

/** Returns the string to write for a text scalar. */
type TextFormatter = (scalar: Pick<ScalarValue, 'text' | 'bytes'>) => string;

const quoteJsonString = (text: string): string =>
  `"${text.replace(CHARACTERS_TO_ESCAPE, (char) => JSON.stringify(char).slice(1, -1))}"`;

function stringifyValue(value: StructuredValue, formatText: TextFormatter): string {
  const stringifyChild = (child: StructuredValue): string => stringifyValue(child, formatText);
  switch (value.type) {
    case 'null':
      return 'null';
    case 'boolean':
      return value.text;
    case 'integer':
    case 'float':
      return JSON_NUMBER.test(value.text) ? value.text : quoteJsonString(formatText(value));
    case 'bytes':
      return `"${Buffer.from(value.text.replaceAll(' ', ''), 'hex').toString('base64')}"`;
    case 'text':
      return quoteJsonString(formatText(value));
    case 'list':
      return `[${value.elements.map(stringifyChild).join()}]`;
    case 'struct':
      return `{${value.fields.map(([text, child]) => `${quoteJsonString(formatText({ text }))}:${stringifyChild(child)}`).join()}}`;
    case 'map':
      return value.entries.every(([key]) => key.type === 'text')
        ? `{${value.entries.map(([key, child]) => `${stringifyChild(key)}:${stringifyChild(child)}`).join()}}`
        : `[${value.entries.map(([key, child]) => `[${stringifyChild(key)},${stringifyChild(child)}]`).join()}]`;
  }
}

/** Formats `value` as JSON. A nested Text that is not valid UTF-8 is decoded with `decode`. */
export function formatValueAsJson(value: StructuredValue, decode: FieldDecoder = decodeText): string {
  return stringifyValue(value, ({ text, bytes }) => {
    if (bytes === undefined || decode === decodeText) return text;
    return decode(Buffer.from(bytes, 'latin1'), 0, bytes.length);
  });
}

/**
 * Encodes `value` as UTF-8 JSON, but keeps the original bytes of every nested Text, so that no byte is lost.
 */
export function encodeValueAsJson(value: StructuredValue): Buffer {
  const json = formatValueAsJson(value);
  if (!json.includes('\ufffd')) return Buffer.from(json);
  const rawJson = stringifyValue(value, ({ text, bytes }) => bytes ?? Buffer.from(text).toString('latin1'));
  return Buffer.from(rawJson, 'latin1');
}
