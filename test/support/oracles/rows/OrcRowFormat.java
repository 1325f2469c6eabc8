import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.serde2.io.DateWritable;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.hadoop.io.*;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.orc.mapred.*;

@SuppressWarnings({ "rawtypes", "unchecked" })
final class OrcRowFormat implements RowFormat {

  private static final String[] TIME_ZONES = {
    "UTC",
    "UTC",
    "America/Los_Angeles",
    "Asia/Shanghai",
    "Asia/Kolkata",
    "Europe/Berlin",
    "Australia/Sydney",
    "GMT-03:30",
  };

  /** Creates an ORC writer on the raw local file system, which writes no checksum files. */
  static Writer createWriter(String file, TypeDescription schema, Configuration conf) throws IOException {
    FileSystem fileSystem = FileSystem.getLocal(conf).getRaw();
    return OrcFile.createWriter(
      new Path(file),
      OrcFile.writerOptions(conf).fileSystem(fileSystem).setSchema(schema)
    );
  }

  @Override
  public RowFileMetadata writeFile(RowFileSpec spec) throws IOException {
    OrcSchemaGenerator schemaGenerator = new OrcSchemaGenerator(new SeededRandom(spec.schemaSeed()));
    TypeDescription schema = schemaGenerator.generateRootSchema(spec.columnCount());
    SeededRandom random = new SeededRandom(spec.seed());
    int rowsPerStripe = spec.rowCount() / spec.groupCount() + 1;
    Map<String, Object> writerOptions = new TreeMap<>();
    writerOptions.put("orc.compress", spec.codec());
    writerOptions.put("orc.compress.size", random.pickElement(64, 1000, 8192, 65_536));
    writerOptions.put("orc.buffer.size.enforce", true);
    writerOptions.put("orc.write.format", random.pickElement("0.11", "0.12", "0.12"));
    writerOptions.put("orc.encoding.strategy", random.pickElement("SPEED", "COMPRESSION"));
    writerOptions.put("orc.dictionary.key.threshold", random.pickElement(0.0, 0.8, 1.0));
    writerOptions.put("orc.row.index.stride", random.pickElement(0, 1000, 10_000));
    writerOptions.put("orc.stripe.row.count", rowsPerStripe);
    writerOptions.put("orc.rows.between.memory.checks", 1);
    writerOptions.put("orc.proleptic.gregorian", random.nextBooleanWithOdds(3));
    writerOptions.put("zone", random.pickElement(TIME_ZONES));
    Configuration conf = new Configuration(HadoopOracle.DEFAULT_CONF);
    writerOptions.forEach((key, value) -> conf.set(key, value.toString()));
    TimeZone originalTimeZone = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone(conf.get("zone")));
    try {
      OrcMapredRecordWriter writer = new OrcMapredRecordWriter(
        createWriter(spec.file(), schema, conf),
        Math.min(rowsPerStripe, 1024)
      );
      for (int rowIndex = 0; rowIndex < spec.rowCount(); rowIndex++) writer.write(
        NullWritable.get(),
        generateValue(schema, random, 0)
      );
      writer.close(null);
    } finally {
      TimeZone.setDefault(originalTimeZone);
    }
    return new RowFileMetadata(schema.toString(), writerOptions, schemaGenerator.generateProjection(schema));
  }

  private static WritableComparable generateNullableValue(
    TypeDescription type,
    SeededRandom random,
    int depth
  ) {
    return random.getColumnGenerator("" + type.getId()).isNextNull()
      ? null
      : generateValue(type, random, depth);
  }

  private static WritableComparable generateValue(TypeDescription type, SeededRandom random, int depth) {
    ColumnValueGenerator generator = random.getColumnGenerator("" + type.getId());
    List<TypeDescription> children = type.getChildren();
    return switch (type.getCategory()) {
      case BOOLEAN -> new BooleanWritable((generator.nextLong() & 1) == 0);
      case BYTE -> new ByteWritable((byte) generator.nextLong());
      case SHORT -> new ShortWritable((short) generator.nextLong());
      case INT -> new IntWritable((int) generator.nextLong());
      case LONG -> new LongWritable(generator.nextLong());
      case FLOAT -> new FloatWritable((float) generator.nextDouble());
      case DOUBLE -> new DoubleWritable(generator.nextDouble());
      case STRING -> new Text(generator.nextStringBytes());
      case CHAR, VARCHAR -> new Text(generator.nextString());
      case BINARY -> new BytesWritable(generator.nextBytes());
      case DECIMAL -> new HiveDecimalWritable(
        HiveDecimal.create(
          new BigDecimal(generator.nextUnscaledDecimal(type.getPrecision()), type.getScale())
        )
      );
      case DATE -> new DateWritable((int) generator.nextLongBetween(-719_000, 3_600_000));
      case TIMESTAMP, TIMESTAMP_INSTANT -> {
        OrcTimestamp timestamp = new OrcTimestamp(generator.nextEpochSecond() * 1000);
        timestamp.setNanos(generator.nextNanos());
        yield timestamp;
      }
      case LIST -> {
        OrcList list = new OrcList(type);
        for (int remaining = generator.nextCollectionSize(depth); remaining > 0; remaining--) list.add(
          generateNullableValue(children.get(0), random, depth + 1)
        );
        yield list;
      }
      case MAP -> {
        OrcMap map = new OrcMap(type);
        for (int remaining = generator.nextCollectionSize(depth); remaining > 0; remaining--) map.put(
          generateValue(children.get(0), random, depth + 1),
          generateNullableValue(children.get(1), random, depth + 1)
        );
        yield map;
      }
      case UNION -> {
        OrcUnion union = new OrcUnion(type);
        int tag = (int) generator.nextLongBetween(0, children.size() - 1);
        union.set(tag, generateNullableValue(children.get(tag), random, depth + 1));
        yield union;
      }
      case STRUCT -> {
        OrcStruct struct = new OrcStruct(type);
        for (int fieldIndex = 0; fieldIndex < children.size(); fieldIndex++) struct.setFieldValue(
          fieldIndex,
          generateNullableValue(children.get(fieldIndex), random, depth + 1)
        );
        yield struct;
      }
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  @Override
  public BiFunction<Object, Object, String> createRenderer(String file, Configuration conf)
    throws IOException {
    String readerSchema = conf.get(OrcSchemaGenerator.READER_SCHEMA_KEY);
    try (Reader reader = OrcFile.createReader(new Path(file), OrcFile.readerOptions(conf))) {
      TypeDescription schema =
        readerSchema == null ? reader.getSchema() : TypeDescription.fromString(readerSchema);
      return (key, value) -> renderValue(schema, value);
    }
  }

  private static String renderValue(TypeDescription type, Object value) {
    if (value == null) return "null";
    List<TypeDescription> children = type.getChildren();
    return switch (type.getCategory()) {
      case BOOLEAN, BYTE, SHORT, INT, LONG -> value.toString();
      case FLOAT -> RowJson.formatFloatingPoint(((FloatWritable) value).get());
      case DOUBLE -> RowJson.formatFloatingPoint(((DoubleWritable) value).get());
      case STRING, CHAR, VARCHAR -> RowJson.formatString(((Text) value).copyBytes());
      case BINARY -> RowJson.formatBinary(((BytesWritable) value).copyBytes());
      case DECIMAL -> ((HiveDecimalWritable) value).getHiveDecimal().bigDecimalValue().toPlainString();
      case DATE -> RowJson.formatString(formatDate(((DateWritable) value).get()));
      case TIMESTAMP, TIMESTAMP_INSTANT -> {
        OrcTimestamp timestamp = (OrcTimestamp) value;
        LocalTime time = LocalTime.of(
          timestamp.getHours(),
          timestamp.getMinutes(),
          timestamp.getSeconds(),
          timestamp.getNanos()
        );
        yield RowJson.formatTimestamp(
          formatDate(timestamp),
          time,
          type.getCategory() == TypeDescription.Category.TIMESTAMP_INSTANT
        );
      }
      case LIST -> RowJson.formatList(
        ((List<?>) value)
          .stream()
          .map(element -> renderValue(children.get(0), element))
          .toList()
      );
      case MAP -> RowJson.formatMap(
        ((Map<?, ?>) value)
          .entrySet()
          .stream()
          .map(entry ->
            new RowJson.JsonMember(
              renderValue(children.get(0), entry.getKey()),
              renderValue(children.get(1), entry.getValue())
            )
          )
          .toList(),
        OrcStruct.createValue(children.get(0)) instanceof Text
      );
      case UNION -> renderValue(children.get(((OrcUnion) value).getTag()), ((OrcUnion) value).getObject());
      case STRUCT -> {
        List<RowJson.JsonMember> members = new ArrayList<>();
        for (int fieldIndex = 0; fieldIndex < children.size(); fieldIndex++) members.add(
          new RowJson.JsonMember(
            RowJson.formatString(type.getFieldNames().get(fieldIndex)),
            renderValue(children.get(fieldIndex), ((OrcStruct) value).getFieldValue(fieldIndex))
          )
        );
        yield RowJson.formatStruct(members);
      }
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  /**
   * Formats `date` in the calendar of java.sql, which is Julian before 1582 and so has dates that LocalDate
   * cannot represent.
   */
  private static String formatDate(Date date) {
    Calendar calendar = new GregorianCalendar();
    calendar.setTime(date);
    String firstOfMonth = LocalDate.of(
      calendar.get(Calendar.YEAR),
      calendar.get(Calendar.MONTH) + 1,
      1
    ).toString();
    int day = calendar.get(Calendar.DAY_OF_MONTH);
    return firstOfMonth.substring(0, firstOfMonth.length() - 2) + (day < 10 ? "0" : "") + day;
  }
}
