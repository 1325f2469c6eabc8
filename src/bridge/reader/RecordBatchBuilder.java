package inputformat.bridge.reader;

import inputformat.bridge.code.UnsetKeys;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.values.CellBuilder;
import inputformat.bridge.values.MapperViews;
import inputformat.bridge.values.RecordValues;
import inputformat.bridge.values.StructureBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;

/**
 * Builds a batch of records, as in common/data/batch.ts. The batch is consistent after every record, so it
 * can be sent even if the reader fails or stalls.
 */
public final class RecordBatchBuilder {

  private static final int MAX_BYTES = 256 << 10;
  private static final int MAX_RECORDS = 16384;
  /** A record's structure JSON may be far larger than its text, so `structures` has a separate limit. */
  private static final int MAX_STRUCTURE_CHARS = 1 << 20;
  private static final long TIME_SLICE_NANOS = 50_000_000;
  private static final DataOutputBuffer PACKED_BYTES = new DataOutputBuffer();
  private static final ByteBuffer END_OFFSETS = ByteBuffer.allocate(8 * MAX_RECORDS).order(
    ByteOrder.LITTLE_ENDIAN
  );

  private final SplitCursor cursor;
  private final BridgeRequest.CursorRequest request;
  private final List<JsonObject> views = new ArrayList<>();
  private final List<BridgeReply.RecordRun> runs = new ArrayList<>();
  /** The JSON structure of each key and value, each preceded by a comma. */
  private final StringBuilder structures = new StringBuilder();
  /** The length of the prefix of `structures` that belongs to packed records. */
  private int packedStructureLength;
  private List<String> classNames;
  private int recordCount;
  private int packedRecordCount;

  public RecordBatchBuilder(SplitCursor cursor, BridgeRequest.CursorRequest request) {
    this.cursor = cursor;
    this.request = request;
    PACKED_BYTES.reset();
  }

  public void readRecords() throws Exception {
    String mode = request.mode;
    long limit = request.limit;
    long deadlineNanos = System.nanoTime() + TIME_SLICE_NANOS;
    cursor.resume();
    boolean includesStructures = request.includeStructures;
    while (!cursor.isDone && recordCount < limit && !isFull() && cursor.nextRecord()) {
      cursor.encodingChecker.checkRecord(cursor);
      if (includesStructures) appendStructures();
      if (mode.equals("view")) views.add(createRecordView());
      else if (!mode.equals("skip")) packRecord(mode.equals("text"));
      recordCount++;
      cursor.recordIndex++;
      if ((recordCount < 64 || recordCount % 64 == 0) && System.nanoTime() > deadlineNanos) break;
    }
    cursor.updateBytesRead();
  }

  private boolean isFull() {
    return (
      packedRecordCount >= MAX_RECORDS ||
      PACKED_BYTES.getLength() >= MAX_BYTES ||
      structures.length() >= MAX_STRUCTURE_CHARS
    );
  }

  private void appendStructures() throws Exception {
    JsonObject key = StructureBuilder.buildStructure(cursor.key);
    JsonObject value = StructureBuilder.buildStructure(cursor.value);
    boolean isFirst = structures.length() == 0;
    if (isFirst && key == null && value == null) return;
    for (int fieldIndex = 0; isFirst && fieldIndex < 2 * packedRecordCount; fieldIndex++) structures.append(
      ",null"
    );
    JsonObject.appendJson(value, JsonObject.appendJson(key, structures.append(',')).append(','));
  }

  private JsonObject createRecordView() throws Exception {
    return JsonObject.of("path", cursor.getCurrentPath())
      .with("key", createCell(cursor.key))
      .with("value", createCell(cursor.value))
      .with("range", cursor.getRecordRange())
      .with("progress", String.valueOf(cursor.getReaderProgress()))
      .with("output", ConsoleCapture.drainOutput())
      .with("mapper", request.includeMapperView ? createMapperView() : null);
  }

  private JsonObject createCell(Object value) throws IOException {
    JsonObject cell = CellBuilder.createCell(value, request.textOffset, request.maxCellBytes);
    return cell.with("binary", RecordValues.isHexFormatted(value) ? getFieldKind(value) : null);
  }

  private JsonObject createMapperView() throws IOException {
    return JsonObject.of("terminator", cursor.readTerminator())
      .with("key", MapperViews.describeField(cursor.key))
      .with("value", MapperViews.describeField(cursor.value));
  }

  private String getFieldKind(Object value) {
    String kind = RecordValues.getFieldKind(value);
    return cursor.returnsSerialized && kind.equals("bytes") ? "serialized" : kind;
  }

  private void packRecord(boolean asText) throws Exception {
    Object[] pair = { cursor.key, cursor.value };
    if (!asText) {
      List<String> columnClasses = request.widened != null ? request.widened : classNames;
      Arrays.setAll(pair, i ->
        RecordValues.toWritable(pair[i], columnClasses == null ? null : columnClasses.get(i))
      );
      List<String> recordClassNames = Arrays.asList(
        pair[0].getClass().getName(),
        pair[1].getClass().getName()
      );
      if (classNames != null && !classNames.equals(recordClassNames)) {
        Failure failure = new Failure("mixed-classes", "");
        failure.classes = Arrays.asList(classNames, recordClassNames);
        throw new FailureException(failure);
      }
      classNames = recordClassNames;
    }
    if (asText) updateRuns();
    for (int i = 0; i < 2; i++) {
      if (asText) RecordValues.appendText(pair[i], PACKED_BYTES);
      else ((Writable) pair[i]).write(PACKED_BYTES);
      END_OFFSETS.putInt(8 * packedRecordCount + 4 * i, PACKED_BYTES.getLength());
      PACKED_BYTES.write(i == 0 ? '\t' : '\n');
    }
    packedRecordCount++;
    packedStructureLength = structures.length();
  }

  private void updateRuns() {
    String keyKind = getFieldKind(cursor.key);
    String valueKind = getFieldKind(cursor.value);
    String path = cursor.getCurrentPath();
    BridgeReply.RecordRun lastRun = runs.isEmpty() ? null : runs.get(runs.size() - 1);
    if (
      lastRun != null &&
      keyKind.equals(lastRun.key) &&
      valueKind.equals(lastRun.value) &&
      Objects.equals(path, lastRun.path)
    ) return;
    runs.add(new BridgeReply.RecordRun(packedRecordCount, path, keyKind, valueKind));
  }

  public JsonObject build(DataOutputBuffer payload) {
    try {
      payload.write(END_OFFSETS.array(), 0, 8 * packedRecordCount);
      payload.write(
        PACKED_BYTES.getData(),
        0,
        packedRecordCount == 0 ? 0 : END_OFFSETS.getInt(8 * packedRecordCount - 4) + 1
      );
      if (packedStructureLength > 0) payload.write(
        ("[" + structures.substring(1, packedStructureLength) + "]").getBytes(StandardCharsets.UTF_8)
      );
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return JsonObject.of("count", recordCount)
      .with("done", cursor.isDone)
      .with("failure", cursor.failure)
      .with("diagnostics", cursor.diagnostics)
      .with("output", ConsoleCapture.drainOutput())
      .with("bytesRead", cursor.takeUnreportedBytes())
      .with("unsetKeys", UnsetKeys.getKeys())
      .with("views", views)
      .with("classes", classNames)
      .with("runs", runs);
  }
}
