package inputformat.bridge.mapper;

import inputformat.bridge.code.UserClassLoader;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.values.CellBuilder;
import inputformat.bridge.values.RecordValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.Counters;

/**
 * Builds a batch of Mapper output, as in common/mapreduce/map-task.ts. The batch is consistent after every
 * pair, so it can be sent at any time.
 */
final class MapBatchBuilder {

  private static final int MAX_BYTES = 512 << 10;
  private static final int MAX_PAIRS = 1 << 15;
  private static final int MAX_FAILURES = 500;
  private static final long TIME_SLICE_NANOS = 50_000_000;
  /** The limits for the output of `setup` and `cleanup` when the request mode is not "view". */
  private static final int DEFAULT_MAX_CELL_BYTES = 1024;
  private static final int DEFAULT_MAX_PAIRS = 100;
  private static final DataOutputBuffer PACKED_BYTES = new DataOutputBuffer();
  private static final DataOutputBuffer PAIR_BUFFER = new DataOutputBuffer();
  private static final ByteBuffer END_OFFSETS = ByteBuffer.allocate(8 * MAX_PAIRS).order(
    ByteOrder.LITTLE_ENDIAN
  );
  private static final ByteBuffer RECORD_INDEXES = ByteBuffer.allocate(8 * MAX_PAIRS).order(
    ByteOrder.LITTLE_ENDIAN
  );

  final boolean isViewMode;
  final List<Failure> failures = new ArrayList<>();
  private final boolean isTextMode;
  private final long maxRecordCount;
  private final long maxCellBytes;
  private final long maxPairs;
  private final long deadlineNanos = System.nanoTime() + TIME_SLICE_NANOS;
  private final List<JsonObject> views = new ArrayList<>();
  private final List<BridgeReply.RecordRun> runs = new ArrayList<>();
  private final JsonObject lifecycleOutputs = new JsonObject();
  private int recordCount;
  private int packedPairCount;
  private int retainedPairCount;
  private String keyKind;
  private String valueKind;

  MapBatchBuilder(BridgeRequest.CursorRequest request) {
    isViewMode = request.mode.equals("view");
    isTextMode = request.mode.equals("text");
    maxRecordCount = request.limit;
    maxCellBytes = isViewMode ? request.maxCellBytes : DEFAULT_MAX_CELL_BYTES;
    maxPairs = isViewMode ? request.maxPairs : DEFAULT_MAX_PAIRS;
    PACKED_BYTES.reset();
  }

  boolean isPairBufferFull() {
    return packedPairCount >= MAX_PAIRS || PACKED_BYTES.getLength() >= MAX_BYTES;
  }

  /** Returns whether the batch has reached a count limit or its deadline. Called between records. */
  boolean hasReachedRecordLimitOrDeadline() {
    if (
      recordCount >= maxRecordCount || retainedPairCount >= MAX_PAIRS || failures.size() >= MAX_FAILURES
    ) return true;
    return (
      recordCount > 0 && (recordCount < 64 || recordCount % 64 == 0) && System.nanoTime() > deadlineNanos
    );
  }

  /** Copies the current content of a pair, since a Mapper reuses its key and value objects. */
  void capturePair(MapperOutput output, Object key, Object value) throws IOException {
    if ((isViewMode || output.recordIndex < 0) && output.pairCount < maxPairs) {
      output.addPair(createCell(key), createCell(value));
      retainedPairCount++;
    }
    if (isTextMode) packPair(output, key, value);
    else {
      // Call toString in every mode, so that an exception from it always fails the same record.
      if (isUserClassInstance(key)) RecordValues.formatValue(key, 0);
      if (isUserClassInstance(value)) RecordValues.formatValue(value, 0);
    }
    output.pairCount++;
  }

  private static boolean isUserClassInstance(Object value) {
    return value != null && value.getClass().getClassLoader() instanceof UserClassLoader;
  }

  private JsonObject createCell(Object value) throws IOException {
    return CellBuilder.createCell(value, 0, maxCellBytes).with(
      "binary",
      RecordValues.isHexFormatted(value) ? "bytes" : null
    );
  }

