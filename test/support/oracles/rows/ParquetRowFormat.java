import static org.apache.parquet.schema.LogicalTypeAnnotation.*;

import java.lang.reflect.Field;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.JulianFields;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.mapred.Container;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;

final class ParquetRowFormat implements RowFormat {

  @Override
  public RowFileMetadata writeFile(RowFileSpec spec) throws Exception {
    ParquetSchemaGenerator schemaGenerator = new ParquetSchemaGenerator(new SeededRandom(spec.schemaSeed()));
    MessageType schema = schemaGenerator.generateRootSchema(spec.columnCount());
    SeededRandom random = new SeededRandom(spec.seed());
    ParquetProperties.WriterVersion version = random.pickElement(ParquetProperties.WriterVersion.values());
    // A small dictionary overflows, and the column falls back to another encoding.
    int dictionaryBytes = random.pickElement(0, 0, 100, 1000, 1 << 20);
    int maxRowsPerPage = Math.max(spec.rowCount() / 100, random.pickElement(1, 7, 100, 20_000, 20_000));
    int pageSize = random.pickElement(200, 4000, 1 << 20);
    boolean usesByteStreamSplit = random.nextBooleanWithOdds(3);
    ExampleParquetWriter.Builder builder = ExampleParquetWriter.builder(
      new LocalOutputFile(Path.of(spec.file()))
    )
      .withConf(new Configuration(HadoopOracle.DEFAULT_CONF))
      .withType(schema)
      .withCompressionCodec(CompressionCodecName.valueOf(spec.codec()))
      .withWriterVersion(version)
      .withDictionaryEncoding(dictionaryBytes > 0)
      .withDictionaryPageSize(Math.max(dictionaryBytes, 100))
      .withPageSize(pageSize)
      .withPageRowCountLimit(maxRowsPerPage)
      .withMinRowCountForPageSizeCheck(1)
      .withRowGroupRowCountLimit(spec.rowCount() / spec.groupCount() + 1)
      .withPageWriteChecksumEnabled(random.nextBooleanWithOdds(2))
      .withStatisticsEnabled(!random.nextBooleanWithOdds(4))
      .withBloomFilterEnabled(random.nextBooleanWithOdds(8))
      .withMaxBloomFilterBytes(64);
    if (usesByteStreamSplit) enableByteStreamSplit(builder);
    try (ParquetWriter<Group> writer = builder.build()) {
      for (int rowIndex = 0; rowIndex < spec.rowCount(); rowIndex++) writer.write(
        fillGroup(new SimpleGroup(schema), random, "", 0)
      );
    }
    return new RowFileMetadata(
      schema.toString(),
      Map.of(
        "version",
        version,
        "dictionary",
        dictionaryBytes,
        "pageRows",
        maxRowsPerPage,
        "pageSize",
        pageSize,
        "streamSplit",
        usesByteStreamSplit
      ),
      Map.of("parquet.read.schema", schemaGenerator.generateProjection(schema).toString())
    );
  }

  /**
   * Enables BYTE_STREAM_SPLIT for all supported types, by reflection. The public option of `builder` covers
   * only FLOAT and DOUBLE.
   */
  private static void enableByteStreamSplit(ExampleParquetWriter.Builder builder)
    throws ReflectiveOperationException {
    Field propertiesField = ParquetWriter.Builder.class.getDeclaredField("encodingPropsBuilder");
    propertiesField.setAccessible(true);
    ((ParquetProperties.Builder) propertiesField.get(builder)).withExtendedByteStreamSplitEncoding(true);
  }

  private static boolean isMap(Type type) {
    LogicalTypeAnnotation logicalType = type.getLogicalTypeAnnotation();
    return (
      logicalType instanceof MapLogicalTypeAnnotation ||
      (logicalType instanceof MapKeyValueTypeAnnotation && !type.isRepetition(Type.Repetition.REPEATED))
    );
  }

  private static Group fillGroup(Group group, SeededRandom random, String parentPath, int depth) {
    GroupType type = group.getType();
    Set<String> mapKeys = new HashSet<>();
    for (int index = 0; index < type.getFieldCount(); index++) {
      Type field = type.getType(index);
      String columnPath = parentPath + "." + field.getName();
      ColumnValueGenerator generator = random.getColumnGenerator(columnPath);
      int valueCount = switch (field.getRepetition()) {
        case REQUIRED -> 1;
        case OPTIONAL -> generator.isNextNull() ? 0 : 1;
        case REPEATED -> random.getColumnGenerator(columnPath + "#").nextCollectionSize(depth);
      };
      for (; valueCount > 0; valueCount--) {
        if (field.isPrimitive()) addPrimitiveValue(group, index, field.asPrimitiveType(), generator);
        else {
          Group child = fillGroup(new SimpleGroup(field.asGroupType()), random, columnPath, depth + 1);
          if (!isMap(type) || mapKeys.add(renderValue(child, 0, 0))) group.add(index, child);
        }
      }
    }
    return group;
  }

