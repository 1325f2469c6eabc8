import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.Schema.Field;
import org.apache.avro.Schema.Type;

/** Generates random Avro writer schemas, and reader schemas that resolve against them. */
final class AvroSchemaGenerator {

  private final SeededRandom random;
  private final List<Schema> namedSchemas = new ArrayList<>();
  private final Map<String, Schema> evolvedSchemas = new LinkedHashMap<>();
  private int typeCount;

  AvroSchemaGenerator(SeededRandom random) {
    this.random = random;
  }

  Schema generateRootSchema(int columnCount) {
    return random.nextBooleanWithOdds(8) ? generateSchema(1) : generateRecordSchema(0, columnCount);
  }

  private String generateTypeName() {
    return random.pickElement("shop.", "shop.sales.") + "T" + typeCount++;
  }

  private Schema registerNamedSchema(Schema schema) {
    namedSchemas.add(schema);
    return schema;
  }

  private Schema createFixedSchema(int size) {
    return Schema.createFixed(generateTypeName(), null, null, size);
  }

  private static Schema withLogicalType(Schema baseSchema, String logicalTypeName) {
    baseSchema.addProp("logicalType", logicalTypeName);
    return new Schema.Parser().parse(baseSchema.toString());
  }

  private Schema generateLeafSchema() {
    int precision = random.nextIntBetween(1, random.pickElement(9, 38, 60));
    LogicalTypes.Decimal decimal = LogicalTypes.decimal(precision, random.nextIntBetween(0, precision));
    return switch (random.nextInt(20)) {
      case 0 -> decimal.addToSchema(Schema.create(Type.BYTES));
      case 1 -> decimal.addToSchema(
        createFixedSchema(ColumnValueGenerator.getDecimalByteLength(precision) + random.nextInt(3))
      );
      case 2 -> withLogicalType(Schema.create(Type.INT), random.pickElement("date", "time-millis"));
      case 3 -> withLogicalType(Schema.create(Type.LONG), random.pickElement("time-micros", "unheard-of"));
      case 4, 5 -> withLogicalType(
        Schema.create(Type.LONG),
        random.pickElement("", "local-") + "timestamp-" + random.pickElement("millis", "micros", "nanos")
      );
      case 6 -> withLogicalType(
        random.nextBooleanWithOdds(2) ? createFixedSchema(16) : Schema.create(Type.STRING),
        "uuid"
      );
      case 7 -> registerNamedSchema(createFixedSchema(random.nextInt(20)));
      case 8 -> registerNamedSchema(
        Schema.createEnum(generateTypeName(), null, null, List.of("RED", "GREEN", "BLUE"), "RED")
      );
      case 9 -> namedSchemas.isEmpty()
        ? Schema.create(Type.NULL)
        : namedSchemas.get(random.nextInt(namedSchemas.size()));
      default -> Schema.create(
        random.pickElement(
          Type.BOOLEAN,
          Type.INT,
          Type.LONG,
          Type.FLOAT,
          Type.DOUBLE,
          Type.STRING,
          Type.STRING,
          Type.BYTES
        )
      );
    };
  }

  private Schema generateSchema(int depth) {
    return switch (random.nextInt(depth > 5 ? 1 : 12 + depth)) {
      case 1 -> Schema.createArray(generateSchema(depth + 1));
      case 2 -> Schema.createMap(generateSchema(depth + 1));
      case 3 -> generateRecordSchema(depth, random.nextIntBetween(1, 3));
      case 4, 5 -> generateUnionSchema(depth);
      default -> generateLeafSchema();
    };
  }

  private Schema generateUnionSchema(int depth) {
    Map<String, Schema> branches = new LinkedHashMap<>();
    for (int remaining = random.nextIntBetween(1, 4); remaining > 0; remaining--) {
      Schema branch = random.nextBooleanWithOdds(3) ? Schema.create(Type.NULL) : generateSchema(depth + 1);
      if (!branch.isUnion()) branches.putIfAbsent(branch.getFullName(), branch);
    }
    return branches.isEmpty() ? generateLeafSchema() : Schema.createUnion(new ArrayList<>(branches.values()));
  }

  private static Schema toNullable(Schema schema) {
    return Schema.createUnion(Schema.create(Type.NULL), schema);
  }

  private Schema generateRecordSchema(int depth, int columnCount) {
    Schema record = Schema.createRecord(generateTypeName(), null, null, false);
    List<Field> fields = new ArrayList<>();
    for (int index = 0; index < columnCount; index++) fields.add(
      new Field(random.nextFieldName(), generateSchema(depth + 1))
    );
    if (random.nextBooleanWithOdds(6)) fields.add(
      new Field(
        random.nextFieldName(),
        random.nextBooleanWithOdds(2) ? toNullable(record) : Schema.createArray(record)
      )
    );
    record.setFields(fields);
    return record;
  }

