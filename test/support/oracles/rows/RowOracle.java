import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.function.BiFunction;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * A test oracle that runs the Java writers and InputFormats of Avro, Parquet and ORC. It writes one JSON
 * response line for each JSON request line.
 */
public class RowOracle {

  static final Map<String, RowFormat> FORMATS = Map.of(
    "avro",
    new AvroRowFormat(),
    "parquet",
    new ParquetRowFormat(),
    "orc",
    new OrcRowFormat()
  );

  static JsonNode writeFile(RowFormat format, JsonNode request) throws Exception {
    RowFormat.RowFileMetadata metadata = format.writeFile(
      new RowFormat.RowFileSpec(
        request.get("write").asText(),
        request.get("schemaSeed").asLong(),
        request.get("seed").asLong(),
        request.get("rows").asInt(),
        request.get("groups").asInt(),
        request.get("columns").asInt(),
        request.get("codec").asText()
      )
    );
    return HadoopOracle.JSON.valueToTree(
      Map.of(
        "schema",
        metadata.schema(),
        "settings",
        metadata.writerOptions(),
        "projection",
        metadata.projection()
      )
    );
  }

  /**
   * Returns the splits of `job` with their row counts, up to the first error. Writes the rows to
   * `job.rowsFile`, one per line.
   */
  static JsonNode readJob(RowFormat format, JsonNode job) throws IOException {
    ObjectNode response = HadoopOracle.JSON.createObjectNode();
    ArrayNode splits = response.putArray("splits");
    List<String> rows = new ArrayList<>();
    try {
      HadoopOracle oracle = new HadoopOracle(job);
      for (Object split : oracle.splits)
        splits.addObject().put("count", 0).set("part", HadoopOracle.describeSplit(split).get("parts").get(0));
      for (int index = 0; index < splits.size(); index++) {
        ObjectNode split = (ObjectNode) splits.get(index);
        LazyRowRenderer renderer = new LazyRowRenderer(format, split.get("part").get(0).asText(), oracle);
        oracle.readSplit(
          oracle.splits.get(index),
          (key, value) -> {
            rows.add(renderer.renderRow(key, value));
            split.put("count", split.get("count").asInt() + 1);
          },
          Long.MAX_VALUE
        );
      }
    } catch (Exception failure) {
      response.put("error", failure.toString());
    }
    Files.write(Path.of(job.get("rowsFile").asText()), rows, StandardCharsets.ISO_8859_1);
    return response;
  }

  /**
   * Renders rows as JSON, and opens `file` only at the first record. Throws AssertionError on failure, so
   * that a rendering error is not reported as a RecordReader error.
   */
  private static final class LazyRowRenderer {

    private final RowFormat format;
    private final String file;
    private final HadoopOracle oracle;
    private BiFunction<Object, Object, String> renderFunction;

    LazyRowRenderer(RowFormat format, String file, HadoopOracle oracle) {
      this.format = format;
      this.file = file;
      this.oracle = oracle;
    }

    String renderRow(Object key, Object value) {
      try {
        if (renderFunction == null) renderFunction = format.createRenderer(file, oracle.conf);
        return renderFunction.apply(key, value);
      } catch (IOException | RuntimeException error) {
        throw new AssertionError(error);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    HadoopOracle.DEFAULT_CONF.set("fs.file.impl", HdfsLikeFileSystem.class.getName());
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JsonNode request = HadoopOracle.JSON.readTree(line);
      RowFormat format = FORMATS.get(request.get("kind").asText());
      HadoopOracle.printField(
        request.has("write") ? writeFile(format, request) : readJob(format, request),
        '\n',
        HadoopOracle.OUT
      );
      HadoopOracle.OUT.flush();
    }
  }
}
