import type { RecordDigest } from '../../common/data/digest';
import type { ReaderDiagnostic, RecordAnomaly } from '../../common/data/findings';
import type { SchemaColumn } from '../../common/data/table';
import type { UnsetKeys } from '../../common/failure';
import { AnomalyCounts } from './anomaly-counts';
import type { BatchListener } from './split-reader';

/**
 * The maximum number of diagnostics of each kind. `MAX_SCHEMAS` is lower, because schemas are large and
 * every split of a file reports a schema.
 */
const MAX_DIAGNOSTICS = 100_000;
const MAX_SCHEMAS = 10_000;
const MAX_EMPTY_SPLITS = 100_000;

/**
 * Collects the diagnostics that readers report. Each diagnostic is counted once, even if its split is read
 * several times.
 */
export class ReaderDiagnosticCollector {
  private readonly diagnosticsById = new Map<string, ReaderDiagnostic>();
  private readonly countsByKind = new Map<ReaderDiagnostic['kind'], number>();
  readonly anomalies = new Map<RecordAnomaly, AnomalyCounts>();
  /**
   * The files whose type may not match the job's format. `ContentChecker` removes each path when it checks
   * the file.
   */
  readonly suspectPaths = new Set<string>();
  /**
   * The opened splits that `ContentChecker` has not checked yet. Undefined unless `tracksOpenedSplits` was
   * set.
   */
  readonly openedSplits?: Set<number>;
  /** Incremented whenever a diagnostic is added or changed. */
  version = 0;

  /** The splits that were read to their end without returning a record. */
  readonly emptySplits = new Set<number>();
  /** A bitmap of the splits that have returned at least one record. */
  private nonEmptySplitBitmap = new Uint8Array(64);
  hasRecords = false;
  unsetKeys?: UnsetKeys;
  /** The record count of each file. Set after an audit. */
  fileRecordCounts?: RecordDigest['files'];

  constructor(tracksOpenedSplits = false) {
    if (tracksOpenedSplits) this.openedSplits = new Set();
  }

  readonly listener: BatchListener = (split, { diagnostics, count, done, failure, unsetKeys }) => {
    this.openedSplits?.add(split);
    if (failure?.path !== undefined && failure.kind !== 'transient') this.suspectPaths.add(failure.path);
    this.unsetKeys = unsetKeys ?? this.unsetKeys;
    if (count > 0) this.registerRecords(split);
    else if (done && !failure && !this.hasRecordsIn(split) && this.emptySplits.size < MAX_EMPTY_SPLITS)
      this.emptySplits.add(split);
    if (diagnostics.length > 0) this.add(split, diagnostics);
  };

  hasRecordsIn(split: number): boolean {
    return (this.nonEmptySplitBitmap[split >> 3] & (1 << (split & 7))) !== 0;
  }

  private registerRecords(split: number): void {
    if (split >> 3 >= this.nonEmptySplitBitmap.length) {
      const largerBitmap = new Uint8Array(2 * (split >> 3));
      largerBitmap.set(this.nonEmptySplitBitmap);
      this.nonEmptySplitBitmap = largerBitmap;
    }
    this.nonEmptySplitBitmap[split >> 3] |= 1 << (split & 7);
    this.hasRecords = true;
    // A second cursor may have reached the end of the split before the first cursor reported its records.
    this.emptySplits.delete(split);
  }

  addUnsplitDigest({ diagnostics = [], files, count }: RecordDigest): void {
    this.add(0, diagnostics);
    this.fileRecordCounts = files;
    this.hasRecords ||= count > 0;
  }

  /** Returns whether the diagnostics of `kind` are below their limit, so that none has been dropped. */
  hasAllDiagnostics(kind: ReaderDiagnostic['kind']): boolean {
    return (this.countsByKind.get(kind) ?? 0) < (kind === 'schema' ? MAX_SCHEMAS : MAX_DIAGNOSTICS);
  }

  add(split: number, diagnostics: ReaderDiagnostic[]): void {
    for (const diagnostic of diagnostics) {
      const { kind, path } = diagnostic;
      if (
        kind === 'non-text-start' ||
        kind === 'data-dropped' ||
        kind === 'unknown-writable' ||
        (kind === 'anomaly' && diagnostic.anomaly === 'binary')
      )
        this.suspectPaths.add(path);
      if (kind === 'non-text-start') continue;
      if (kind === 'anomaly') {
        const anomalyCounts = this.anomalies.get(diagnostic.anomaly) ?? new AnomalyCounts();
        this.anomalies.set(diagnostic.anomaly, anomalyCounts);
        if (anomalyCounts.add(split, diagnostic)) this.version++;
        continue;
      }
      const id = `${kind} ${split} ${path} ${'className' in diagnostic ? diagnostic.className : ''}`;
      const existingDiagnostic = this.diagnosticsById.get(id);
      const isUpdate = existingDiagnostic
        ? 'count' in existingDiagnostic &&
          'count' in diagnostic &&
          diagnostic.count > existingDiagnostic.count
        : this.hasAllDiagnostics(kind);
      if (!isUpdate) continue;
      if (!existingDiagnostic) this.countsByKind.set(kind, (this.countsByKind.get(kind) ?? 0) + 1);
      this.diagnosticsById.set(id, { ...diagnostic });
      this.version++;
    }
  }

  /**
   * Returns the union of the columns of all opened row-based files. Each column has the type with which it
   * first appeared.
   */
  getColumns(): SchemaColumn[] | undefined {
    const schemas = this.listDiagnostics().filter((diagnostic) => diagnostic.kind === 'schema');
    const columnsByName = new Map<string, SchemaColumn>();
    for (const column of schemas.flatMap(({ columns, partitionColumns }) => [
      ...columns,
      ...partitionColumns,
    ]))
      if (!columnsByName.has(column.name)) columnsByName.set(column.name, column);
    return schemas.length > 0 ? [...columnsByName.values()] : undefined;
  }

  listDiagnostics(): ReaderDiagnostic[] {
    return [...this.diagnosticsById.values()];
  }
}
