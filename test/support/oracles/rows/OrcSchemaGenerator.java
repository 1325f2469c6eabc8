import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.orc.TypeDescription;
import org.apache.orc.TypeDescription.Category;

/** Generates random ORC schemas, and job properties that project a subset of their columns. */
final class OrcSchemaGenerator {

  static final String READER_SCHEMA_KEY = "orc.mapred.input.schema";

  private final SeededRandom random;

  OrcSchemaGenerator(SeededRandom random) {
    this.random = random;
  }

  TypeDescription generateRootSchema(int columnCount) {
    TypeDescription rootType = random.nextBooleanWithOdds(10)
      ? generateType(1)
      : generateStructType(0, columnCount);
    // ORC's Java reader drops every element of a list at the root of the schema.
    return rootType.getCategory() == Category.LIST ? generateLeafType() : rootType;
  }

  private TypeDescription generateLeafType() {
    int precision = random.nextIntBetween(1, random.pickElement(18, 38));
    return TypeDescription.fromString(
      random.pickElement(
        "boolean",
        "tinyint",
        "smallint",
        "int",
        "bigint",
        "bigint",
        "float",
        "double",
        "string",
        "string",
        "binary",
        "date",
        "timestamp",
        "timestamp",
        "timestamp with local time zone",
        "char(" + random.nextIntBetween(1, 12) + ")",
        "varchar(" + random.nextIntBetween(1, 12) + ")",
        "decimal(" + precision + "," + random.nextIntBetween(0, precision) + ")",
        "decimal(" + precision + ",0)"
      )
    );
  }

  private TypeDescription generateType(int depth) {
    return switch (random.nextInt(depth > 5 ? 1 : 12 + depth)) {
      case 1 -> TypeDescription.createList(generateType(depth + 1));
      case 2 -> TypeDescription.createMap(
        TypeDescription.fromString(
          random.pickElement(
            "string",
            "string",
            "varchar(400)",
            "int",
            "bigint",
            "double",
            "boolean",
            "binary"
          )
        ),
        generateType(depth + 1)
      );
      case 3 -> generateStructType(depth, random.nextIntBetween(1, 3));
      case 4 -> {
        TypeDescription union = TypeDescription.createUnion();
        for (int remaining = random.nextIntBetween(1, 3); remaining > 0; remaining--) union.addUnionChild(
          generateType(depth + 1)
        );
        yield union;
      }
      default -> generateLeafType();
    };
  }

  private TypeDescription generateStructType(int depth, int columnCount) {
    TypeDescription struct = TypeDescription.createStruct();
    for (int index = 0; index < columnCount; index++) struct.addField(
      random.nextFieldName(),
      generateType(depth + 1)
    );
    return struct;
  }

  private List<Integer> pickFieldIndexes(TypeDescription struct) {
    return random.pickSubset(IntStream.range(0, struct.getChildren().size()).boxed().toList());
  }

  Map<String, String> generateProjection(TypeDescription schema) {
    if (schema.getCategory() != Category.STRUCT) return Map.of();
    if (random.nextBooleanWithOdds(2)) return Map.of(
      READER_SCHEMA_KEY,
      generateReaderType(schema).toString()
    );
    return Map.of(
      "orc.include.columns",
      pickFieldIndexes(schema).stream().map(String::valueOf).collect(Collectors.joining(","))
    );
  }

  private TypeDescription generateReaderType(TypeDescription type) {
    if (type.getCategory() == Category.LIST) return TypeDescription.createList(
      generateReaderType(type.getChildren().get(0))
    );
    if (type.getCategory() != Category.STRUCT) return type.clone();
    TypeDescription struct = TypeDescription.createStruct();
    for (int fieldIndex : pickFieldIndexes(type)) {
      if (random.nextBooleanWithOdds(5)) struct.addField(random.nextFieldName(), generateLeafType());
      struct.addField(
        type.getFieldNames().get(fieldIndex),
        generateReaderType(type.getChildren().get(fieldIndex))
      );
    }
    return struct;
  }
}
