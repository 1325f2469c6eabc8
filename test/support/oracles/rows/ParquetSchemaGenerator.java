import static org.apache.parquet.schema.LogicalTypeAnnotation.*;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.*;
import static org.apache.parquet.schema.Type.Repetition.*;

import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;

/**
 * Generates random Parquet schemas, with every list and map layout that the specification requires readers to
 * accept.
 */
final class ParquetSchemaGenerator {

  private record PrimitiveTypeSpec(
    PrimitiveTypeName physicalType,
    LogicalTypeAnnotation logicalType,
    int length
  ) {
    PrimitiveTypeSpec(PrimitiveTypeName physicalType, LogicalTypeAnnotation logicalType) {
      this(physicalType, logicalType, 0);
    }

    Type createField(String name, Repetition repetition) {
      return Types.primitive(physicalType, repetition).length(length).as(logicalType).named(name);
    }
  }

  private final SeededRandom random;

  ParquetSchemaGenerator(SeededRandom random) {
    this.random = random;
  }

  MessageType generateRootSchema(int columnCount) {
    return new MessageType("row", generateFields(0, columnCount));
  }

  private LogicalTypeAnnotation generateDecimalType(int precision) {
    return decimalType(random.nextIntBetween(0, precision), precision);
  }

  private PrimitiveTypeSpec generatePrimitiveType() {
    int precision = random.nextIntBetween(1, random.pickElement(9, 38, 60));
    return switch (random.nextInt(26)) {
      case 0 -> new PrimitiveTypeSpec(
        INT32,
        intType(random.pickElement(8, 16, 32), random.nextBooleanWithOdds(3))
      );
      case 1 -> new PrimitiveTypeSpec(INT64, intType(64, random.nextBooleanWithOdds(3)));
      case 2 -> new PrimitiveTypeSpec(INT32, generateDecimalType(random.nextIntBetween(1, 9)));
      case 3 -> new PrimitiveTypeSpec(INT64, generateDecimalType(random.nextIntBetween(10, 18)));
      case 4 -> new PrimitiveTypeSpec(BINARY, generateDecimalType(precision));
      case 5 -> new PrimitiveTypeSpec(
        FIXED_LEN_BYTE_ARRAY,
        generateDecimalType(precision),
        ColumnValueGenerator.getDecimalByteLength(precision) + random.nextInt(3)
      );
      case 6 -> new PrimitiveTypeSpec(INT32, dateType());
      case 7 -> new PrimitiveTypeSpec(INT32, timeType(random.nextBooleanWithOdds(2), TimeUnit.MILLIS));
      case 8 -> new PrimitiveTypeSpec(
        INT64,
        timeType(random.nextBooleanWithOdds(2), random.pickElement(TimeUnit.MICROS, TimeUnit.NANOS))
      );
      case 9, 10 -> new PrimitiveTypeSpec(
        INT64,
        timestampType(random.nextBooleanWithOdds(2), random.pickElement(TimeUnit.values()))
      );
      case 11 -> new PrimitiveTypeSpec(FIXED_LEN_BYTE_ARRAY, uuidType(), 16);
      case 12 -> new PrimitiveTypeSpec(FIXED_LEN_BYTE_ARRAY, float16Type(), 2);
      case 13 -> new PrimitiveTypeSpec(FIXED_LEN_BYTE_ARRAY, null, random.nextIntBetween(1, 20));
      case 14 -> new PrimitiveTypeSpec(BINARY, random.pickElement(enumType(), jsonType(), bsonType()));
      case 15, 16, 17 -> new PrimitiveTypeSpec(BINARY, stringType());
      default -> new PrimitiveTypeSpec(
        random.pickElement(BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BINARY),
        null
      );
    };
  }

  private List<Type> generateFields(int depth, int fieldCount) {
    List<Type> fields = new ArrayList<>();
    for (int index = 0; index < fieldCount; index++) {
      if (!random.nextBooleanWithOdds(12)) fields.add(generateField(random.nextFieldName(), depth + 1));
      else if (random.nextBooleanWithOdds(2)) fields.add(
        generatePrimitiveType().createField(random.nextFieldName(), REPEATED)
      );
      else fields.add(
        new GroupType(
          REPEATED,
          random.nextFieldName(),
          generateFields(depth + 2, random.nextIntBetween(1, 2))
        )
      );
    }
    return fields;
  }

