/**
 * The length of the prefix that identifies a token. Hadoop's client re-encodes a token with a different kind
 * and service at its end.
 */
const TOKEN_PREFIX_LENGTH = 24;

/** Returns `text` with each encoding of `token` replaced by an ellipsis. */
export function redactToken(text: string, token: string | undefined): string {
  if (!token) return text;
  const redactedText = text.replaceAll(token, '…').replaceAll(encodeURIComponent(token), '…');
  const tokenPrefix = token.slice(0, TOKEN_PREFIX_LENGTH);
  if (tokenPrefix === token || !/^[\w-]+$/.test(tokenPrefix)) return redactedText;
  return redactedText.replace(new RegExp(`${tokenPrefix}[\\w-]*`, 'g'), '…');
}
