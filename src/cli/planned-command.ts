import type { BufferedOutput } from '../features/export/output';
import type { JobScan, ScanOptions } from '../features/scan/scan-job';
import type { Redactor } from '../storage/redaction';
import type { FailureCollector } from './failure-collector';
import type { CliCommand } from './options';
import type { CliStreams } from './streams';

/** A command whose job has been planned, with its output streams. */
export interface PlannedCommand {
  command: CliCommand;
  scan: JobScan;
  onProgress?: ScanOptions['onProgress'];
  failureCollector: FailureCollector;
  streams: CliStreams;
  /** Redacts messages that are printed to standard output. Standard error is redacted on every write. */
  redactor: Redactor;
  output: BufferedOutput;
  /** Whether to print tables: standard output is a terminal, and `--json` is not set. */
  isInteractive: boolean;
}