  private static Type createGroupType(
    Repetition repetition,
    String name,
    LogicalTypeAnnotation logicalType,
    Type... fields
  ) {
    return Types.buildGroup(repetition).as(logicalType).addFields(fields).named(name);
  }

  private Type generateField(String name, int depth) {
    Repetition repetition = random.pickElement(REQUIRED, OPTIONAL, OPTIONAL);
    return switch (random.nextInt(depth > 5 ? 1 : 12)) {
      case 1, 2 -> createGroupType(repetition, name, listType(), generateListRepeatedField(name, depth + 1));
      case 3 -> generateMapField(repetition, name, depth + 1);
      case 4 -> new GroupType(repetition, name, generateFields(depth, random.nextIntBetween(1, 3)));
      default -> generatePrimitiveType().createField(name, repetition);
    };
  }

  private Type generateListRepeatedField(String listName, int depth) {
    return switch (random.nextInt(10)) {
      case 0 -> generatePrimitiveType().createField(random.pickElement("array", "element"), REPEATED);
      case 1 -> new GroupType(REPEATED, "element", generateFields(depth, 2));
      case 2 -> createGroupType(
        REPEATED,
        random.pickElement("array", listName + "_tuple"),
        null,
        generateField(random.nextFieldName(), depth)
      );
      case 3 -> createGroupType(
        REPEATED,
        "array",
        listType(),
        generatePrimitiveType().createField("array", REPEATED)
      );
      case 4 -> createGroupType(REPEATED, "bag", null, generateField("array_element", depth));
      default -> createGroupType(REPEATED, "list", null, generateField("element", depth));
    };
  }

  private Type generateMapField(Repetition repetition, String name, int depth) {
    PrimitiveTypeSpec nonStringKeyType = random.pickElement(
      new PrimitiveTypeSpec(INT32, null),
      new PrimitiveTypeSpec(INT64, null),
      new PrimitiveTypeSpec(DOUBLE, null),
      new PrimitiveTypeSpec(BOOLEAN, null),
      new PrimitiveTypeSpec(INT32, dateType()),
      new PrimitiveTypeSpec(BINARY, null)
    );
    Type key = (
      random.nextBooleanWithOdds(2) ? nonStringKeyType : new PrimitiveTypeSpec(BINARY, stringType())
    ).createField("key", REQUIRED);
    Type value = generateField("value", depth);
    LogicalTypeAnnotation legacyAnnotation = MapKeyValueTypeAnnotation.getInstance();
    return switch (random.nextInt(4)) {
      case 0 -> createGroupType(
        repetition,
        name,
        mapType(),
        createGroupType(REPEATED, "map", legacyAnnotation, key, value)
      );
      case 1 -> createGroupType(
        repetition,
        name,
        legacyAnnotation,
        createGroupType(REPEATED, "map", null, key, value)
      );
      default -> createGroupType(
        repetition,
        name,
        mapType(),
        createGroupType(REPEATED, "key_value", null, key, value)
      );
    };
  }

  /**
   * Returns a random subset of the fields of `schema` and of its nested structs. With probability 1/10, adds
   * a column that is not in `schema`.
   */
  MessageType generateProjection(MessageType schema) {
    List<Type> fields = pickFields(schema);
    if (random.nextBooleanWithOdds(10)) fields.add(generatePrimitiveType().createField("missing", OPTIONAL));
    return new MessageType("part", fields);
  }

  private List<Type> pickFields(GroupType group) {
    List<Type> fields = random.pickSubset(group.getFields());
    fields.replaceAll(field ->
      field.isPrimitive() || field.getLogicalTypeAnnotation() != null
        ? field
        : field.asGroupType().withNewFields(pickFields(field.asGroupType()))
    );
    return fields;
  }
}
