package inputformat.bridge.values;

import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.MapWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.ObjectWritable;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;

/** Formats, inspects and converts the arbitrary objects that a reader returns as keys and values. */
public final class RecordValues {

  /** The maximum displayed nesting depth. Deeper objects, including circular references, are truncated. */
  static final int MAX_DEPTH = 8;
  private static final List<Class<?>> INTEGER_TYPES = Arrays.asList(
    LongWritable.class,
    IntWritable.class,
    Long.class,
    Integer.class,
    Short.class,
    Byte.class,
    BigInteger.class,
    VLongWritable.class,
    VIntWritable.class,
    ShortWritable.class,
    ByteWritable.class
  );

  /**
   * A class's instance fields, with inherited fields first. The fields of JDK classes are inaccessible and
   * are omitted.
   */
  public static final ClassValue<List<Field>> INSTANCE_FIELDS = new ClassValue<List<Field>>() {
    @Override
    protected List<Field> computeValue(Class<?> type) {
      if (!hasAccessibleFields(type)) return new ArrayList<>();
      List<Field> fields = new ArrayList<>(get(type.getSuperclass()));
      for (Field field : type.getDeclaredFields())
        if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) fields.add(
          makeAccessible(field)
        );
      return fields;
    }
  };

  static final ClassValue<Boolean> OVERRIDES_TO_STRING = new ClassValue<Boolean>() {
    @Override
    protected Boolean computeValue(Class<?> type) {
      return Arrays.stream(type.getMethods()).anyMatch(
        method ->
          method.getName().equals("toString") &&
          method.getParameterCount() == 0 &&
          method.getDeclaringClass() != Object.class
      );
    }
  };

  /** The name of the class that declares a type's `toString()`. */
  private static final ClassValue<String> TO_STRING_DECLARING_CLASS = new ClassValue<String>() {
    @Override
    protected String computeValue(Class<?> type) {
      try {
        return type.getMethod("toString").getDeclaringClass().getName();
      } catch (NoSuchMethodException error) {
        throw new IllegalStateException(error);
      }
    }
  };

  private static final String TYPED_BYTES_CLASS_NAME = "org.apache.hadoop.typedbytes.TypedBytesWritable";
  private static final List<String> HEX_FORMATTED_CLASS_NAMES = Arrays.asList(
    BytesWritable.class.getName(),
    "org.apache.hadoop.hbase.io.ImmutableBytesWritable"
  );

  private RecordValues() {}

  public static <T extends AccessibleObject> T makeAccessible(T member) {
    member.setAccessible(true);
    return member;
  }

  /** Returns whether the declared fields of `type` can be read through reflection. */
  public static boolean hasAccessibleFields(Class<?> type) {
    return (
      type.getClassLoader() != null && !type.getName().startsWith("java") && type.getSuperclass() != null
    );
  }

  static boolean isInteger(Object value) {
    for (Class<?> type : INTEGER_TYPES) if (type.isInstance(value)) return true;
    return false;
  }

  /** Returns the field kind of `value`, as defined in common/data/records.ts. */
  public static String getFieldKind(Object value) {
    if (value instanceof Text) return "text";
    if (value == null || value instanceof NullWritable) return "null";
    if (value instanceof Number || isInteger(value)) return "number";
    return isHexFormatted(value) ? "bytes" : "other";
  }

  /**
   * Returns whether `value` is formatted as hexadecimal bytes. A subclass of BytesWritable may override that
   * format.
   */
  public static boolean isHexFormatted(Object value) {
    String declaringClassName = value == null ? "" : TO_STRING_DECLARING_CLASS.get(value.getClass());
    if (!declaringClassName.equals(TYPED_BYTES_CLASS_NAME)) return (
      value instanceof byte[] || HEX_FORMATTED_CLASS_NAMES.contains(declaringClassName)
    );
    byte[] bytes = ((BytesWritable) value).getBytes();
    int typeCode = bytes.length == 0 ? -1 : bytes[0] & 0xff;
    return typeCode == 0 || (typeCode >= 50 && typeCode <= 200);
  }

  static boolean usesBytesWritableFormat(Object value) {
    return (
      value != null && TO_STRING_DECLARING_CLASS.get(value.getClass()).equals(BytesWritable.class.getName())
    );
  }

  /** Appends the text of `value` to `out` as bytes. */
  public static void appendText(Object value, DataOutputBuffer out) throws IOException {
    if (value instanceof Text) out.write(((Text) value).getBytes(), 0, ((Text) value).getLength());
    else out.write(encodeText(value));
  }

  /**
   * Returns the text of `value` in UTF-8. Each nested Text is copied without decoding, so that invalid bytes
   * are preserved.
   */
  private static byte[] encodeText(Object value) {
    String text = formatValue(value, 0);
    if (text.indexOf('\ufffd') < 0) return text.getBytes(StandardCharsets.UTF_8);
    return formatNestedValue(value, 0, true).getBytes(StandardCharsets.ISO_8859_1);
  }

  /** Returns the `toString()` of `value`, or its fields if its class does not override `toString()`. */
  public static String formatValue(Object value, int depth) {
    return formatNestedValue(value, depth, false);
  }

  /**
   * If `isRaw` is true, the result has one character for each byte, and containers are formatted element by
   * element, because their `toString()` would decode each nested Text.
   */
  private static String formatNestedValue(Object value, int depth, boolean isRaw) {
    if (value == null) return "null";
    if (isRaw && value instanceof Text) return new String(
      ((Text) value).copyBytes(),
      StandardCharsets.ISO_8859_1
    );
    if (isRaw && value instanceof List) return formatNestedValue(((List<?>) value).toArray(), depth, true);
    if (isRaw && value instanceof ObjectWritable) {
      ObjectWritable wrapper = (ObjectWritable) value;
      return (
        "OW[class=" +
        wrapper.getDeclaredClass() +
        ",value=" +
        formatNestedValue(wrapper.get(), depth + 1, true) +
        "]"
      );
    }
    if (
      OVERRIDES_TO_STRING.get(value.getClass()) &&
      !(isRaw && (value instanceof MapWritable || value instanceof AbstractMap))
    ) {
      String text = String.valueOf(value.toString());
      return isRaw ? new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1) : text;
    }
    if (depth > MAX_DEPTH) return "...";
    if (value instanceof byte[]) return new BytesWritable((byte[]) value).toString();
    boolean isArray = value.getClass().isArray();
    StringJoiner joiner = isArray ? new StringJoiner(", ", "[", "]") : new StringJoiner(", ", "{", "}");
    for (int i = 0; isArray && i < Array.getLength(value); i++) joiner.add(
      formatNestedValue(Array.get(value, i), depth + 1, isRaw)
    );
    for (Object[] member : getMembers(value))
      joiner.add(
        formatNestedValue(member[0], depth + 1, isRaw) + "=" + formatNestedValue(member[1], depth + 1, isRaw)
      );
    return joiner.toString();
  }

  /**
   * Returns a map's entries or an object's fields as name-value pairs. Omits the fields of Hadoop's built-in
   * Writables that override `toString()`.
   */
  static List<Object[]> getMembers(Object value) {
    List<Object[]> members = new ArrayList<>();
    Class<?> type = value.getClass();
    if (value instanceof Map) {
      ((Map<?, ?>) value).forEach((key, entryValue) -> members.add(new Object[] { key, entryValue }));
    } else if (
      !type.isArray() &&
      !(type.getName().startsWith("org.apache.hadoop.io.") && OVERRIDES_TO_STRING.get(type))
    ) {
      for (Field field : INSTANCE_FIELDS.get(type)) {
        try {
          if (!Modifier.isTransient(field.getModifiers())) members.add(new Object[] {
            field.getName(),
            field.get(value),
          });
        } catch (IllegalAccessException error) {
          throw new IllegalStateException(error);
        }
      }
    }
    return members;
  }

  /**
   * Returns the Writable that represents `value` in a SequenceFile. `columnClass` is the class name of the
   * earlier keys or values in the same column, or null. An integer in a column of doubles is converted to a
   * double.
   */
  public static Writable toWritable(Object value, String columnClass) {
    if (value == null) return NullWritable.get();
    if (value instanceof Writable) return (Writable) value;
    if (value instanceof Boolean) return new BooleanWritable((Boolean) value);
    if (value instanceof byte[]) return new BytesWritable((byte[]) value);
    boolean isIntegral =
      value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    if (!isIntegral && !(value instanceof Double || value instanceof Float)) return new Text(
      formatValue(value, 0)
    );
    Number number = (Number) value;
    // An integer of magnitude 2^53 or more may lose digits as a double.
    boolean shouldWiden =
      DoubleWritable.class.getName().equals(columnClass) && Math.abs(number.doubleValue()) < 1L << 53;
    return isIntegral && !shouldWiden
      ? new LongWritable(number.longValue())
      : new DoubleWritable(number.doubleValue());
  }
}
