import type { ScannedRecordBatch, ScanMode } from '../../scan/read-records';
import type { FormulaGuard } from '../csv/syntax';

/** Encodes records as the chunks of an output file. Each chunk is valid until the next chunk is requested. */
export interface RecordEncoder {
  mode: ScanMode;
  /** Defined only for the CSV encoder. */
  formulaGuard?: FormulaGuard;
  encode(records: ScannedRecordBatch): Iterable<Uint8Array | string>;
  /** Signals that the next chunk does not directly follow this encoder's previous output in the file. */
  resume?(): void;
}
