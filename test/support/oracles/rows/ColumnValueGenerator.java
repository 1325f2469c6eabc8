import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/**
 * Generates one column's values, in runs that follow the patterns for which the writers have special
 * encodings.
 */
final class ColumnValueGenerator {

  private enum ValuePattern {
    CONSTANT,
    FIXED_DELTA,
    INCREASING,
    DECREASING,
    OUTLIERS,
    LOW_CARDINALITY,
    RANDOM,
    BOUNDARY_VALUES,
  }

  private static final String[] TEXT_FRAGMENTS = {
    "a",
    "row ",
    "0",
    "é",
    "中",
    "😀",
    "\"",
    "\\",
    "\n",
    "\t",
    "\0",
    "\u001f",
    "\u007f",
    "\u2028",
    " ",
  };
  private static final double[] EDGE_CASE_DOUBLES = {
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    -0.0,
    0.0,
    0.1,
    1e21,
    1e23,
    1e-7,
    Double.MIN_VALUE,
    Double.MAX_VALUE,
    Float.MIN_VALUE,
    Float.MIN_NORMAL,
    Float.MAX_VALUE,
  };

  private final SeededRandom random;
  /** The pattern of every run, or null if each run has a random pattern. */
  private final ValuePattern fixedPattern;
  private final int maxRunLength;
  private final int doubleDistribution;
  private final int nullPercent;
  private ValuePattern pattern;
  private int remainingInRun;
  private int bitWidth;
  private long baseValue;
  private long delta;
  private int remainingNulls;

  ColumnValueGenerator(SeededRandom random) {
    this.random = random;
    fixedPattern = random.pickElement(
      null,
      null,
      null,
      ValuePattern.LOW_CARDINALITY,
      random.pickElement(ValuePattern.values())
    );
    maxRunLength = random.pickElement(4, 12, 150, 700, 3000);
    doubleDistribution = random.nextInt(4);
    nullPercent = random.pickElement(0, 0, 0, 1, 10, 10, 50, 50, 95, 100);
  }

  boolean isNextNull() {
    if (nullPercent == 10 && random.nextBooleanWithOdds(300)) remainingNulls = random.nextInt(maxRunLength);
    return remainingNulls-- > 0 || random.nextInt(100) < nullPercent;
  }

  /**
   * Returns the element count of a list or map at `depth`. Only collections at depth 0 or 1 can be large,
   * which limits the row size.
   */
  int nextCollectionSize(int depth) {
    return depth <= 1 && random.nextBooleanWithOdds(200)
      ? random.nextInt(80)
      : (int) nextLongBetween(0, depth > 2 ? 2 : 3);
  }

  private long nextBits(int bitCount) {
    return random.nextLong() >>> (64 - bitCount);
  }

  private void startRun() {
    pattern = fixedPattern == null ? random.pickElement(ValuePattern.values()) : fixedPattern;
    remainingInRun = random.nextIntBetween(1, maxRunLength);
    bitWidth = random.nextIntBetween(1, random.pickElement(8, 24, 64));
    baseValue = random.nextBooleanWithOdds(3) ? 0 : random.nextLong() >> random.nextInt(64);
    delta = random.pickElement(1L, -1L, 127L, -128L, random.nextLong() >> random.nextIntBetween(20, 63));
  }

  long nextLong() {
    if (remainingInRun-- <= 0) startRun();
    if (pattern == ValuePattern.FIXED_DELTA) baseValue += delta;
    if (pattern == ValuePattern.INCREASING) baseValue += nextBits(Math.min(bitWidth, 50));
    if (pattern == ValuePattern.DECREASING) baseValue -= nextBits(Math.min(bitWidth, 50));
    return switch (pattern) {
      case OUTLIERS -> baseValue +
        nextBits(random.nextBooleanWithOdds(40) ? Math.min(62, bitWidth + 12) : 1 + bitWidth / 4);
      case LOW_CARDINALITY -> random.nextInt(9) * 1001L - 2002;
      case RANDOM -> random.nextLong() >> (64 - bitWidth);
      case BOUNDARY_VALUES -> random.pickElement(1L, -1L) *
        (1L << random.pickElement(0, 7, 15, 31, 32, 53, 63)) +
        random.nextIntBetween(-1, 1);
      default -> baseValue;
    };
  }

