import type { Failure } from '../failure';
import type { Finding } from './findings';
import type { Conf } from './job';
import type { RecordLocator } from './records';

export type AuditVariantName = 'non-ascii' | 'crlf' | 'no-final-newline' | 'buffer-size';

/** A variant whose plans were not compared, because it is not valid input for the reader. */
export type SkippedVariant = { name: AuditVariantName } & (
  | { reason: 'read-failure' | 'inconclusive' | 'no-words' }
  | { reason: 'record-count'; recordCount: number; expectedCount: number }
);

/** The reader defects that an audit can diagnose. docs/reference/audit.md describes them. */
export type ReaderDefectName =
  | 'characters'
  | 'line-ends'
  | 'edge'
  | 'unfinished'
  | 'no-resync'
  | 'marker'
  | 'next'
  | 'header'
  | 'filter'
  | 'whole-file'
  | 'state'
  | 'keys'
  | 'endless'
  | 'buffer'
  | 'compressed'
  | 'overlap';

export interface DisplayedRecord {
  key: string;
  value: string;
}

/** One of the two splits at a split boundary, with its records that are nearest to the boundary. */
export interface AdjacentSplit {
  split: number;
  start: number;
  length: number;
  /**
   * Unset if the split could not be read again. `read` is a record's byte range, if the reader reports it.
   */
  records?: (DisplayedRecord & { read?: [start: number, end: number] })[];
}

/** The split boundary at which a counterexample first produces a wrong result. */
export interface FailingBoundary {
  path: string;
  offset: number;
  sides: [AdjacentSplit, AdjacentSplit];
  /** The file's bytes before and after the boundary, as byte strings. Unset for a compressed file. */
  bytes?: [before: string, after: string];
  explanation: string[];
}

export interface Counterexample {
  /** The properties that reproduce the counterexample when they are added to the job's configuration. */
  conf: Conf;
  lost: number;
  duplicated: number;
  unexpected: number;
  /** True if the counts cover only part of the input, and are therefore lower bounds. */
  partial?: boolean;
  failure?: Failure;
  /** The first wrong record. `instead` is the record that was read at its position. */
  guilty?: DisplayedRecord & { kind: 'lost' | 'duplicated' | 'unexpected'; instead?: DisplayedRecord };
  /** True if all values are correct and only keys differ. */
  onlyKeys?: boolean;
  /** Another configuration, under which all values are correct but `recordCount` records have a wrong key. */
  keyMismatch?: Pick<Counterexample, 'conf' | 'partial' | 'guilty'> & { recordCount: number };
  cut?: FailingBoundary;
  /** The defect that causes the mismatch, if an experiment has confirmed it. */
  flaw?: ReaderDefectName;
  /** The location of the mismatch in the job with `conf` applied. */
  place?: RecordLocator;
  /**
   * Set if the file passed the audit but one of its variants failed. `input` is the variant's content in
   * base64.
   */
  variant?: {
    name: AuditVariantName;
    input: string;
    /** The input without the variant's feature, in base64. Set if even an unsplit read loses records. */
    baseline?: string;
  };
}

export interface AuditReport {
  /** True if variants were requested, but no variant can be generated from the sample. */
  variantsUntried?: boolean;
  verdict: 'consistent' | 'inconsistent' | 'inconclusive';
  counterexample?: Counterexample;
  reason?: string;
  coverage: {
    /** True if every value of every property that affects the splits was tested. */
    exhaustive: boolean;
    records: number;
    bytes: number;
    plans: number;
    cuts: number;
    files: number;
    /** The number of files that at least one plan divided between splits. */
    filesCut: number;
    variants: AuditVariantName[];
    skippedVariants?: SkippedVariant[];
  };
  /** The split boundaries that were tested in one file, as ranges of offsets that passed or failed. */
  strip?: { path: string; length: number; runs: { start: number; end: number; safe: boolean }[] };
  findings: Finding[];
}