  private static ChronoUnit toChronoUnit(TimeUnit unit) {
    return ChronoUnit.valueOf(unit.name());
  }

  private static long generateInteger(LogicalTypeAnnotation logicalType, ColumnValueGenerator generator) {
    if (logicalType instanceof DecimalLogicalTypeAnnotation decimal) return generator
      .nextUnscaledDecimal(decimal.getPrecision())
      .longValue();
    if (logicalType instanceof TimeLogicalTypeAnnotation time) return generator.nextLongBetween(
      0,
      ChronoUnit.DAYS.getDuration().dividedBy(toChronoUnit(time.getUnit()).getDuration()) - 1
    );
    if (!(logicalType instanceof IntLogicalTypeAnnotation integer)) return generator.nextLong();
    int unusedBits = 64 - integer.getBitWidth();
    return integer.isSigned()
      ? (generator.nextLong() << unusedBits) >> unusedBits
      : (generator.nextLong() << unusedBits) >>> unusedBits;
  }

  private static boolean isText(LogicalTypeAnnotation logicalType) {
    return (
      stringType().equals(logicalType) || enumType().equals(logicalType) || jsonType().equals(logicalType)
    );
  }

  private static byte[] generateBytes(PrimitiveType type, ColumnValueGenerator generator) {
    int length = type.getTypeLength();
    if (type.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation decimal) {
      return length > 0
        ? generator.nextUnscaledDecimalBytes(decimal.getPrecision(), length)
        : generator.nextUnscaledDecimal(decimal.getPrecision()).toByteArray();
    }
    if (isText(type.getLogicalTypeAnnotation())) return generator.nextStringBytes();
    return length > 0 ? generator.nextBytes(length) : generator.nextBytes();
  }

