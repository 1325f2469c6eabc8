package inputformat.bridge.code;

import inputformat.bridge.values.RecordValues;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.text.Format;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/**
 * Compares the static state of two copies of the same classes. State that cannot be inspected is treated as
 * changed.
 */
final class StaticStateComparator {

  private static final int MAX_OBJECTS = 10_000;
  private static final int MAX_DEPTH = 32;
  private static final Pattern LOGGER_CLASS_PATTERN = Pattern.compile(
    "org\\.slf4j\\.|org\\.apache\\.(log4j|logging|commons\\.logging)\\.|java\\.util\\.logging\\."
  );
  /** Matches the JDK classes whose `toString()` represents their entire state. */
  private static final Pattern VALUE_CLASS_PATTERN = Pattern.compile(
    "java\\.(lang\\.(String\\w*|Boolean|Character|Byte|Short|Integer|Long|Float|Double|Class)$|math\\.|time\\.|" +
      "util\\.(regex\\.Pattern|Locale|concurrent\\.atomic\\.Atomic(Integer|Long|Boolean))$)"
  );
  private static final ClassValue<List<Field>> STATIC_FIELDS = new ClassValue<List<Field>>() {
    @Override
    protected List<Field> computeValue(Class<?> type) {
      List<Field> fields = new ArrayList<>();
      for (Field field : type.getDeclaredFields())
        if (Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) fields.add(
          RecordValues.makeAccessible(field)
        );
      return fields;
    }
  };

  private int remainingObjectCount = MAX_OBJECTS;

  private StaticStateComparator() {}

  /**
   * Resets the non-final static fields in `usedLoader` whose initial value is a primitive, a String or null.
   * Returns whether all static fields then equal those in `referenceLoader`.
   */
  static boolean resetStaticFields(UserClassLoader usedLoader, UserClassLoader referenceLoader) {
    StaticStateComparator comparator = new StaticStateComparator();
    try {
      for (Class<?> type : usedLoader.definedClasses) {
        List<Field> fields = STATIC_FIELDS.get(type);
        for (int i = 0; i < fields.size(); i++) {
          Field field = fields.get(i);
          Object initialValue = STATIC_FIELDS.get(referenceLoader.loadClass(type.getName())).get(i).get(null);
          if (comparator.isSameValue(field.get(null), initialValue, 0)) continue;
          boolean isResettable =
            initialValue == null || initialValue instanceof String || field.getType().isPrimitive();
          if (!isResettable || Modifier.isFinal(field.getModifiers())) return false;
          field.set(null, initialValue);
        }
      }
      return true;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError ignored) {
      return false;
    }
  }

  private boolean isSameValue(Object a, Object b, int depth) throws IllegalAccessException {
    if (a == b) return true;
    if (a == null || b == null || depth > MAX_DEPTH || remainingObjectCount-- < 0) return false;
    Class<?> type = a.getClass();
    String name = type.getName();
    // A lambda's class has a different name in each class loader.
    if (!type.isSynthetic() && !name.equals(b.getClass().getName())) return false;
    if (a instanceof Object[]) return hasSameArrayElements((Object[]) a, (Object[]) b, depth);
    if (type.isArray() || a instanceof Format) return Objects.deepEquals(a, b);
    if (type == Object.class || LOGGER_CLASS_PATTERN.matcher(name).lookingAt()) return true;
    if (RecordValues.hasAccessibleFields(type)) {
      return (
        isFullyInspectable(a) &&
        hasSameArrayElements(getFieldValues(a), getFieldValues(b), depth) &&
        hasSameElements(a, b, depth)
      );
    }
    if (a instanceof Collection || a instanceof Map) return hasSameElements(a, b, depth);
    if (a instanceof AtomicReference) return isSameValue(
      ((AtomicReference<?>) a).get(),
      ((AtomicReference<?>) b).get(),
      depth + 1
    );
    return VALUE_CLASS_PATTERN.matcher(name).lookingAt() && a.toString().equals(b.toString());
  }

  /**
   * Returns whether all the state of `value` can be read. State inherited from a JDK class, such as
   * ThreadLocal, is inaccessible.
   */
  private static boolean isFullyInspectable(Object value) {
    Class<?> baseClass = value.getClass();
    while (RecordValues.hasAccessibleFields(baseClass)) baseClass = baseClass.getSuperclass();
    boolean isStateless =
      baseClass == Object.class || baseClass == Enum.class || baseClass.getName().equals("java.lang.Record");
    return isStateless || value instanceof Collection || value instanceof Map;
  }

  private static Object[] getFieldValues(Object value) throws IllegalAccessException {
    List<Object> values = new ArrayList<>();
    for (Field field : RecordValues.INSTANCE_FIELDS.get(value.getClass())) values.add(field.get(value));
    return values.toArray();
  }

  private static Object[] getElements(Object value) {
    if (value instanceof Collection) return ((Collection<?>) value).toArray();
    if (!(value instanceof Map)) return new Object[0];
    return Arrays.asList(
      ((Map<?, ?>) value).keySet().toArray(),
      ((Map<?, ?>) value).values().toArray()
    ).toArray();
  }

  private boolean hasSameElements(Object a, Object b, int depth) throws IllegalAccessException {
    return hasSameArrayElements(getElements(a), getElements(b), depth);
  }

  private boolean hasSameArrayElements(Object[] a, Object[] b, int depth) throws IllegalAccessException {
    for (int i = 0; a.length == b.length && i < a.length; i++) if (
      !isSameValue(a[i], b[i], depth + 1)
    ) return false;
    return a.length == b.length;
  }
}
