import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.*;
import org.apache.orc.TypeDescription;
import org.apache.orc.mapred.OrcMapredRecordWriter;
import org.apache.orc.mapred.OrcStruct;
import org.apache.orc.mapred.OrcTimestamp;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/**
 * Writes the benchmark's table: `SalesTableGenerator FILE FORMAT ROW_COUNT [STRIPE_BYTES]`. All other sizes
 * are the writers' defaults.
 */
public class SalesTableGenerator {

  private record Sale(
    long id,
    long timestampMs,
    String city,
    int quantity,
    double price,
    boolean paid,
    String note
  ) {}

  private static String generateWord(SeededRandom random) {
    StringBuilder word = new StringBuilder();
    for (int remaining = random.nextIntBetween(2, 9); remaining > 0; remaining--) word.append(
      (char) ('a' + random.nextInt(26))
    );
    return word + (random.nextBooleanWithOdds(50) ? "é中" : "");
  }

  private static Iterable<Sale> generateSales(long rowCount) {
    SeededRandom random = new SeededRandom(2027);
    String[] words = Stream.generate(() -> generateWord(random))
      .limit(5000)
      .toArray(String[]::new);
    return Stream.iterate(0L, id -> id + 1)
      .limit(rowCount)
      .map(id -> {
        StringBuilder note = new StringBuilder();
        // Word frequencies are skewed, as in natural-language text.
        for (int remaining = random.nextIntBetween(6, 15); remaining > 0; remaining--) note
          .append(words[random.nextInt(1 + random.nextInt(words.length))])
          .append(remaining > 1 ? " " : "");
        return new Sale(
          id,
          1_790_000_000_000L + id * 1000 + random.nextInt(1000),
          words[random.nextInt(200)],
          random.nextIntBetween(1, 500),
          random.nextInt(90_000) / 100.0,
          random.nextBooleanWithOdds(2),
          note.toString()
        );
      })::iterator;
  }

  private static void writeAvro(String file, Iterable<Sale> sales) throws IOException {
    Schema schema = SchemaBuilder.record("Sale")
      .fields()
      .requiredLong("id")
      .name("time")
      .type(LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG)))
      .noDefault()
      .optionalString("city")
      .requiredInt("quantity")
      .requiredDouble("price")
      .requiredBoolean("paid")
      .optionalString("note")
      .endRecord();
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer.setCodec(CodecFactory.snappyCodec()).create(schema, new File(file));
      for (Sale sale : sales) {
        GenericData.Record record = new GenericData.Record(schema);
        Object[] values = {
          sale.id,
          sale.timestampMs,
          sale.city,
          sale.quantity,
          sale.price,
          sale.paid,
          sale.note,
        };
        for (int fieldIndex = 0; fieldIndex < values.length; fieldIndex++) record.put(
          fieldIndex,
          values[fieldIndex]
        );
        writer.append(record);
      }
    }
  }

  private static void writeParquet(String file, Iterable<Sale> sales) throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType(
      """
      message Sale {
        required int64 id; required int64 time (TIMESTAMP(MILLIS,true)); optional binary city (STRING);
        required int32 quantity; required double price; required boolean paid; optional binary note (STRING);
      }"""
    );
    try (
      ParquetWriter<Group> writer = ExampleParquetWriter.builder(new LocalOutputFile(Path.of(file)))
        .withType(schema)
        .withCompressionCodec(CompressionCodecName.SNAPPY)
        .build()
    ) {
      for (Sale sale : sales)
        writer.write(
          new SimpleGroup(schema)
            .append("id", sale.id)
            .append("time", sale.timestampMs)
            .append("city", sale.city)
            .append("quantity", sale.quantity)
            .append("price", sale.price)
            .append("paid", sale.paid)
            .append("note", sale.note)
        );
    }
  }

  private static void writeOrc(String file, Iterable<Sale> sales, String stripeBytes) throws IOException {
    TypeDescription schema = TypeDescription.fromString(
      "struct<id:bigint,time:timestamp,city:string,quantity:int,price:double,paid:boolean,note:string>"
    );
    Configuration conf = new Configuration();
    conf.set("orc.compress", "ZLIB");
    if (stripeBytes != null) conf.set("orc.stripe.size", stripeBytes);
    OrcMapredRecordWriter<OrcStruct> writer = new OrcMapredRecordWriter<>(
      OrcRowFormat.createWriter(file, schema, conf)
    );
    for (Sale sale : sales) {
      OrcStruct struct = new OrcStruct(schema);
      struct.setAllFields(
        new LongWritable(sale.id),
        new OrcTimestamp(sale.timestampMs),
        new Text(sale.city),
        new IntWritable(sale.quantity),
        new DoubleWritable(sale.price),
        new BooleanWritable(sale.paid),
        new Text(sale.note)
      );
      writer.write(NullWritable.get(), struct);
    }
    writer.close(null);
  }

  public static void main(String[] args) throws IOException {
    Iterable<Sale> sales = generateSales(Long.parseLong(args[2]));
    switch (args[1]) {
      case "avro" -> writeAvro(args[0], sales);
      case "parquet" -> writeParquet(args[0], sales);
      default -> writeOrc(args[0], sales, args.length > 3 ? args[3] : null);
    }
  }
}
