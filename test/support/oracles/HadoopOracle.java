import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * A test oracle that runs real Hadoop, for the tests and the benchmark. It shares no code with the product's
 * bridge.
 *
 * With no arguments, it writes one JSON response line for each JSON request line. With the arguments `COMMAND
 * JOB [ROUNDS]`, it runs the command on the job and exits.
 */
public class HadoopOracle {

  static final ObjectMapper JSON = new ObjectMapper();
  static final JobConf DEFAULT_CONF = new JobConf();
  static final OutputStream OUT = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 17);

  /** Sorts directory listings by name, as HDFS does. The operating system's order is unspecified. */
  public static class SortedLocalFileSystem extends LocalFileSystem {

    public SortedLocalFileSystem() {
      super(
        new RawLocalFileSystem() {
          @Override
          public FileStatus[] listStatus(Path directory) throws IOException {
            return Arrays.stream(super.listStatus(directory))
              .sorted()
              .toArray(FileStatus[]::new);
          }
        }
      );
    }
  }

  interface RecordConsumer {
    void accept(Object key, Object value) throws IOException;
  }

  final JobConf conf = new JobConf(DEFAULT_CONF);
  final Object format;
  final List<Object> splits = new ArrayList<>();

  HadoopOracle(JsonNode job) throws Exception {
    job
      .path("conf")
      .fields()
      .forEachRemaining(property -> conf.set(property.getKey(), property.getValue().asText()));
    conf.setIfUnset("fs.file.impl", SortedLocalFileSystem.class.getName());
    conf.setBoolean("fs.file.impl.disable.cache", true);
    conf.setIfUnset("fs.local.block.size", "" + conf.getLongBytes("dfs.blocksize", 128 << 20));
    for (JsonNode path : job.get("paths")) FileInputFormat.addInputPath(conf, new Path(path.asText()));
    format = ReflectionUtils.newInstance(conf.getClassByName(job.get("format").asText()), conf);
    if (!(format instanceof org.apache.hadoop.mapred.InputFormat)) splits.addAll(
      ((InputFormat<?, ?>) format).getSplits(Job.getInstance(conf))
    );
    else splits.addAll(Arrays.asList(getMapredFormat().getSplits(conf, conf.getNumMapTasks())));
  }

  @SuppressWarnings("unchecked")
  org.apache.hadoop.mapred.InputFormat<Object, Object> getMapredFormat() {
    return (org.apache.hadoop.mapred.InputFormat<Object, Object>) format;
  }

  long readSplit(Object split, RecordConsumer consumer, long maxRecords) throws Exception {
    long recordCount = 0;
    if (!(format instanceof org.apache.hadoop.mapred.InputFormat)) {
      TaskAttemptContext context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
      try (
        RecordReader<?, ?> reader = ((InputFormat<?, ?>) format).createRecordReader(
          (InputSplit) split,
          context
        )
      ) {
        reader.initialize((InputSplit) split, context);
        for (; recordCount < maxRecords && reader.nextKeyValue(); recordCount++) consumer.accept(
          reader.getCurrentKey(),
          reader.getCurrentValue()
        );
      }
    } else {
      try (
        org.apache.hadoop.mapred.RecordReader<Object, Object> reader = getMapredFormat().getRecordReader(
          (org.apache.hadoop.mapred.InputSplit) split,
          conf,
          Reporter.NULL
        )
      ) {
        for (
          Object key = reader.createKey(), value = reader.createValue();
          recordCount < maxRecords && reader.next(key, value);
          recordCount++
        ) consumer.accept(key, value);
      }
    }
    return recordCount;
  }

  static void printField(Object field, char terminator, OutputStream out) throws IOException {
    if (field instanceof Text) out.write(((Text) field).getBytes(), 0, ((Text) field).getLength());
    else out.write(String.valueOf(field).getBytes(StandardCharsets.UTF_8));
    out.write(terminator);
  }

  static ObjectNode describeSplit(Object split) throws Exception {
    ObjectNode splitJson = JSON.createObjectNode();
    ArrayNode parts = splitJson.putArray("parts");
    if (split instanceof CombineFileSplit) {
      CombineFileSplit combineSplit = (CombineFileSplit) split;
      for (int i = 0; i < combineSplit.getNumPaths(); i++) parts
        .addArray()
        .add(combineSplit.getPath(i).toUri().getPath())
        .add(combineSplit.getOffset(i))
        .add(combineSplit.getLength(i));
    } else if (split instanceof FileSplit) {
      FileSplit fileSplit = (FileSplit) split;
      parts
        .addArray()
        .add(fileSplit.getPath().toUri().getPath())
        .add(fileSplit.getStart())
        .add(fileSplit.getLength());
    } else {
      org.apache.hadoop.mapred.FileSplit fileSplit = (org.apache.hadoop.mapred.FileSplit) split;
      parts
        .addArray()
        .add(fileSplit.getPath().toUri().getPath())
        .add(fileSplit.getStart())
        .add(fileSplit.getLength());
    }
    splitJson.set("hosts", JSON.valueToTree(((InputSplit) split).getLocations()));
    ArrayNode inMemoryHosts = splitJson.putArray("inMemoryHosts");
    org.apache.hadoop.mapred.SplitLocationInfo[] locations = ((InputSplit) split).getLocationInfo();
    for (int i = 0; locations != null && i < locations.length; i++) if (
      locations[i].isInMemory()
    ) inMemoryHosts.add(locations[i].getLocation());
    return splitJson;
  }

  /**
   * Reads `job` and returns its splits, each with the CRC-32 of every record's text (or the text itself if
   * `job.text` is true), and the error that ended the job, if any.
   */
  static ObjectNode readJob(JsonNode job) {
    ObjectNode response = JSON.createObjectNode();
    ArrayNode splits = response.putArray("splits");
    try {
      HadoopOracle oracle = new HadoopOracle(job);
      java.io.ByteArrayOutputStream line = new java.io.ByteArrayOutputStream();
      for (Object split : oracle.splits) {
        ObjectNode splitJson = describeSplit(split);
        ArrayNode records = splitJson.putArray("records");
        splits.add(splitJson);
        oracle.readSplit(
          split,
          (key, value) -> {
            line.reset();
            printField(key, '\t', line);
            printField(value, '\n', line);
            CRC32 crc = new CRC32();
            crc.update(line.toByteArray());
            if (job.path("text").asBoolean()) records.add(line.toString("UTF-8"));
            else records.add(crc.getValue());
          },
          Long.MAX_VALUE
        );
      }
    } catch (Exception | InternalError | OutOfMemoryError failure) {
      response.put("error", failure.toString());
    }
    return response;
  }

  /**
   * Empties CodecPool. A decompressor that has read corrupt data is pooled in its failed state, and would
   * fail the next job. A real task is not affected, since it runs in a separate JVM.
   */
  static void clearDecompressorPool() throws ReflectiveOperationException {
    java.lang.reflect.Field pool = org.apache.hadoop.io.compress.CodecPool.class.getDeclaredField(
      "decompressorPool"
    );
    pool.setAccessible(true);
    ((java.util.Map<?, ?>) pool.get(null)).clear();
  }

  long countRecords() {
    return IntStream.range(0, splits.size())
      .parallel()
      .mapToLong(index -> {
        try {
          return readSplit(splits.get(index), (key, value) -> {}, Long.MAX_VALUE);
        } catch (Exception failure) {
          throw new IllegalStateException(failure);
        }
      })
      .sum();
  }

  void runCommand(String command) throws Exception {
    if (command.equals("count")) printField(countRecords(), '\n', OUT);
    if (command.equals("splits")) for (Object split : splits) printField(split, '\n', OUT);
    if (command.equals("records") || command.equals("head")) {
      for (Object split : splits) {
        readSplit(
          split,
          (key, value) -> {
            printField(key, '\t', OUT);
            printField(value, '\n', OUT);
          },
          command.equals("head") ? 10 : Long.MAX_VALUE
        );
      }
    }
    if (command.equals("sequence")) writeSequenceFile(System.getProperty("output"));
    if (command.equals("textoutput")) writeAsTextOutputFormat();
    OUT.flush();
  }

  /**
   * Writes the job's records to the SequenceFile `file`. Keys must be LongWritable offsets, and values Text
   * lines.
   */
  void writeSequenceFile(String file) throws Exception {
    try (
      java.io.OutputStream output = new java.io.BufferedOutputStream(
        new java.io.FileOutputStream(file),
        1 << 17
      );
      SequenceFile.Writer writer = SequenceFile.createWriter(
        DEFAULT_CONF,
        SequenceFile.Writer.stream(new org.apache.hadoop.fs.FSDataOutputStream(output, null)),
        SequenceFile.Writer.keyClass(org.apache.hadoop.io.LongWritable.class),
        SequenceFile.Writer.valueClass(org.apache.hadoop.io.Text.class),
        SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE)
      )
    ) {
      for (Object split : splits) readSplit(split, writer::append, Long.MAX_VALUE);
    }
  }

  void writeAsTextOutputFormat() throws Exception {
    new TextOutputFormat<Object, Object>() {
      void writeRecords() throws Exception {
        LineRecordWriter<Object, Object> writer = new LineRecordWriter<Object, Object>(
          new java.io.DataOutputStream(OUT)
        ) {};
        for (Object split : splits) readSplit(split, writer::write, Long.MAX_VALUE);
      }
    }.writeRecords();
  }

  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      // Every round after the first runs on a warmed-up JVM. Each round prints its duration in milliseconds
      // to standard error.
      for (int round = 0; round < (args.length > 2 ? Integer.parseInt(args[2]) : 1); round++) {
        long startNanos = System.nanoTime();
        new HadoopOracle(JSON.readTree(args[1])).runCommand(args[0]);
        System.err.println("ms " + (System.nanoTime() - startNanos) / 1e6);
      }
      return;
    }
    DEFAULT_CONF.size();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JsonNode request = JSON.readTree(line);
      clearDecompressorPool();
      if (request.has("write")) HadoopFileWriter.writeFile(request);
      printField(request.has("write") ? "{}" : readJob(request), '\n', OUT);
      OUT.flush();
    }
  }
}
