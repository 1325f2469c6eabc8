import java.io.BufferedReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.EnumSet;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.util.ReflectionUtils;

/** Creates test input files with Hadoop's codecs and SequenceFile writer. */
class HadoopFileWriter {

  private static final String[] SAMPLE_STRINGS = {
    "",
    "a",
    "split",
    "分片",
    "😀",
    "naïve",
    "tab\there",
    "line\nbreak",
    "\0",
    "0123456789012345678901234567890123456789",
  };
  private static final String[] MAP_ENTRY_TYPES = {
    "Text",
    "IntWritable",
    "LongWritable",
    "DoubleWritable",
    "BytesWritable",
    "VLongWritable",
    "BooleanWritable",
    "MD5Hash",
    "FloatWritable",
    "NullWritable",
  };

  /**
   * Compresses the file `request.from`. If `request.compression` is set, instead writes a SequenceFile of
   * that file's lines or of seeded random records.
   */
  static void writeFile(JsonNode request) throws Exception {
    Configuration conf = new Configuration(HadoopOracle.DEFAULT_CONF);
    request
      .path("conf")
      .fields()
      .forEachRemaining(property -> conf.set(property.getKey(), property.getValue().asText()));
    String codecName = request.path("codec").asText("DefaultCodec");
    CompressionCodec codec = (CompressionCodec) ReflectionUtils.newInstance(
      Class.forName(codecName.contains(".") ? codecName : "org.apache.hadoop.io.compress." + codecName),
      conf
    );
    try (
      OutputStream output = new java.io.BufferedOutputStream(
        Files.newOutputStream(Paths.get(request.get("write").asText()))
      )
    ) {
      if (request.has("compression")) writeSequenceFile(request, conf, codec, output);
      else try (OutputStream compressedOutput = codec.createOutputStream(output)) {
        Files.copy(Paths.get(request.get("from").asText()), compressedOutput);
      }
    }
  }

  private static void writeSequenceFile(
    JsonNode request,
    Configuration conf,
    CompressionCodec codec,
    OutputStream output
  ) throws Exception {
    String keyType = request.path("key").asText("LongWritable");
    String valueType = request.path("value").asText("Text");
    Random random = new Random(request.path("seed").asLong());
    try (
      SequenceFile.Writer writer = SequenceFile.createWriter(
        conf,
        SequenceFile.Writer.stream(new FSDataOutputStream(output, null)),
        SequenceFile.Writer.keyClass(generateWritable(keyType, random).getClass()),
        SequenceFile.Writer.valueClass(generateWritable(valueType, random).getClass()),
        SequenceFile.Writer.compression(
          SequenceFile.CompressionType.valueOf(request.get("compression").asText()),
          codec
        )
      )
    ) {
      if (request.has("from")) {
        try (BufferedReader lineReader = Files.newBufferedReader(Paths.get(request.get("from").asText()))) {
          long lineIndex = 0;
          for (String line = lineReader.readLine(); line != null; line = lineReader.readLine()) writer.append(
            new LongWritable(lineIndex++),
            new Text(line)
          );
        }
      }
      for (int i = 0; i < request.path("records").asInt(); i++) {
        writer.append(generateWritable(keyType, random), generateWritable(valueType, random));
        if (random.nextInt(request.get("syncEvery").asInt()) == 0) writer.sync();
      }
    }
  }

  private static byte[] generateBytes(int length, Random random) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  @SuppressWarnings({ "deprecation", "unchecked", "rawtypes" })
  private static Writable generateWritable(String type, Random random) {
    long longValue = random.nextLong() >> random.nextInt(64);
    String text =
      SAMPLE_STRINGS[random.nextInt(SAMPLE_STRINGS.length)] +
      (random.nextBoolean() ? "" : Long.toString(longValue, 36));
    // Java 17 prints these values with the shortest digit sequence, as later versions do for all doubles.
    double doubleValue = (random.nextInt(200_001) - 100_000) / Math.pow(10, random.nextInt(9));
    switch (type) {
      case "NullWritable":
        return NullWritable.get();
      case "BooleanWritable":
        return new BooleanWritable(random.nextBoolean());
      case "ByteWritable":
        return new ByteWritable((byte) longValue);
      case "ShortWritable":
        return new ShortWritable((short) longValue);
      case "IntWritable":
        return new IntWritable((int) longValue);
      case "LongWritable":
        return new LongWritable(longValue);
      case "VIntWritable":
        return new VIntWritable((int) longValue);
      case "VLongWritable":
        return new VLongWritable(longValue);
      case "FloatWritable":
        return new FloatWritable((float) doubleValue);
      case "DoubleWritable":
        return new DoubleWritable(doubleValue);
      case "BytesWritable":
        return new BytesWritable(generateBytes(random.nextInt(120), random));
      case "MD5Hash":
        return new MD5Hash(generateBytes(16, random));
      case "UTF8":
        return new UTF8(text);
      case "Text":
        return random.nextInt(8) == 0 ? new Text(generateBytes(random.nextInt(200), random)) : new Text(text);
      case "EnumSetWritable":
        return new EnumSetWritable<>(
          random.nextBoolean()
            ? EnumSet.noneOf(Thread.State.class)
            : EnumSet.range(Thread.State.NEW, Thread.State.values()[random.nextInt(6)]),
          Thread.State.class
        );
      case "ObjectWritable":
        ObjectWritable[] choices = {
          new ObjectWritable(text),
          new ObjectWritable(long.class, longValue),
          new ObjectWritable(double.class, doubleValue),
          new ObjectWritable(new Text(text)),
          new ObjectWritable(Writable.class, new IntWritable((int) longValue)),
          new ObjectWritable(Thread.State.NEW),
          new ObjectWritable(String.class, null),
        };
        return choices[random.nextInt(choices.length)];
      case "SortedMapWritable":
        SortedMapWritable sortedMap = new SortedMapWritable();
        for (int i = random.nextInt(4); i > 0; i--) sortedMap.put(
          (WritableComparable) generateWritable("Text", random),
          generateWritable("IntWritable", random)
        );
        return sortedMap;
      default:
        MapWritable map = new MapWritable();
        for (int i = random.nextInt(random.nextInt(20) == 0 ? 40 : 5); i > 0; i--) {
          map.put(
            generateWritable(MAP_ENTRY_TYPES[random.nextInt(MAP_ENTRY_TYPES.length)], random),
            generateWritable(
              random.nextInt(30) == 0 ? type : MAP_ENTRY_TYPES[random.nextInt(MAP_ENTRY_TYPES.length)],
              random
            )
          );
        }
        return map;
    }
  }
}