  /**
   * Returns a reader schema for `writerSchema`: randomly drops, reorders, renames and adds fields, drops enum
   * symbols, and promotes numeric types.
   */
  Schema evolveSchema(Schema writerSchema) {
    if (evolvedSchemas.containsKey(writerSchema.getFullName())) return evolvedSchemas.get(
      writerSchema.getFullName()
    );
    if (writerSchema.getLogicalType() != null) return writerSchema;
    return switch (writerSchema.getType()) {
      case RECORD -> evolveRecord(writerSchema);
      case ENUM -> evolveEnum(writerSchema);
      case ARRAY -> Schema.createArray(evolveSchema(writerSchema.getElementType()));
      case MAP -> Schema.createMap(evolveSchema(writerSchema.getValueType()));
      case UNION -> evolveUnion(writerSchema);
      case INT -> Schema.create(random.pickElement(Type.INT, Type.LONG, Type.FLOAT, Type.DOUBLE));
      case LONG -> Schema.create(random.pickElement(Type.LONG, Type.FLOAT, Type.DOUBLE));
      case FLOAT -> Schema.create(random.pickElement(Type.FLOAT, Type.DOUBLE));
      case STRING -> random.pickElement(writerSchema, Schema.create(Type.BYTES), toNullable(writerSchema));
      default -> writerSchema;
    };
  }

  private Schema evolveEnum(Schema writerSchema) {
    List<String> symbols = random.nextBooleanWithOdds(2)
      ? List.of("BLUE", "PINK", "GREEN", "RED")
      : List.of("BLUE", "RED");
    evolvedSchemas.put(
      writerSchema.getFullName(),
      Schema.createEnum(writerSchema.getFullName(), null, null, symbols, "RED")
    );
    return evolvedSchemas.get(writerSchema.getFullName());
  }

  private Schema evolveUnion(Schema writerSchema) {
    Map<String, Schema> branches = new LinkedHashMap<>();
    for (Schema branch : writerSchema.getTypes()) {
      Schema evolvedBranch = branch.getType() == Type.STRING ? branch : evolveSchema(branch);
      branches.putIfAbsent(evolvedBranch.getFullName(), evolvedBranch);
    }
    List<Schema> orderedBranches = new ArrayList<>(branches.values());
    if (random.nextBooleanWithOdds(2)) java.util.Collections.reverse(orderedBranches);
    return Schema.createUnion(orderedBranches);
  }

  private Schema evolveRecord(Schema writerSchema) {
    Schema record = Schema.createRecord(writerSchema.getFullName(), null, null, false);
    evolvedSchemas.put(writerSchema.getFullName(), record);
    List<Field> fields = new ArrayList<>();
    for (Field writerField : random.pickSubset(writerSchema.getFields())) {
      boolean isRenamed = random.nextBooleanWithOdds(8);
      Field field = new Field(
        isRenamed ? random.nextFieldName() : writerField.name(),
        evolveSchema(writerField.schema())
      );
      if (isRenamed) field.addAlias(writerField.name());
      fields.add(field);
    }
    while (random.nextBooleanWithOdds(2))
      fields.add(random.nextInt(fields.size() + 1), generateFieldWithDefault(random.nextFieldName()));
    record.setFields(fields);
    return record;
  }

  private Field generateFieldWithDefault(String name) {
    return switch (random.nextInt(9)) {
      case 0 -> new Field(name, toNullable(Schema.create(Type.INT)), null, JsonProperties.NULL_VALUE);
      case 1 -> new Field(name, Schema.create(Type.LONG), null, random.pickElement(7L, Long.MAX_VALUE));
      case 2 -> new Field(name, Schema.create(Type.STRING), null, "é\"\n");
      case 3 -> new Field(name, Schema.create(Type.BYTES), null, "\0ÿA");
      case 4 -> new Field(name, Schema.create(Type.FLOAT), null, 0.1f);
      case 5 -> new Field(name, withLogicalType(Schema.create(Type.INT), "date"), null, 20_000);
      case 6 -> new Field(name, Schema.createArray(Schema.create(Type.DOUBLE)), null, List.of(1.5, -2.0));
      case 7 -> new Field(name, Schema.createMap(Schema.create(Type.BOOLEAN)), null, Map.of("k", true));
      default -> new Field(
        name,
        Schema.createUnion(Schema.create(Type.INT), Schema.create(Type.NULL)),
        null,
        3
      );
    };
  }
}
