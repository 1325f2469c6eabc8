import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.mapred.AvroWrapper;
import org.apache.hadoop.conf.Configuration;

final class AvroRowFormat implements RowFormat {

  private static final String READER_SCHEMA_KEY = "avro.schema.input.key";
  private static final String MAPRED_READER_SCHEMA_KEY = "avro.input.schema";
  /**
   * Beyond this depth, unions use their first branch and collections are empty, so recursive records
   * terminate.
   */
  private static final int MAX_DEPTH = 7;

  @Override
  public RowFileMetadata writeFile(RowFileSpec spec) throws IOException {
    AvroSchemaGenerator schemaGenerator = new AvroSchemaGenerator(new SeededRandom(spec.schemaSeed()));
    Schema schema = schemaGenerator.generateRootSchema(spec.columnCount());
    SeededRandom random = new SeededRandom(spec.seed());
    // The blocking encoder writes arrays and maps as blocks with a negative item count and a byte size.
    boolean usesBlockingEncoder = random.nextBooleanWithOdds(4);
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      if (usesBlockingEncoder) writer.setEncoder(out ->
        new EncoderFactory().configureBlockSize(64).blockingBinaryEncoder(out, null)
      );
      writer.setCodec(
        spec.codec().equals("xz") ? CodecFactory.xzCodec(1) : CodecFactory.fromString(spec.codec())
      );
      writer.create(
        schema,
        new java.io.FileOutputStream(spec.file()),
        random.getColumnGenerator("sync").nextBytes(16)
      );
      for (int rowIndex = 0; rowIndex < spec.rowCount(); rowIndex++) {
        writer.append(generateDatum(schema, random, "", 0));
        if (random.nextInt(spec.rowCount()) < spec.groupCount() - 1) writer.sync();
      }
    }
    String readerSchema = schemaGenerator.evolveSchema(schema).toString();
    return new RowFileMetadata(
      schema.toString(),
      Map.of("blocking", usesBlockingEncoder),
      Map.of(READER_SCHEMA_KEY, readerSchema, MAPRED_READER_SCHEMA_KEY, readerSchema)
    );
  }

  private static String getLogicalTypeName(Schema schema) {
    return schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
  }

  private static Object generateDatum(Schema schema, SeededRandom random, String columnPath, int depth) {
    ColumnValueGenerator generator = random.getColumnGenerator(columnPath);
    String logicalTypeName = getLogicalTypeName(schema);
    int precision =
      schema.getLogicalType() instanceof LogicalTypes.Decimal decimal ? decimal.getPrecision() : 0;
    return switch (schema.getType()) {
      case NULL -> null;
      case BOOLEAN -> (generator.nextLong() & 1) == 0;
      case INT -> (int) (logicalTypeName.equals("time-millis")
        ? generator.nextLongBetween(0, 86_399_999)
        : generator.nextLong());
      case LONG -> logicalTypeName.equals("time-micros")
        ? generator.nextLongBetween(0, 86_399_999_999L)
        : generator.nextLong();
      case FLOAT -> (float) generator.nextDouble();
      case DOUBLE -> generator.nextDouble();
      case STRING -> logicalTypeName.equals("uuid")
        ? UUID.nameUUIDFromBytes(generator.nextBytes()).toString()
        : generator.nextString();
      case BYTES -> ByteBuffer.wrap(
        precision > 0 ? generator.nextUnscaledDecimal(precision).toByteArray() : generator.nextBytes()
      );
      case FIXED -> new GenericData.Fixed(
        schema,
        precision > 0
          ? generator.nextUnscaledDecimalBytes(precision, schema.getFixedSize())
          : generator.nextBytes(schema.getFixedSize())
      );
      case ENUM -> new GenericData.EnumSymbol(
        schema,
        schema.getEnumSymbols().get((int) generator.nextLongBetween(0, 2))
      );
      case UNION -> {
        int branchIndex =
          depth > MAX_DEPTH ? 0 : (int) generator.nextLongBetween(0, schema.getTypes().size() - 1);
        yield generateDatum(
          schema.getTypes().get(branchIndex),
          random,
          columnPath + "|" + branchIndex,
          depth + 1
        );
      }
      case ARRAY -> {
        List<Object> list = new ArrayList<>();
        for (
          int remaining = generateCollectionSize(generator, schema.getElementType(), depth);
          remaining > 0;
          remaining--
        ) list.add(generateDatum(schema.getElementType(), random, columnPath + "[]", depth + 1));
        yield list;
      }
      case MAP -> {
        Map<String, Object> map = new LinkedHashMap<>();
        for (
          int remaining = generateCollectionSize(generator, schema.getValueType(), depth);
          remaining > 0;
          remaining--
        ) map.put(
          random.getColumnGenerator(columnPath + "<>").nextString(),
          generateDatum(schema.getValueType(), random, columnPath + "[]", depth + 1)
        );
        yield map;
      }
      case RECORD -> {
        GenericRecord record = new GenericData.Record(schema);
        for (Schema.Field field : schema.getFields())
          record.put(
            field.pos(),
            generateDatum(field.schema(), random, columnPath + "." + field.name(), depth + 1)
          );
        yield record;
      }
    };
  }

  private static int generateCollectionSize(ColumnValueGenerator generator, Schema elementSchema, int depth) {
    if (depth > MAX_DEPTH) return 0;
    return generator.nextCollectionSize(elementSchema.getType() == Schema.Type.RECORD ? MAX_DEPTH : depth);
  }

  @Override
  public BiFunction<Object, Object, String> createRenderer(String file, Configuration conf)
    throws IOException {
    String readerSchema = conf.get(READER_SCHEMA_KEY, conf.get(MAPRED_READER_SCHEMA_KEY));
    try (
      DataFileReader<Object> fileReader = new DataFileReader<>(new File(file), new GenericDatumReader<>())
    ) {
      Schema schema = readerSchema == null ? fileReader.getSchema() : new Schema.Parser().parse(readerSchema);
      return (key, value) -> renderDatum(schema, ((AvroWrapper<?>) key).datum());
    }
  }

  private static String renderDatum(Schema schema, Object datum) {
    return switch (schema.getType()) {
      case NULL, BOOLEAN -> String.valueOf(datum);
      case INT, LONG -> renderInteger(getLogicalTypeName(schema), ((Number) datum).longValue());
      case FLOAT -> RowJson.formatFloatingPoint((float) datum);
      case DOUBLE -> RowJson.formatFloatingPoint((double) datum);
      case STRING, ENUM -> RowJson.formatString(datum);
      case FIXED -> renderBytes(schema, ((GenericFixed) datum).bytes());
      case BYTES -> {
        byte[] bytes = new byte[((ByteBuffer) datum).remaining()];
        ((ByteBuffer) datum).duplicate().get(bytes);
        yield renderBytes(schema, bytes);
      }
      case UNION -> renderDatum(schema.getTypes().get(GenericData.get().resolveUnion(schema, datum)), datum);
      case ARRAY -> RowJson.formatList(
        ((Collection<?>) datum)
          .stream()
          .map(element -> renderDatum(schema.getElementType(), element))
          .toList()
      );
      case MAP -> RowJson.formatMap(
        ((Map<?, ?>) datum)
          .entrySet()
          .stream()
          .map(entry ->
            new RowJson.JsonMember(
              RowJson.formatString(entry.getKey()),
              renderDatum(schema.getValueType(), entry.getValue())
            )
          )
          .toList(),
        true
      );
      case RECORD -> RowJson.formatStruct(
        schema
          .getFields()
          .stream()
          .map(field ->
            new RowJson.JsonMember(
              RowJson.formatString(field.name()),
              renderDatum(field.schema(), ((GenericRecord) datum).get(field.name()))
            )
          )
          .toList()
      );
    };
  }

  private static String renderInteger(String logicalTypeName, long value) {
    if (logicalTypeName.equals("date")) return RowJson.formatDate(value);
    if (!logicalTypeName.contains("time")) return Long.toString(value);
    ChronoUnit unit = ChronoUnit.valueOf(
      logicalTypeName.substring(logicalTypeName.lastIndexOf('-') + 1).toUpperCase(Locale.ROOT)
    );
    if (logicalTypeName.startsWith("time-")) return RowJson.formatTime(value, unit);
    return RowJson.formatTimestamp(value, unit, !logicalTypeName.startsWith("local-"));
  }

  private static String renderBytes(Schema schema, byte[] bytes) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) return RowJson.formatDecimal(
      new BigInteger(bytes),
      decimal.getScale()
    );
    return getLogicalTypeName(schema).equals("uuid")
      ? RowJson.formatUuid(bytes)
      : RowJson.formatBinary(bytes);
  }
}
