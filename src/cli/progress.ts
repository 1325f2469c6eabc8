// Shows the progress of a long command on one line of the terminal.
import { formatSize } from '../common/formatting/sizes';
import type { ScanProgress } from '../features/scan/pool/pooled-read';
import type { CliStreams } from './streams';

const DISPLAY_DELAY_MS = 1000;
const REDRAW_INTERVAL_MS = 250;
const ERASE_LINE = '\r\x1b[K';

function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatProgress({ bytesRead, totalBytes }: ScanProgress, elapsedSeconds: number): string {
  // `bytesRead` can exceed `totalBytes`, because readers buffer ahead and read past the ends of their splits.
  const bytes = Math.min(bytesRead, totalBytes);
  const remainingTimeText =
    bytes > 0 && bytes < totalBytes
      ? `, ${formatDuration((elapsedSeconds * (totalBytes - bytes)) / bytes)} left`
      : '';
  return `${formatSize(bytes)} of ${formatSize(totalBytes)}, ${formatSize(Math.round(bytes / elapsedSeconds))}/s${remainingTimeText}`;
}

/** A progress line on standard error. Writes through `streams` erase the line first. */
export class ProgressLine {
  readonly streams: CliStreams;
  private readonly startTimeMs = Date.now();
  private nextDrawTimeMs = this.startTimeMs + DISPLAY_DELAY_MS;
  private isVisible = false;

  constructor(private readonly targetStreams: CliStreams) {
    this.streams = {
      ...targetStreams,
      writeOutput: (chunk) => {
        if (targetStreams.isOutputTerminal || targetStreams.isOutputPiped) this.clear();
        return targetStreams.writeOutput(chunk);
      },
      writeError: (text) => {
        this.clear();
        targetStreams.writeError(text);
      },
    };
  }

  readonly showProgress = (progress: ScanProgress): void => {
    const now = Date.now();
    if (now < this.nextDrawTimeMs || progress.totalBytes === 0) return;
    this.nextDrawTimeMs = now + REDRAW_INTERVAL_MS;
    this.isVisible = true;
    this.targetStreams.writeError(ERASE_LINE + formatProgress(progress, (now - this.startTimeMs) / 1000));
  };

  clear(): void {
    if (this.isVisible) this.targetStreams.writeError(ERASE_LINE);
    this.isVisible = false;
    // Delay the next redraw: continuous output already indicates progress, and may have stopped in mid-line.
    this.nextDrawTimeMs = Math.max(this.nextDrawTimeMs, Date.now() + DISPLAY_DELAY_MS);
  }
}
