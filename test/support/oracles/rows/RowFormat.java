import java.io.IOException;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.hadoop.conf.Configuration;

/**
 * Writes random files of one file format (Avro, Parquet or ORC), and renders their rows as JSON, for
 * `RowOracle`.
 */
interface RowFormat {
  /**
   * Describes a file to write. Files with the same `schemaSeed` have the same schema. `groupCount` is the
   * approximate number of blocks, row groups or stripes.
   */
  record RowFileSpec(
    String file,
    long schemaSeed,
    long seed,
    int rowCount,
    int groupCount,
    int columnCount,
    String codec
  ) {}

  /**
   * Describes a written file. `writerOptions` is for diagnostics. `projection` has the job properties that
   * read a subset of the columns.
   */
  record RowFileMetadata(String schema, Map<String, Object> writerOptions, Map<String, String> projection) {}

  RowFileMetadata writeFile(RowFileSpec spec) throws Exception;

  /** Returns a function that renders as JSON each key and value that a job with `conf` reads from `file`. */
  BiFunction<Object, Object, String> createRenderer(String file, Configuration conf) throws IOException;
}
