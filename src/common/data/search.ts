import type { Failure, FailedFileSummary } from '../failure';
import type { RecordAddress } from './records';

export interface SearchCriteria {
  text: string;
  regex?: boolean;
  ignoreCase?: boolean;
  charset?: string;
}

export interface SearchHit extends RecordAddress {
  excerpt: string;
}

/** A search with its state and its hits so far. */
export interface SearchResults {
  search: SearchCriteria;
  hits: SearchHit[];
  /**
   * `done` means that the entire input was searched, and `capped` that the search stopped at the hit limit.
   */
  state: 'running' | 'done' | 'capped' | 'cancelled' | 'failed';
  failure?: Failure;
  /** The files that the search skipped because they failed to read. */
  failedFiles?: FailedFileSummary;
}

export const MAX_LITERAL_BYTES = 64;

/**
 * The bytes that every match of a search contains, each followed by a mask. An input byte matches if
 * `(inputByte | mask) === byte`, which allows case-insensitive matching.
 */
export type SearchLiteral = number[];
