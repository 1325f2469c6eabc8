package inputformat.bridge.values;

import inputformat.bridge.protocol.JsonObject;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/**
 * Converts a key or value to the cell that the panel displays, as in common/data/records.ts and
 * common/data/value.ts.
 */
public final class CellBuilder {

  private static final int MAX_FIELDS = 200;

  /** The remaining character budget of the current field. */
  private long remainingChars;

  private CellBuilder(long maxLength) {
    remainingChars = maxLength;
  }

  public static JsonObject createCell(Object value, long offset, long maxLength) throws IOException {
    DataOutputBuffer text = new DataOutputBuffer();
    RecordValues.appendText(value, text);
    int start = (int) Math.min(offset, text.getLength());
    int length = (int) Math.min(maxLength, text.getLength() - start);
    JsonObject cell = JsonObject.of(
      "bytes",
      new String(text.getData(), start, length, StandardCharsets.ISO_8859_1)
    ).with("length", text.getLength());
    cell.put("type", value == null ? "null" : value.getClass().getSimpleName());
    cell.with("raw", getRawBytes(value, offset, maxLength));
    List<Object[]> members = value == null ? new ArrayList<>() : RecordValues.getMembers(value);
    List<Object> fields = new ArrayList<>();
    for (Object[] member : members.subList(0, Math.min(MAX_FIELDS, members.size()))) {
      fields.add(
        Arrays.asList(
          value instanceof Map ? createField(member[0], maxLength) : member[0],
          createField(member[1], maxLength)
        )
      );
    }
    if (!fields.isEmpty()) cell.put("structure", createContainer(value, fields));
    return cell;
  }

  private static JsonObject getRawBytes(Object value, long offset, long maxLength) {
    if (value instanceof byte[]) return getRawBytes(new BytesWritable((byte[]) value), offset, maxLength);
    if (value instanceof BytesWritable) {
      BytesWritable content = (BytesWritable) value;
      int charsPerByte = RecordValues.usesBytesWritableFormat(value) ? 3 : 1;
      return sliceBytes(
        content.getBytes(),
        content.getLength(),
        offset / charsPerByte,
        (maxLength + charsPerByte - 1) / charsPerByte
      );
    }
    if (!(value instanceof Writable) || value instanceof Text) return null;
    DataOutputBuffer out = new DataOutputBuffer();
    try {
      ((Writable) value).write(out);
    } catch (IOException | RuntimeException ignored) {
      return null;
    }
    return sliceBytes(out.getData(), out.getLength(), offset, maxLength);
  }

  private static JsonObject sliceBytes(byte[] bytes, int length, long offset, long count) {
    int start = (int) Math.min(offset, length);
    String excerpt = new String(
      bytes,
      start,
      (int) Math.min(count, length - start),
      StandardCharsets.ISO_8859_1
    );
    return JsonObject.of("bytes", excerpt).with("offset", offset).with("length", length);
  }

  /**
   * Converts one field, truncated to `maxLength` characters. A truncated container also gets a prefix of its
   * text, so that it is not displayed as complete.
   */
  private static JsonObject createField(Object value, long maxLength) {
    CellBuilder builder = new CellBuilder(maxLength);
    JsonObject field = builder.convertValue(value, 1);
    if (builder.remainingChars <= 0 && !field.containsKey("text")) field.put(
      "text",
      new CellBuilder(maxLength).truncateToRemainingChars(RecordValues.formatValue(value, 1))
    );
    return field;
  }

  static JsonObject createContainer(Object value, List<Object> members) {
    return value instanceof Map
      ? JsonObject.of("type", "map").with("entries", members)
      : JsonObject.of("type", "struct").with("fields", members);
  }

  static String getScalarType(Object value) {
    if (RecordValues.getFieldKind(value).equals("null")) return "null";
    if (RecordValues.isInteger(value)) return "integer";
    if (
      value instanceof Number || value instanceof FloatWritable || value instanceof DoubleWritable
    ) return "float";
    if (value instanceof Boolean || value instanceof BooleanWritable) return "boolean";
    return RecordValues.isHexFormatted(value) ? "bytes" : "text";
  }

  private String truncateToRemainingChars(String text) {
    String prefix = text.substring(0, (int) Math.max(0, Math.min(remainingChars, text.length())));
    remainingChars -= prefix.length() + 1;
    return prefix;
  }

  private JsonObject convertValue(Object value, int depth) {
    boolean isExpandable =
      value != null &&
      depth <= RecordValues.MAX_DEPTH &&
      !(value instanceof byte[]) &&
      (value instanceof List ||
        value instanceof AbstractMap ||
        !RecordValues.OVERRIDES_TO_STRING.get(value.getClass()));
    if (value instanceof Text && value.toString().indexOf('\ufffd') >= 0) {
      Object bytes = sliceBytes(
        ((Text) value).getBytes(),
        ((Text) value).getLength(),
        0,
        Math.max(0, remainingChars)
      ).get("bytes");
      return JsonObject.of("type", "text")
        .with("text", truncateToRemainingChars(value.toString()))
        .with("bytes", bytes);
    }
    if (!isExpandable) return JsonObject.of("type", getScalarType(value)).with(
      "text",
      truncateToRemainingChars(RecordValues.formatValue(value, depth))
    );
    List<Object> children = new ArrayList<>();
    remainingChars--;
    if (value instanceof List || value.getClass().isArray()) {
      Object elements = value instanceof List ? ((List<?>) value).toArray() : value;
      for (int i = 0; i < Array.getLength(elements) && remainingChars > 0; i++) children.add(
        convertValue(Array.get(elements, i), depth + 1)
      );
      return JsonObject.of("type", "list").with("elements", children);
    }
    for (Object[] member : RecordValues.getMembers(value)) {
      if (remainingChars <= 0) break;
      Object name =
        value instanceof Map
          ? convertValue(member[0], depth + 1)
          : truncateToRemainingChars((String) member[0]);
      children.add(Arrays.asList(name, convertValue(member[1], depth + 1)));
    }
    return createContainer(value, children);
  }
}
