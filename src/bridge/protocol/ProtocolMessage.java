package inputformat.bridge.protocol;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JSON object of the protocol in runtimes/process/frames.ts. Its members are its public fields, and a null
 * field is omitted. The class is serializable because Spark sends some messages to its executors.
 */
@SuppressWarnings("serial")
public abstract class ProtocolMessage implements Serializable {

  static final ClassValue<Field[]> PUBLIC_FIELDS = new ClassValue<Field[]>() {
    @Override
    protected Field[] computeValue(Class<?> type) {
      return type.getFields();
    }
  };

  /** Creates a message from a parsed JSON object. Members that `type` does not declare are ignored. */
  static <T> T bindMembers(Map<?, ?> members, Class<T> type) {
    try {
      T message = type.getConstructor().newInstance();
      for (Field field : PUBLIC_FIELDS.get(type)) {
        Object value = members.get(field.getName());
        if (value != null) field.set(message, convertValue(value, field.getGenericType()));
      }
      return message;
    } catch (ReflectiveOperationException error) {
      throw new IllegalArgumentException("Cannot create a " + type.getName(), error);
    }
  }

  private static Object convertValue(Object value, Type type) {
    if (value instanceof Number) return ((Number) value).longValue();
    if (value instanceof Map && type instanceof Class) return bindMembers((Map<?, ?>) value, (Class<?>) type);
    if (!(value instanceof List)) return value;
    List<Object> elements = new ArrayList<>();
    for (Object element : (List<?>) value)
      elements.add(convertValue(element, ((ParameterizedType) type).getActualTypeArguments()[0]));
    return elements;
  }

  Map<String, Object> getMembers() {
    Map<String, Object> members = new LinkedHashMap<>();
    try {
      for (Field field : PUBLIC_FIELDS.get(getClass())) {
        Object value = field.get(this);
        if (value != null) members.put(field.getName(), value);
      }
    } catch (IllegalAccessException error) {
      throw new IllegalStateException(error);
    }
    return members;
  }
}
