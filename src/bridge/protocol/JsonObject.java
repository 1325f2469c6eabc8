package inputformat.bridge.protocol;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Serializes JSON, and builds the objects that the bridge sends but never parses. No JSON library has the
 * same package name on the class path of every Hadoop version.
 */
public final class JsonObject extends LinkedHashMap<String, Object> {

  private static final long serialVersionUID = 1;

  public static JsonObject of(String name, Object value) {
    return new JsonObject().with(name, value);
  }

  /** Adds a member, unless its value is null. */
  public JsonObject with(String name, Object value) {
    if (value != null) put(name, value);
    return this;
  }

  public static StringBuilder appendJson(Object value, StringBuilder out) {
    if (value instanceof ProtocolMessage) return appendJson(((ProtocolMessage) value).getMembers(), out);
    if (value instanceof Map) {
      out.append('{');
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet())
        appendJson(entry.getValue(), appendJson(entry.getKey(), out).append(':')).append(',');
      return appendClosingBracket(out, '}');
    }
    if (value instanceof Iterable) {
      out.append('[');
      for (Object element : (Iterable<?>) value) appendJson(element, out).append(',');
      return appendClosingBracket(out, ']');
    }
    if (!(value instanceof String)) return out.append(value);
    out.append('"');
    for (char c : ((String) value).toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') out
        .append("\\u00")
        .append(Character.forDigit(c >> 4, 16))
        .append(Character.forDigit(c & 15, 16));
      else out.append(c);
    }
    return out.append('"');
  }

  private static StringBuilder appendClosingBracket(StringBuilder out, char bracket) {
    if (out.charAt(out.length() - 1) == ',') out.setLength(out.length() - 1);
    return out.append(bracket);
  }
}
