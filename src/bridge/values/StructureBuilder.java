package inputformat.bridge.values;

import inputformat.bridge.code.UserClassLoader;
import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JsonObject;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.ArrayPrimitiveWritable;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.GenericWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.TwoDArrayWritable;
import org.apache.hadoop.io.Writable;

/**
 * Builds the complete structure of a key or value for an export, as in common/data/value.ts. Throws if
 * MAX_ELEMENTS or MAX_NESTING is exceeded, and never truncates. runtimes/builtin/records/value-structure.ts
 * is the TypeScript equivalent.
 */
public final class StructureBuilder {

  private static final int MAX_ELEMENTS = 1_000_000;
  private static final int MAX_NESTING = 256;

  /** The nesting levels at which a class is exported as its fields instead of its `toString()`. */
  private enum ExpansionScope {
    NONE,
    TOP_LEVEL,
    ALL_LEVELS,
  }

  private static final ClassValue<ExpansionScope> EXPANSION_SCOPE = new ClassValue<ExpansionScope>() {
    @Override
    protected ExpansionScope computeValue(Class<?> type) {
      for (Class<?> scalarType : Arrays.asList(
        CharSequence.class,
        Number.class,
        Enum.class,
        BinaryComparable.class
      ))
        if (scalarType.isAssignableFrom(type)) return ExpansionScope.NONE;
      if (!RecordValues.OVERRIDES_TO_STRING.get(type)) return ExpansionScope.ALL_LEVELS;
      // A library class's fields are implementation details, such as a schema, a cache or a buffer.
      for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) if (
        owner.getName().startsWith("org.apache.hadoop.io.") && RecordValues.OVERRIDES_TO_STRING.get(owner)
      ) return ExpansionScope.NONE;
      if (RecordValues.INSTANCE_FIELDS.get(type).isEmpty()) return ExpansionScope.NONE;
      if (type.getClassLoader() instanceof UserClassLoader) return ExpansionScope.ALL_LEVELS;
      if (type.getName().startsWith("org.apache.")) return ExpansionScope.NONE;
      return Writable.class.isAssignableFrom(type) ? ExpansionScope.ALL_LEVELS : ExpansionScope.TOP_LEVEL;
    }
  };

  private final Set<Object> ancestors = Collections.newSetFromMap(new IdentityHashMap<>());
  private int elementCount;

  private StructureBuilder() {}

  /** Returns the structure of `value`, or null if `value` is a scalar. */
  public static JsonObject buildStructure(Object value) throws FailureException {
    if (value == null || value instanceof BinaryComparable || RecordValues.isInteger(value)) return null;
    Object content = unwrapValue(value);
    if (!isExpandable(content, true)) return null;
    return new StructureBuilder().convertValue(content);
  }

  /** Returns the content of a wrapper such as Optional or ArrayWritable, or else `value` itself. */
  private static Object unwrapValue(Object value) {
    if (value instanceof Optional) return unwrapValue(((Optional<?>) value).orElse(null));
    if (value instanceof GenericWritable) return unwrapValue(((GenericWritable) value).get());
    if (value instanceof ArrayWritable) return ((ArrayWritable) value).get();
    if (value instanceof TwoDArrayWritable) return ((TwoDArrayWritable) value).get();
    if (value instanceof ArrayPrimitiveWritable) return ((ArrayPrimitiveWritable) value).get();
    return value instanceof ByteBuffer ? ContentSerializer.getRemainingBytes((ByteBuffer) value) : value;
  }

  private static boolean isExpandable(Object value, boolean isTopLevel) {
    if (value == null || value instanceof byte[] || isFrameworkObject(value)) return false;
    if (value instanceof Map || value instanceof Collection) return true;
    ExpansionScope scope = EXPANSION_SCOPE.get(value.getClass());
    return scope == ExpansionScope.ALL_LEVELS || (isTopLevel && scope == ExpansionScope.TOP_LEVEL);
  }

  private static boolean isFrameworkObject(Object value) {
    // Configuration implements Writable, so it needs a separate check.
    return (
      value instanceof Configuration ||
      (ContentSerializer.IS_FRAMEWORK_TYPE.get(value.getClass()) && !(value instanceof Writable))
    );
  }

  private JsonObject convertValue(Object wrappedValue) throws FailureException {
    if (elementCount++ > MAX_ELEMENTS || ancestors.size() > MAX_NESTING) throw new FailureException(
      "structure-too-large",
      ""
    );
    Object value = unwrapValue(wrappedValue);
    if (!isExpandable(value, ancestors.isEmpty())) return convertScalar(value);
    if (!ancestors.add(value)) return convertScalar("(circular)");
    JsonObject structure = convertContainer(value);
    ancestors.remove(value);
    return structure;
  }

  private JsonObject convertContainer(Object value) throws FailureException {
    List<Object> children = new ArrayList<>();
    Object list = value instanceof Collection ? ((Collection<?>) value).toArray() : value;
    if (list.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(list); i++) children.add(convertValue(Array.get(list, i)));
      return JsonObject.of("type", "list").with("elements", children);
    }
    for (Object[] member : RecordValues.getMembers(value))
      children.add(
        Arrays.asList(value instanceof Map ? convertValue(member[0]) : member[0], convertValue(member[1]))
      );
    return CellBuilder.createContainer(value, children);
  }

  private static JsonObject convertScalar(Object value) {
    if (value != null && isFrameworkObject(value)) return convertScalar(null);
    String time = formatDateTime(value);
    String text = time == null ? RecordValues.formatValue(value, 0) : time;
    JsonObject scalar = JsonObject.of("type", CellBuilder.getScalarType(value)).with("text", text);
    if (!(value instanceof Text) || text.indexOf('\ufffd') < 0) return scalar;
    return scalar.with("bytes", new String(((Text) value).copyBytes(), StandardCharsets.ISO_8859_1));
  }

  /**
   * Formats a date or time in ISO 8601, as in a decoded row. Returns null if the `toString()` of `value`
   * should be used.
   */
  private static String formatDateTime(Object value) {
    if (value instanceof java.sql.Date || value instanceof java.sql.Time) return null;
    if (value instanceof java.sql.Timestamp) return formatDateTime(
      ((java.sql.Timestamp) value).toLocalDateTime()
    );
    if (value instanceof Date) return formatDateTime(((Date) value).toInstant());
    if (value instanceof Calendar) return formatDateTime(((Calendar) value).toInstant());
    if (value instanceof ZonedDateTime) return formatDateTime(((ZonedDateTime) value).toInstant());
    if (value instanceof OffsetDateTime) return formatDateTime(((OffsetDateTime) value).toInstant());
    if (value instanceof Instant) return (
      formatDateTime(LocalDateTime.ofInstant((Instant) value, ZoneOffset.UTC)) + "Z"
    );
    if (value instanceof LocalDateTime) return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
      (LocalDateTime) value
    );
    return value instanceof LocalTime ? DateTimeFormatter.ISO_LOCAL_TIME.format((LocalTime) value) : null;
  }
}