  private static void addPrimitiveValue(
    Group group,
    int fieldIndex,
    PrimitiveType type,
    ColumnValueGenerator generator
  ) {
    switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> group.add(fieldIndex, (generator.nextLong() & 1) == 0);
      case INT32 -> group.add(fieldIndex, (int) generateInteger(type.getLogicalTypeAnnotation(), generator));
      case INT64 -> group.add(fieldIndex, generateInteger(type.getLogicalTypeAnnotation(), generator));
      case FLOAT -> group.add(fieldIndex, (float) generator.nextDouble());
      case DOUBLE -> group.add(fieldIndex, generator.nextDouble());
      case INT96 -> {
        long epochSecond = generator.nextEpochSecond();
        long julianDay = LocalDate.ofEpochDay(Math.floorDiv(epochSecond, 86_400)).getLong(
          JulianFields.JULIAN_DAY
        );
        group.add(
          fieldIndex,
          new NanoTime(
            (int) julianDay,
            Math.floorMod(epochSecond, 86_400) * 1_000_000_000L + generator.nextNanos()
          )
        );
      }
      default -> group.add(fieldIndex, Binary.fromConstantByteArray(generateBytes(type, generator)));
    }
  }

  @Override
  public BiFunction<Object, Object, String> createRenderer(String file, Configuration conf) {
    return (key, value) ->
      renderStruct((Group) (value instanceof Container<?> mapredContainer ? mapredContainer.get() : value));
  }

  private static String renderStruct(Group group) {
    List<RowJson.JsonMember> members = new ArrayList<>();
    for (Type field : group.getType().getFields())
      members.add(
        new RowJson.JsonMember(RowJson.formatString(field.getName()), renderField(group, members.size()))
      );
    return RowJson.formatStruct(members);
  }

  private static IntStream getRepetitionIndexes(Group group, int fieldIndex) {
    return IntStream.range(0, group.getFieldRepetitionCount(fieldIndex));
  }

  private static String renderField(Group group, int fieldIndex) {
    if (group.getType().getType(fieldIndex).isRepetition(Type.Repetition.REPEATED)) return RowJson.formatList(
      getRepetitionIndexes(group, fieldIndex)
        .mapToObj(index -> renderValue(group, fieldIndex, index))
        .toList()
    );
    return group.getFieldRepetitionCount(fieldIndex) == 0 ? "null" : renderValue(group, fieldIndex, 0);
  }

  /**
   * Returns whether `repeatedType` is itself the element type of the list `listName`, by the Parquet
   * specification's backward-compatibility rules.
   */
  private static boolean isListElement(Type repeatedType, String listName) {
    return (
      repeatedType.isPrimitive() ||
      repeatedType.asGroupType().getFieldCount() > 1 ||
      repeatedType.asGroupType().getType(0).isRepetition(Type.Repetition.REPEATED) ||
      repeatedType.getName().equals("array") ||
      repeatedType.getName().equals(listName + "_tuple")
    );
  }

  private static String renderValue(Group parent, int fieldIndex, int repetitionIndex) {
    Type type = parent.getType().getType(fieldIndex);
    if (type.isPrimitive()) return renderPrimitive(
      parent,
      fieldIndex,
      repetitionIndex,
      type.asPrimitiveType()
    );
    Group group = parent.getGroup(fieldIndex, repetitionIndex);
    Type repeatedType = type.asGroupType().getType(0);
    if (isMap(type)) {
      return RowJson.formatMap(
        getRepetitionIndexes(group, 0)
          .mapToObj(elementIndex -> group.getGroup(0, elementIndex))
          .map(entry -> new RowJson.JsonMember(renderField(entry, 0), renderField(entry, 1)))
          .toList(),
        isText(repeatedType.asGroupType().getType(0).getLogicalTypeAnnotation())
      );
    }
    if (!listType().equals(type.getLogicalTypeAnnotation())) return renderStruct(group);
    if (isListElement(repeatedType, type.getName())) return renderField(group, 0);
    return RowJson.formatList(
      getRepetitionIndexes(group, 0)
        .mapToObj(elementIndex -> renderField(group.getGroup(0, elementIndex), 0))
        .toList()
    );
  }

  private static String renderPrimitive(
    Group group,
    int fieldIndex,
    int repetitionIndex,
    PrimitiveType type
  ) {
    LogicalTypeAnnotation logicalType = type.getLogicalTypeAnnotation();
    boolean isUnsigned = logicalType instanceof IntLogicalTypeAnnotation integer && !integer.isSigned();
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> String.valueOf(group.getBoolean(fieldIndex, repetitionIndex));
      case INT32 -> isUnsigned
        ? Integer.toUnsignedString(group.getInteger(fieldIndex, repetitionIndex))
        : renderInteger(logicalType, group.getInteger(fieldIndex, repetitionIndex));
      case INT64 -> isUnsigned
        ? Long.toUnsignedString(group.getLong(fieldIndex, repetitionIndex))
        : renderInteger(logicalType, group.getLong(fieldIndex, repetitionIndex));
      case FLOAT -> RowJson.formatFloatingPoint(group.getFloat(fieldIndex, repetitionIndex));
      case DOUBLE -> RowJson.formatFloatingPoint(group.getDouble(fieldIndex, repetitionIndex));
      case INT96 -> {
        NanoTime time = NanoTime.fromBinary(group.getInt96(fieldIndex, repetitionIndex));
        LocalDate date = LocalDate.EPOCH.with(JulianFields.JULIAN_DAY, time.getJulianDay());
        yield RowJson.formatTimestamp(
          date.toString(),
          LocalTime.ofNanoOfDay(time.getTimeOfDayNanos()),
          false
        );
      }
      default -> renderBytes(logicalType, group.getBinary(fieldIndex, repetitionIndex).getBytes());
    };
  }

  private static String renderInteger(LogicalTypeAnnotation logicalType, long value) {
    if (logicalType instanceof DecimalLogicalTypeAnnotation decimal) return RowJson.formatDecimal(
      BigInteger.valueOf(value),
      decimal.getScale()
    );
    if (logicalType instanceof TimeLogicalTypeAnnotation time) return RowJson.formatTime(
      value,
      toChronoUnit(time.getUnit())
    );
    if (logicalType instanceof TimestampLogicalTypeAnnotation timestamp) return RowJson.formatTimestamp(
      value,
      toChronoUnit(timestamp.getUnit()),
      timestamp.isAdjustedToUTC()
    );
    return dateType().equals(logicalType) ? RowJson.formatDate(value) : Long.toString(value);
  }

  private static String renderBytes(LogicalTypeAnnotation logicalType, byte[] bytes) {
    if (logicalType instanceof DecimalLogicalTypeAnnotation decimal) return RowJson.formatDecimal(
      new BigInteger(bytes),
      decimal.getScale()
    );
    if (logicalType instanceof UUIDLogicalTypeAnnotation) return RowJson.formatUuid(bytes);
    if (logicalType instanceof Float16LogicalTypeAnnotation) return RowJson.formatFloat16(
      ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getShort()
    );
    return isText(logicalType) ? RowJson.formatString(bytes) : RowJson.formatBinary(bytes);
  }
}
