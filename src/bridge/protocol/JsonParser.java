package inputformat.bridge.protocol;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Parses the output of JSON.stringify, which contains no whitespace between tokens. */
final class JsonParser {

  private final String text;
  private int position;

  private JsonParser(String text) {
    this.text = text;
  }

  static Map<?, ?> parseObject(String text) {
    return (Map<?, ?>) new JsonParser(text).parseValue();
  }

  private boolean hasNextElement(char closingBracket) {
    if (text.charAt(position) == ',') position++;
    if (text.charAt(position) != closingBracket) return true;
    position++;
    return false;
  }

  private Object parseValue() {
    int start = position;
    char firstCharacter = text.charAt(position++);
    if (firstCharacter == '"') return parseString();
    if (firstCharacter == '[') {
      List<Object> list = new ArrayList<>();
      while (hasNextElement(']')) list.add(parseValue());
      return list;
    }
    if (firstCharacter == '{') {
      Map<String, Object> object = new LinkedHashMap<>();
      while (hasNextElement('}')) {
        String name = (String) parseValue();
        position++;
        object.put(name, parseValue());
      }
      return object;
    }
    while (",]}".indexOf(text.charAt(position)) < 0) position++;
    if (firstCharacter == 'n') return null;
    return firstCharacter == 't' || firstCharacter == 'f'
      ? (Object) (firstCharacter == 't')
      : (Object) Double.valueOf(text.substring(start, position));
  }

  private char parseHexCharacter() {
    position += 4;
    return (char) Integer.parseInt(text.substring(position - 4, position), 16);
  }

  private String parseString() {
    StringBuilder out = new StringBuilder();
    for (char c = text.charAt(position++); c != '"'; c = text.charAt(position++)) {
      if (c != '\\') out.append(c);
      else if (text.charAt(position++) == 'u') out.append(parseHexCharacter());
      else out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(position - 1))));
    }
    return out.toString();
  }
}
