package inputformat.bridge.values;

import inputformat.bridge.code.UserClassLoader;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.ArrayPrimitiveWritable;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.ObjectWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;

/**
 * Serializes everything that a Mapper could read from a key or value, as bytes for comparison.
 * runtimes/builtin/records/value-content.ts is the TypeScript equivalent.
 */
public final class ContentSerializer {

  private static final int MAX_NESTING = 64;
  /**
   * Framework types that a record may reference, such as its reader, but that are not part of its content.
   */
  private static final List<Class<?>> FRAMEWORK_TYPES = Arrays.asList(
    RecordReader.class,
    org.apache.hadoop.mapred.RecordReader.class,
    InputStream.class,
    JobContext.class,
    Configuration.class
  );
  static final ClassValue<Boolean> IS_FRAMEWORK_TYPE = new ClassValue<Boolean>() {
    @Override
    protected Boolean computeValue(Class<?> type) {
      return FRAMEWORK_TYPES.stream().anyMatch(frameworkType -> frameworkType.isAssignableFrom(type));
    }
  };
  /** Whether a class's `toString()` represents its entire content. */
  private static final ClassValue<Boolean> HAS_COMPLETE_TO_STRING = new ClassValue<Boolean>() {
    @Override
    protected Boolean computeValue(Class<?> type) {
      if (CharSequence.class.isAssignableFrom(type) || Enum.class.isAssignableFrom(type)) return true;
      for (Class<?> containerType : Arrays.asList(
        Map.class,
        Collection.class,
        Optional.class,
        ObjectWritable.class,
        ArrayPrimitiveWritable.class
      ))
        if (containerType.isAssignableFrom(type)) return false;
      if (
        !RecordValues.OVERRIDES_TO_STRING.get(type) || type.getClassLoader() instanceof UserClassLoader
      ) return false;
      // A library class's fields may be caches and buffers, so only its `toString()` and its serialized form
      // are used.
      return (
        !Writable.class.isAssignableFrom(type) ||
        type.getName().matches("org\\.apache\\.hadoop\\.io\\.(?!Array)\\w+")
      );
    }
  };

  private final List<Object> ancestors = new ArrayList<>();

  /** Appends the `toString()` of `value`, followed by its serialized form or, if it has none, its fields. */
  public void appendContent(Object value, DataOutputBuffer out) throws IOException {
    if (value == null || value.getClass() == Text.class || value instanceof byte[]) RecordValues.appendText(
      value,
      out
    );
    else if (value instanceof Date) writeUtf8(value + " " + ((Date) value).getTime(), out);
    else if (value instanceof Calendar) appendContent(((Calendar) value).getTime(), out);
    else if (value instanceof ByteBuffer) appendContent(getRemainingBytes((ByteBuffer) value), out);
    else if (value instanceof Optional) appendContent(((Optional<?>) value).orElse(null), out);
    else if (IS_FRAMEWORK_TYPE.get(value.getClass())) writeUtf8("...", out);
    else if (HAS_COMPLETE_TO_STRING.get(value.getClass())) writeUtf8(value.toString(), out);
    else if (
      ancestors.size() > MAX_NESTING || ancestors.stream().anyMatch(ancestor -> ancestor == value)
    ) writeUtf8("...", out);
    else appendObject(value, out);
  }

  /**
   * Returns whether `value` has neither a custom `toString()` nor readable fields, as is possible for a
   * lambda or an anonymous class.
   */
  public static boolean isOpaque(Object value) {
    if (
      value == null || value instanceof Writable || !RecordValues.hasAccessibleFields(value.getClass())
    ) return false;
    return (
      !RecordValues.OVERRIDES_TO_STRING.get(value.getClass()) && RecordValues.getMembers(value).isEmpty()
    );
  }

  static byte[] getRemainingBytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  private static void writeUtf8(String text, DataOutputBuffer out) throws IOException {
    out.write(String.valueOf(text).getBytes(StandardCharsets.UTF_8));
  }

  private void appendObject(Object value, DataOutputBuffer out) throws IOException {
    boolean isContainer = value instanceof Map || value instanceof Collection;
    if (!isContainer && RecordValues.OVERRIDES_TO_STRING.get(value.getClass())) writeUtf8(value + " ", out);
    if (!isContainer && value instanceof Writable && appendSerializedWritable((Writable) value, out)) return;
    ancestors.add(value);
    try {
      appendChildren(value, out);
    } finally {
      ancestors.remove(ancestors.size() - 1);
    }
  }

  /**
   * Appends the serialized `value` to `out`. Returns false if `write` throws or writes nothing, as in many
   * Writables that are never shuffled.
   */
  private static boolean appendSerializedWritable(Writable value, DataOutputBuffer out) throws IOException {
    DataOutputBuffer buffer = new DataOutputBuffer();
    try {
      value.write(buffer);
    } catch (IOException | RuntimeException ignored) {
      return false;
    }
    buffer.writeTo(out);
    return buffer.getLength() > 0;
  }

  /** Returns the content of `value` as an ISO-8859-1 string, with one character for each byte. */
  private String serializeToString(Object value) throws IOException {
    DataOutputBuffer bytes = new DataOutputBuffer();
    appendContent(value, bytes);
    return new String(bytes.getData(), 0, bytes.getLength(), StandardCharsets.ISO_8859_1);
  }

  private void appendChildren(Object value, DataOutputBuffer out) throws IOException {
    List<String> children = new ArrayList<>();
    Object list = value instanceof Collection ? ((Collection<?>) value).toArray() : value;
    boolean isList = list.getClass().isArray();
    for (int i = 0; isList && i < Array.getLength(list); i++) children.add(
      serializeToString(Array.get(list, i))
    );
    for (Object[] member : RecordValues.getMembers(list))
      children.add(serializeToString(member[0]) + "=" + serializeToString(member[1]));
    // The iteration order of a reused hash table depends on its previous entries.
    if (value instanceof Map || value instanceof Set) Collections.sort(children);
    String joinedText = String.join(", ", children);
    out.writeBytes(isList ? "[" + joinedText + "]" : "{" + joinedText + "}");
  }
}
