// Validators for the syntaxes that shrinking preserves, so that a reader does not fail merely because its
// input became malformed.
import { SaxesParser } from 'saxes';
import { createRange } from '../probes';

export type SyntaxValidator = (text: string) => boolean;

const MAX_WRAPPER_ELEMENTS = 3;
const MAX_TRIMMED_ELEMENTS = 40;
const MAX_WRAPPED_BYTES = 32_768;

const canParse = (parse: () => unknown): boolean => {
  try {
    parse();
    return true;
  } catch {
    return false;
  }
};

const countKeys = (json: string): number =>
  (json.match(/"(?:[^"\\]|\\.)*"\s*:?/g) ?? []).filter((string) => string.endsWith(':')).length;

/** Accepts a JSON object or array in which no object has a duplicate key. */
const isJson: SyntaxValidator = (text) =>
  /^\s*[[{]/.test(text) &&
  canParse(() => JSON.parse(text)) &&
  countKeys(JSON.stringify(JSON.parse(text))) === countKeys(text);
/** Accepts JSON Lines, or concatenated JSON values without a separator. */
const isJsonSequence: SyntaxValidator = (text) =>
  /^\s*[[{]/.test(text) &&
  !/[}\]]\s*,\s*$/.test(text) &&
  isJson(`[${text.replace(/([}\]])(?=\s*[[{])/g, '$1,')}]`);
const createXmlValidator =
  (fragment: boolean, xmlns = false): SyntaxValidator =>
  (text) =>
    /^\s*</.test(text) && canParse(() => new SaxesParser({ fragment, xmlns }).write(text).close());
const hasPairedQuotes: SyntaxValidator = (text) => text.split('"').length % 2 === 1;

const STRUCTURED_VALIDATORS = [
  isJson,
  isJsonSequence,
  createXmlValidator(false, true),
  createXmlValidator(true, true),
  createXmlValidator(false),
  createXmlValidator(true),
];

/** Returns the strictest JSON or XML validator that accepts `text`, if any. */
export function detectStructuredSyntax(text: string): SyntaxValidator | undefined {
  return STRUCTURED_VALIDATORS.find((isValid) => isValid(text));
}

export function detectSyntax(text: string): SyntaxValidator {
  return detectStructuredSyntax(text) ?? (hasPairedQuotes(text) ? hasPairedQuotes : (): boolean => true);
}

export const splitLines = (text: string): string[] => text.split(/(?<=\n)/);

/** Splits `text` after each line, after each JSON object or array, and between XML tags. */
export const splitIntoElements = (text: string): string[] =>
  text.split(/(?<=\n)|(?<=^\s?\[)(?=\{)|(?<=[}\]],)(?!\r?\n)|(?<=[}>\]])(?=[{<[])|(?<=\})(?=\])/);

/** Removes the trailing comma that remains in a JSON array or object after its last element is deleted. */
export const removeTrailingCommas = (text: string): string =>
  text.replace(/(?<=[}\]"\w]),(?=\s*[\]}]\s*(?:[\]},]|$))/g, '');

/**
 * Builds a valid document from `window`, an excerpt of a large document. Wraps the excerpt's complete
 * elements in the opening elements of `head` and the closing elements of `tail`. Returns undefined if no
 * combination is valid.
 */
export function wrapExcerptInDocument(head: string, window: string, tail: string): string | undefined {
  if (!/^\s*[[{<]/.test(head) || window.length > MAX_WRAPPED_BYTES) return undefined;
  const [headElements, bodyElements, tailElements] = [head, window, tail].map(splitIntoElements);
  const isDocument = !detectStructuredSyntax(headElements[0]) || /^\s*<\?/.test(head);
  const wrapperLengths = isDocument ? createRange(1, MAX_WRAPPER_ELEMENTS + 1) : [0];
  const isValid = (text: string): boolean =>
    isDocument ? isJson(text) || createXmlValidator(false)(text) : detectStructuredSyntax(text) !== undefined;
  for (
    let trimmedCount = 0;
    trimmedCount < Math.min(bodyElements.length, 2 * MAX_TRIMMED_ELEMENTS);
    trimmedCount++
  ) {
    for (let firstIndex = 0; firstIndex <= trimmedCount; firstIndex++) {
      const body = bodyElements.slice(firstIndex, bodyElements.length - (trimmedCount - firstIndex)).join('');
      const candidates = wrapperLengths.flatMap((openingCount) =>
        wrapperLengths.map((closingCount) =>
          removeTrailingCommas(
            headElements.slice(0, openingCount).join('') +
              body +
              tailElements.slice(tailElements.length - closingCount).join(''),
          ),
        ),
      );
      const validDocument = candidates.find(isValid);
      if (validDocument) return validDocument;
    }
  }
  return undefined;
}
