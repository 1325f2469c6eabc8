package inputformat.bridge.values;

import inputformat.bridge.protocol.JsonObject;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;

/** Describes the key and value objects that a Mapper would receive, as in common/data/records.ts. */
public final class MapperViews {

  private static final int MAX_STREAMING_TEXT_BYTES = 4096;
  private static final int MAX_TAIL_BYTES = 1024;

  private MapperViews() {}

  public static JsonObject describeField(Object value) {
    if (value instanceof Text || value instanceof BytesWritable) {
      byte[] array = ((BinaryComparable) value).getBytes();
      int length = ((BinaryComparable) value).getLength();
      return JsonObject.of("streamingText", createExcerpt(array, 0, length, MAX_STREAMING_TEXT_BYTES)).with(
        "tail",
        createExcerpt(array, length, array.length, MAX_TAIL_BYTES)
      );
    }
    if (value == null || !RecordValues.OVERRIDES_TO_STRING.get(value.getClass())) return new JsonObject();
    byte[] text = RecordValues.formatValue(value, 0).getBytes(StandardCharsets.UTF_8);
    return JsonObject.of("streamingText", createExcerpt(text, 0, text.length, MAX_STREAMING_TEXT_BYTES));
  }

  private static JsonObject createExcerpt(byte[] bytes, int from, int to, int maxBytes) {
    String text = new String(bytes, from, Math.min(maxBytes, to - from), StandardCharsets.ISO_8859_1);
    return JsonObject.of("bytes", text).with("length", to - from);
  }
}
