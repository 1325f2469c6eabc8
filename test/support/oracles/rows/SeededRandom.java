import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/** A seeded random number generator, with helpers for generating schemas and column values. */
final class SeededRandom {

  private static final String[] EDGE_CASE_FIELD_NAMES = {
    "__proto__",
    "constructor",
    "toString",
    "é中",
    "Value",
    "list",
  };

  private final SplittableRandom random;
  private final Map<String, ColumnValueGenerator> generatorsByColumn = new HashMap<>();
  private int fieldNameCount;

  SeededRandom(long seed) {
    random = new SplittableRandom(seed);
  }

  long nextLong() {
    return random.nextLong();
  }

  int nextInt(int bound) {
    return random.nextInt(bound);
  }

  int nextIntBetween(int min, int max) {
    return min + nextInt(max - min + 1);
  }

  boolean nextBooleanWithOdds(int denominator) {
    return nextInt(denominator) == 0;
  }

  @SafeVarargs
  final <T> T pickElement(T... choices) {
    return choices[nextInt(choices.length)];
  }

  /** Returns a random non-empty subset of `elements`, shuffled with probability 1/3. */
  <T> List<T> pickSubset(List<T> elements) {
    List<T> subset = new ArrayList<>(elements);
    for (int index = subset.size() - 1; index >= 0; index--) {
      if (subset.size() > 1 && nextBooleanWithOdds(3)) subset.remove(index);
    }
    if (nextBooleanWithOdds(3)) Collections.shuffle(subset, new Random(nextLong()));
    return subset;
  }

  /** Returns a field name that this instance has not returned before. */
  String nextFieldName() {
    fieldNameCount++;
    return fieldNameCount <= EDGE_CASE_FIELD_NAMES.length && nextBooleanWithOdds(8)
      ? EDGE_CASE_FIELD_NAMES[fieldNameCount - 1]
      : "c" + fieldNameCount;
  }

  /** Returns the value generator for `columnPath`. Each column has a separately seeded generator. */
  ColumnValueGenerator getColumnGenerator(String columnPath) {
    return generatorsByColumn.computeIfAbsent(columnPath, name ->
      new ColumnValueGenerator(new SeededRandom(nextLong()))
    );
  }
}