  /** Returns a value from `min` to `max`, inclusive. `max - min + 1` must fit in a long. */
  long nextLongBetween(long min, long max) {
    return min + Math.floorMod(nextLong() - min, max - min + 1);
  }

  /**
   * Returns seconds since the epoch, mostly in the years 1901 to 2038, and otherwise in the years 1 to about
   * 12,000.
   */
  long nextEpochSecond() {
    long epochSecond = nextLongBetween(-62_135_000_000L, 316_000_000_000L);
    if (epochSecond % 4 == 0) return epochSecond;
    return epochSecond % 4 == 1
      ? -Math.floorMod(epochSecond * 7919, 62_135_000_000L)
      : (int) (epochSecond * 7919);
  }

  int nextNanos() {
    long value = nextLong();
    int resolutionNanos = (int) Math.pow(10, Math.floorMod(value, 10));
    return (Math.floorMod(value * 7919, 1_000_000_000) / resolutionNanos) * resolutionNanos;
  }

  double nextDouble() {
    long value = nextLong();
    if (pattern == ValuePattern.BOUNDARY_VALUES) return EDGE_CASE_DOUBLES[
      random.nextInt(EDGE_CASE_DOUBLES.length)
    ];
    return switch (doubleDistribution) {
      case 0 -> value / 100.0;
      case 1 -> Math.scalb(1.0, (int) (value % 150));
      case 2 -> Float.intBitsToFloat((int) new SeededRandom(value).nextLong());
      default -> Double.longBitsToDouble(new SeededRandom(value).nextLong());
    };
  }

  BigInteger nextUnscaledDecimal(int precision) {
    BigInteger value = BigInteger.valueOf(nextLong());
    BigInteger bound = BigInteger.TEN.pow(precision);
    if (pattern == ValuePattern.BOUNDARY_VALUES) return bound
      .subtract(BigInteger.ONE)
      .multiply(BigInteger.valueOf(value.signum()));
    return value.pow(1 + 2 * (precision / 19)).remainder(bound);
  }

  /** Returns a random string. Consecutive strings often share a prefix. */
  String nextString() {
    long value = nextLong();
    SeededRandom prefixRandom = new SeededRandom(value >> 3);
    StringBuilder text = new StringBuilder();
    int fragmentCount = prefixRandom.nextInt(prefixRandom.nextBooleanWithOdds(100) ? 300 : 8);
    for (int index = 0; index < fragmentCount; index++) text.append(prefixRandom.pickElement(TEXT_FRAGMENTS));
    return (value & 7) == 0 ? text.toString() : text.append(value % 1000).toString();
  }

  /**
   * Returns the UTF-8 bytes of a random string, occasionally truncated, possibly within a multi-byte
   * character.
   */
  byte[] nextStringBytes() {
    byte[] bytes = nextString().getBytes(StandardCharsets.UTF_8);
    return bytes.length % 16 == 15 ? Arrays.copyOf(bytes, 7) : bytes;
  }

  byte[] nextBytes(int length) {
    byte[] bytes = new byte[length];
    new Random(nextLong()).nextBytes(bytes);
    return bytes;
  }

  byte[] nextBytes() {
    return nextBytes((int) nextLongBetween(0, 11));
  }

  /** Returns a decimal's unscaled value in big-endian two's complement, sign-extended to `length` bytes. */
  byte[] nextUnscaledDecimalBytes(int precision, int length) {
    BigInteger value = nextUnscaledDecimal(precision);
    byte[] bytes = new byte[length];
    for (int index = 0; index < length; index++) bytes[length - 1 - index] = value
      .shiftRight(8 * index)
      .byteValue();
    return bytes;
  }

  static int getDecimalByteLength(int precision) {
    return BigInteger.TEN.pow(precision).bitLength() / 8 + 1;
  }
}
