package inputformat.bridge.reader;

import inputformat.bridge.values.RecordValues;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;
import org.apache.hadoop.util.LineReader;

/**
 * Reads the file offset of the LineRecordReader inside a reader. Uses reflection, because the `pos` field is
 * private and has no accessor.
 */
final class LineReaderPosition {

  private static final int MAX_DEPTH = 3;

  private final Object lineReader;
  private final Field positionField;

  private LineReaderPosition(Object lineReader, Class<?> type) throws NoSuchFieldException {
    this.lineReader = lineReader;
    this.positionField = RecordValues.makeAccessible(type.getDeclaredField("pos"));
  }

  /**
   * Finds the LineRecordReader inside `reader`. Returns null if there is none, or if its file is compressed.
   */
  static LineReaderPosition findInReader(Object reader) {
    try {
      return searchFields(reader, 0);
    } catch (ReflectiveOperationException ignored) {
      return null;
    }
  }

  private static LineReaderPosition searchFields(Object reader, int depth)
    throws ReflectiveOperationException {
    for (Class<?> type : new Class<?>[] {
      LineRecordReader.class,
      org.apache.hadoop.mapred.LineRecordReader.class,
    }) {
      if (!type.isInstance(reader)) continue;
      Object codec = RecordValues.makeAccessible(
        type.getDeclaredField(type == LineRecordReader.class ? "isCompressedInput" : "codec")
      ).get(reader);
      return codec == null || codec.equals(false) ? new LineReaderPosition(reader, type) : null;
    }
    if (
      depth == MAX_DEPTH ||
      !(reader instanceof RecordReader || reader instanceof org.apache.hadoop.mapred.RecordReader)
    ) return null;
    for (Field field : RecordValues.INSTANCE_FIELDS.get(reader.getClass())) {
      LineReaderPosition position = searchFields(field.get(reader), depth + 1);
      if (position != null) return position;
    }
    return null;
  }

  /**
   * Returns the possible line terminators, longest first, as ISO-8859-1 strings. Returns null if the
   * delimiter cannot be read in this Hadoop version.
   */
  List<String> getTerminators() {
    try {
      Object innerReader = RecordValues.makeAccessible(
        positionField.getDeclaringClass().getDeclaredField("in")
      ).get(lineReader);
      byte[] customDelimiter = (byte[]) RecordValues.makeAccessible(
        LineReader.class.getDeclaredField("recordDelimiterBytes")
      ).get(innerReader);
      return customDelimiter == null
        ? Arrays.asList("\r\n", "\n", "\r")
        : Collections.singletonList(new String(customDelimiter, StandardCharsets.ISO_8859_1));
    } catch (ReflectiveOperationException ignored) {
      return null;
    }
  }

  long getOffset() {
    try {
      return positionField.getLong(lineReader);
    } catch (IllegalAccessException error) {
      throw new IllegalStateException(error);
    }
  }
}
