// S3 responses, and the parsing of their XML bodies.
import { unescape } from 'node:querystring';
import { SaxesParser } from 'saxes';
import type { HttpResult } from '../../remote/http';
import type { AwsAccessKeys } from './credentials-choice';

export interface S3Response extends HttpResult {
  /** The `Code` and `Message` elements of an S3 error response. */
  code?: string;
  serverMessage?: string;
  /** The bucket's region according to the server, if it differs from the region of the request. */
  redirectRegion?: string;
  /** The access keys that signed the request. */
  keys?: AwsAccessKeys;
}

export interface S3XmlElement {
  name: string;
  text: string;
  children: S3XmlElement[];
}

/** Returns the root element, or undefined if `body` is not XML. */
export function parseXml(body: Uint8Array | undefined): S3XmlElement | undefined {
  const elementStack: S3XmlElement[] = [{ name: '', text: '', children: [] }];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name }) => {
    const element = { name, text: '', children: [] };
    elementStack.at(-1)!.children.push(element);
    elementStack.push(element);
  });
  const addText = (text: string): void => {
    elementStack.at(-1)!.text += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => void elementStack.pop());
  try {
    parser.write(new TextDecoder().decode(body).trimStart()).close();
  } catch {
    return undefined;
  }
  return elementStack[0].children[0];
}

export const getChildren = (parent: S3XmlElement | undefined, name: string): S3XmlElement[] =>
  parent?.children.filter((child) => child.name === name) ?? [];

export const getChildText = (parent: S3XmlElement | undefined, name: string): string | undefined =>
  parent?.children.find((child) => child.name === name)?.text;

/** Listings, headers and servers differ in whether they quote an entity tag. */
export const unquoteEtag = (tag: string | undefined): string | undefined =>
  tag?.replace(/^(?:W\/)?"|"$/g, '') || undefined;

export interface ObjectListing {
  objects: { key: string; length: number; version?: string }[];
  prefixes: string[];
  isTruncated: boolean;
  /** The cursor of the next page: a continuation token, or a key in list version 1. */
  next?: string;
}

/** Returns undefined if `root` is not a valid object listing. */
export function toListing(root: S3XmlElement | undefined, listVersion: 1 | 2): ObjectListing | undefined {
  if (root?.name !== 'ListBucketResult') return undefined;
  // S3 encodes a space as a plus sign. Keys are URL-encoded only if the response's `EncodingType` is `url`.
  const isEncoded = getChildText(root, 'EncodingType') === 'url';
  const decodeKey = (text = ''): string => (isEncoded ? unescape(text.replaceAll('+', ' ')) : text);
  const objects = getChildren(root, 'Contents').map((entry) => ({
    key: decodeKey(getChildText(entry, 'Key')),
    length: Number(getChildText(entry, 'Size')),
    version: unquoteEtag(getChildText(entry, 'ETag')),
  }));
  if (objects.some(({ length }) => !Number.isSafeInteger(length) || length < 0)) return undefined;
  return {
    objects,
    prefixes: getChildren(root, 'CommonPrefixes').map((entry) => decodeKey(getChildText(entry, 'Prefix'))),
    isTruncated: getChildText(root, 'IsTruncated') === 'true',
    next:
      listVersion === 2
        ? getChildText(root, 'NextContinuationToken')
        : decodeKey(getChildText(root, 'NextMarker')) || objects.at(-1)?.key,
  };
}