  private void packPair(MapperOutput output, Object key, Object value) throws IOException {
    // Format the pair in a separate buffer, because the Mapper may catch an exception from toString and
    // continue.
    PAIR_BUFFER.reset();
    RecordValues.appendText(key, PAIR_BUFFER);
    int keyLength = PAIR_BUFFER.getLength();
    PAIR_BUFFER.write('\t');
    RecordValues.appendText(value, PAIR_BUFFER);
    PAIR_BUFFER.write('\n');
    updateRuns(RecordValues.getFieldKind(key), RecordValues.getFieldKind(value));
    END_OFFSETS.putInt(8 * packedPairCount, PACKED_BYTES.getLength() + keyLength);
    PACKED_BYTES.write(PAIR_BUFFER.getData(), 0, PAIR_BUFFER.getLength());
    END_OFFSETS.putInt(8 * packedPairCount + 4, PACKED_BYTES.getLength() - 1);
    RECORD_INDEXES.putDouble(8 * packedPairCount, output.recordIndex);
    output.byteCount += PAIR_BUFFER.getLength();
    packedPairCount++;
  }

  private void updateRuns(String newKeyKind, String newValueKind) {
    if (newKeyKind.equals(keyKind) && newValueKind.equals(valueKind)) return;
    keyKind = newKeyKind;
    valueKind = newValueKind;
    runs.add(new BridgeReply.RecordRun(packedPairCount, null, newKeyKind, newValueKind));
  }

  /** Removes the trailing packed pairs that belong to `output`. */
  void discardPairs(MapperOutput output) {
    while (packedPairCount > 0 && RECORD_INDEXES.getDouble(8 * packedPairCount - 8) == output.recordIndex)
      packedPairCount--;
    runs.removeIf(run -> run.startIndex >= packedPairCount);
    keyKind = null;
    byte[] bytes = Arrays.copyOf(PACKED_BYTES.getData(), getPackedByteCount());
    PACKED_BYTES.reset();
    appendBytes(PACKED_BYTES, bytes, bytes.length);
  }

  /** Adds `output` to the batch, after the Mapper has finished the corresponding record or phase. */
  void addOutput(MapperOutput output) {
    if (output.isReported) return;
    output.isReported = true;
    if (output.recordIndex < 0) {
      lifecycleOutputs.put(
        output.getPhase(),
        output.toJson(isViewMode ? ConsoleCapture.drainOutput() : null)
      );
      return;
    }
    if (isViewMode) views.add(output.toJson(ConsoleCapture.drainOutput()));
    recordCount++;
  }

  private int getPackedByteCount() {
    return packedPairCount == 0 ? 0 : END_OFFSETS.getInt(8 * packedPairCount - 4) + 1;
  }

  private static void appendBytes(DataOutputBuffer out, byte[] bytes, int length) {
    try {
      out.write(bytes, 0, length);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /**
   * Writes the packed pairs to `payload`, and returns the batch's JSON. runtimes/process/cursor-protocols.ts
   * decodes the payload.
   */
  JsonObject build(DataOutputBuffer payload, Counters counters) {
    int pairCount = packedPairCount;
    appendBytes(payload, RECORD_INDEXES.array(), 8 * pairCount);
    appendBytes(payload, END_OFFSETS.array(), 8 * pairCount);
    appendBytes(payload, PACKED_BYTES.getData(), getPackedByteCount());
    List<JsonObject> counterValues = new ArrayList<>();
    for (Counters.Group group : counters)
      for (Counters.Counter counter : group)
        counterValues.add(
          JsonObject.of("group", group.getName())
            .with("name", counter.getName())
            .with("value", String.valueOf(counter.getValue()))
        );
    return lifecycleOutputs
      .with("count", recordCount)
      .with("counters", counterValues)
      .with("failures", failures.isEmpty() ? null : failures)
      .with("output", ConsoleCapture.drainOutput())
      .with("views", isViewMode ? views : null)
      .with("packed", isTextMode ? JsonObject.of("count", pairCount).with("runs", runs) : null);
  }
}
