import java.io.*;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.hadoop.streaming.PipeMapRed;
import org.apache.hadoop.streaming.PipeMapper;
import org.apache.hadoop.streaming.io.*;
import org.apache.hadoop.typedbytes.TypedBytesWritable;

/**
 * A test oracle for the contents of real Hadoop's key and value objects, and for the bytes that Hadoop
 * Streaming writes for them. Bytes are encoded as Latin-1 strings.
 */
public class ValuesOracle {

  static class Sale implements Serializable {

    String city = "Oslo 😀";
    String note = "x".repeat(70_000);
    long id = 1_700_000_000_116L;
    List<Object> tags = new ArrayList<>(List.of("new", 5, "分片"));
  }

  static String getBufferTail(Object value) {
    if (!(value instanceof BinaryComparable)) return null;
    byte[] buffer = ((BinaryComparable) value).getBytes();
    int length = ((BinaryComparable) value).getLength();
    return new String(buffer, length, buffer.length - length, StandardCharsets.ISO_8859_1);
  }

  static void collectBufferTails(JsonNode job, ArrayNode response) throws Exception {
    HadoopOracle oracle = new HadoopOracle(job);
    for (Object split : oracle.splits) {
      ArrayNode records = response.addArray();
      oracle.readSplit(
        split,
        (key, value) -> records.addArray().add(getBufferTail(key)).add(getBufferTail(value)),
        Long.MAX_VALUE
      );
    }
  }

  /**
   * Pipes the job's records to a Streaming command that writes them to a file, and adds the file's content to
   * `response`. Sets the same properties as StreamJob.
   */
  static void runStreaming(JsonNode job, ArrayNode response) throws Exception {
    HadoopOracle oracle = new HadoopOracle(job);
    File outputFile = new File(job.get("stream").asText());
    JobConf conf = oracle.conf;
    IdentifierResolver resolver = new IdentifierResolver();
    resolver.resolve(conf.get("stream.map.input", "text"));
    conf.setClass("stream.map.input.writer.class", resolver.getInputWriterClass(), InputWriter.class);
    conf.set("mapred.input.format.class", job.get("format").asText());
    conf.set("stream.map.streamprocessor", "/bin/dd status=none of=" + outputFile);
    PipeMapper mapper = new PipeMapper();
    mapper.configure(conf);
    // PipeMapRunner normally calls this package-private method.
    Method startOutputThreads = PipeMapRed.class.getDeclaredMethod(
      "startOutputThreads",
      OutputCollector.class,
      Reporter.class
    );
    startOutputThreads.setAccessible(true);
    startOutputThreads.invoke(mapper, null, Reporter.NULL);
    for (Object split : oracle.splits)
      oracle.readSplit(split, (key, value) -> mapper.map(key, value, null, Reporter.NULL), Long.MAX_VALUE);
    mapper.close();
    response.add(Files.readString(outputFile.toPath(), StandardCharsets.ISO_8859_1));
  }

  /**
   * Adds the `toString()` of each hex-encoded value to `response`, or null if it throws. One
   * TypedBytesWritable is reused for all `values`.
   */
  static void formatTypedBytes(JsonNode values, ArrayNode response) throws IOException {
    TypedBytesWritable writable = new TypedBytesWritable();
    for (JsonNode value : values) {
      writable.readFields(
        new DataInputStream(new ByteArrayInputStream(HexFormat.of().parseHex(value.asText())))
      );
      try {
        response.add(writable.toString());
      } catch (RuntimeException | OutOfMemoryError failure) {
        response.addNull();
      }
    }
  }

  static void serializeSale(ArrayNode response) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(new Sale[] { new Sale() });
    }
    response.add(bytes.toString(StandardCharsets.ISO_8859_1));
  }

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JsonNode request = HadoopOracle.JSON.readTree(line);
      ArrayNode response = HadoopOracle.JSON.createArrayNode();
      if (request.has("write")) HadoopFileWriter.writeFile(request);
      else if (request.has("print")) formatTypedBytes(request.get("print"), response);
      else if (request.has("serialize")) serializeSale(response);
      else if (request.has("stream")) runStreaming(request, response);
      else collectBufferTails(request, response);
      HadoopOracle.OUT.write(HadoopOracle.JSON.writeValueAsBytes(response));
      HadoopOracle.OUT.write('\n');
      HadoopOracle.OUT.flush();
    }
  }
}
