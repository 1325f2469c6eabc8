package inputformat.bridge.reader;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.SplitPart;
import inputformat.bridge.values.RecordValues;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Stops a reader that returns records indefinitely without consuming input.
 * runtimes/builtin/reader-monitor.ts applies the same rule, and documents the constants.
 */
final class ProgressMonitor {

  static final int RECORDS_BETWEEN_CHECKS = 1 << 14;
  private static final long BASE_RECORD_LIMIT = 1 << 20;
  private static final long RECORDS_PER_BYTE = 8;
  private static final long DISTINCT_RECORDS_FACTOR = 16;
  private static final long COMPRESSED_INPUT_FACTOR = 256;

  private final List<SplitPart> parts;
  private final Configuration conf;
  private long previousProgressBytes;
  private long maxBufferedBytes;
  private float maxProgress = Float.NEGATIVE_INFINITY;
  private long idleRecordCount;
  private String previousRecordText;
  private boolean isRepeating;

  ProgressMonitor(List<SplitPart> parts, Configuration conf) {
    this.parts = parts;
    this.conf = conf;
  }

  void checkProgress(SplitCursor cursor) throws Exception {
    float currentProgress = cursor.getReaderProgress();
    long progressBytes = Math.min(cursor.bytesRead, Watchdog.getMaxProgressBytes());
    long bytesSinceLastCheck = progressBytes - previousProgressBytes;
    boolean hasAdvanced = bytesSinceLastCheck > 0 || (currentProgress > maxProgress && currentProgress <= 1);
    previousProgressBytes = progressBytes;
    maxBufferedBytes = Math.max(maxBufferedBytes, bytesSinceLastCheck);
    if (currentProgress > maxProgress) maxProgress = currentProgress;
    if (hasAdvanced) {
      idleRecordCount = 0;
      return;
    }
    String text = RecordValues.formatValue(
      parts.isEmpty() ? new Object[] { cursor.key, cursor.value } : cursor.value,
      0
    );
    isRepeating = idleRecordCount == 0 || (isRepeating && text.equals(previousRecordText));
    previousRecordText = text;
    idleRecordCount += RECORDS_BETWEEN_CHECKS;
    if (!isRepeating && cursor.bytesRead == 0) return;
    long limit =
      (isRepeating ? 1 : DISTINCT_RECORDS_FACTOR) * (BASE_RECORD_LIMIT + RECORDS_PER_BYTE * maxBufferedBytes);
    if (idleRecordCount > limit && (idleRecordCount > COMPRESSED_INPUT_FACTOR * limit || !isCompressed())) {
      Failure failure = new Failure("endless", String.valueOf(idleRecordCount));
      failure.kind = "stopped";
      throw new FailureException(failure);
    }
  }

  private boolean isCompressed() {
    CompressionCodecFactory codecs = new CompressionCodecFactory(conf);
    return parts.stream().anyMatch(part -> codecs.getCodec(JobInput.toPath(part.path)) != null);
  }
}
