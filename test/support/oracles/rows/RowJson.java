import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Formats row values as JSON. Each char represents one byte, since a file's strings may be invalid UTF-8. A
 * value with several valid representations is wrapped: {"#real": [accepted forms]} and {"#map": entries in
 * any order}.
 */
final class RowJson {

  record JsonMember(String key, String value) {}

  static String formatString(byte[] bytes) {
    StringBuilder out = new StringBuilder("\"");
    for (byte b : bytes) {
      char c = (char) (b & 255);
      if (c < ' ') out.append(c < 16 ? "\\u000" : "\\u00").append(Integer.toHexString(c));
      else out.append(c == '"' || c == '\\' ? "\\" : "").append(c);
    }
    return out.append('"').toString();
  }

  static String formatString(Object value) {
    return formatString(value.toString().getBytes(StandardCharsets.UTF_8));
  }

  static String formatBinary(byte[] bytes) {
    return formatString(Base64.getEncoder().encodeToString(bytes));
  }

  static String formatUuid(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return formatString(new UUID(buffer.getLong(), buffer.getLong()));
  }

  static String formatDecimal(BigInteger unscaledValue, int scale) {
    return new BigDecimal(unscaledValue, scale).toPlainString();
  }

  static String formatFloatingPoint(double value) {
    return Double.isFinite(value) ? "{\"#real\":[" + value + "]}" : formatString(value);
  }

  /** Formats `value` without Float.toString, which before Java 19 may return more digits than necessary. */
  static String formatFloatingPoint(float value) {
    if (value == 0 || !Float.isFinite(value)) return formatFloatingPoint((double) value);
    double magnitude = Math.abs(value);
    return formatShortestDecimals(value, magnitude - Math.nextDown(Math.abs(value)), Math.ulp(value));
  }

  /** Formats the half-precision float `bits`. Float.float16ToFloat would require Java 20. */
  static String formatFloat16(short bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double sign = bits < 0 ? -1 : 1;
    if (exponent == 31) return formatFloatingPoint(
      fraction == 0 ? sign * Double.POSITIVE_INFINITY : Double.NaN
    );
    double ulp = Math.scalb(1.0, Math.max(exponent, 1) - 25);
    double value = sign * ulp * (exponent == 0 ? fraction : 1024 + fraction);
    return value == 0
      ? formatFloatingPoint(value)
      : formatShortestDecimals(value, fraction == 0 && exponent > 1 ? ulp / 2 : ulp, ulp);
  }

  /**
   * Returns the shortest decimals that round to `value`. `ulpBelow` and `ulpAbove` are the distances from its
   * magnitude to the adjacent representable values.
   */
  private static String formatShortestDecimals(double value, double ulpBelow, double ulpAbove) {
    double magnitude = Math.abs(value);
    BigDecimal exactValue = new BigDecimal(magnitude);
    BigDecimal lowerBound = new BigDecimal(magnitude - ulpBelow / 2);
    BigDecimal upperBound = new BigDecimal(magnitude + ulpAbove / 2);
    // Ties round to even, so the bounds are inclusive only if the significand is even.
    int minComparison = (magnitude / ulpAbove) % 2 == 0 ? 0 : 1;
    List<String> representations = new ArrayList<>();
    for (int digitCount = 1; representations.isEmpty(); digitCount++) {
      for (RoundingMode mode : List.of(RoundingMode.DOWN, RoundingMode.UP)) {
        BigDecimal candidate = exactValue.round(new MathContext(digitCount, mode));
        String representation = (value < 0 ? "-" : "") + candidate;
        if (
          candidate.compareTo(lowerBound) >= minComparison &&
          upperBound.compareTo(candidate) >= minComparison &&
          !representations.contains(representation)
        ) representations.add(representation);
      }
    }
    return "{\"#real\":" + formatList(representations) + "}";
  }

  static String formatDate(long epochDay) {
    return formatString(LocalDate.ofEpochDay(epochDay));
  }

  static String formatTime(long unitCount, ChronoUnit unit) {
    return formatString(DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(unitCount, unit)));
  }

  static String formatTimestamp(String date, LocalTime time, boolean isInstant) {
    return formatString(date + "T" + DateTimeFormatter.ISO_LOCAL_TIME.format(time) + (isInstant ? "Z" : ""));
  }

  static String formatTimestamp(long unitCount, ChronoUnit unit, boolean isInstant) {
    LocalDateTime dateTime = LocalDateTime.ofInstant(Instant.EPOCH.plus(unitCount, unit), ZoneOffset.UTC);
    return formatTimestamp(dateTime.toLocalDate().toString(), dateTime.toLocalTime(), isInstant);
  }

  static String formatList(List<String> elements) {
    return "[" + String.join(",", elements) + "]";
  }

  static String formatStruct(List<JsonMember> members) {
    return members
      .stream()
      .map(member -> member.key + ":" + member.value)
      .collect(Collectors.joining(",", "{", "}"));
  }

  static String formatMap(List<JsonMember> members, boolean keysAreStrings) {
    List<String> pairs = members
      .stream()
      .map(member -> formatList(List.of(member.key, member.value)))
      .toList();
    return "{\"#map\":" + (keysAreStrings ? formatStruct(members) : formatList(pairs)) + "}";
  }
}
